// Matrix and tensor products: `matmul`, `vecdot`, `tensordot`, `kron` and `einsum`.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "ndfuse/array.hpp"

// The products take every dtype. Integers wrap on overflow, and 16-bit floats accumulate in
// float32.
namespace ndfuse {

/// Returns the matrix product over the last two axes, as NumPy's `x1 @ x2` does. Axes before those
/// broadcast. A vector acts as a row on the left and as a column on the right. Throws `ShapeError`
/// if the inner lengths differ or an operand has rank 0.
NDFUSE_API Array matmul(const Array& x1, const Array& x2);

namespace detail {
/// Python's `x @= factor`. The product must have the shape of `x`, and a dtype of its kind.
NDFUSE_API void matmul_in_place(const Array& x, const Array& factor);
/// As `einsum` of one operand, but as a view. Returns nothing if the subscripts sum over an axis.
NDFUSE_API std::optional<Array> einsum_view(std::string_view subscripts, const Array& x);
}  // namespace detail

/// Returns the sum of `conj(x1) * x2` along an axis, which is counted in each operand separately.
/// The other axes broadcast. Throws `ShapeError` if the lengths along the axis differ.
NDFUSE_API Array vecdot(const Array& x1, const Array& x2, const LastAxis& options = {});

/// Options of `tensordot`.
struct TensordotOptions {
  /// How many of the last axes of `x1` are paired with the first axes of `x2`.
  std::int64_t axes = 2;
};

/// Returns the sum of products over the last axes of `x1` and the first axes of `x2`, by default
/// two of each. The result has the other axes of `x1`, then those of `x2`. Throws `ShapeError` if
/// paired axes differ in length, and `AxisError` if an operand has too few.
NDFUSE_API Array tensordot(const Array& x1, const Array& x2, const TensordotOptions& options = {});
/// Returns the sum of products in which axis `axes1[i]` of `x1` is paired with axis `axes2[i]` of
/// `x2`. The result has the other axes of `x1`, then those of `x2`. Throws `ShapeError` if paired
/// axes differ in length.
NDFUSE_API Array tensordot(const Array& x1, const Array& x2, const Dims& axes1, const Dims& axes2);

/// Returns the Kronecker product: a new array of blocks, each `b` times one element of `a`.
NDFUSE_API Array kron(const Array& a, const Array& b);

/// Returns the Einstein summation that `subscripts` describes in NumPy's notation, such as
/// "ij,...jk->...ik". The result is a new array, never a view. Throws `ArgumentError` for malformed
/// subscripts, and `ShapeError` if they do not fit the operands' shapes.
NDFUSE_API Array einsum(std::string_view subscripts, const std::vector<Array>& operands);

/// Returns the order in which `einsum` would multiply the operands. Each step removes the two at
/// these positions from the list of operands, and appends their product.
NDFUSE_API std::vector<std::pair<int, int>> einsum_path(std::string_view subscripts,
                                                        const std::vector<Array>& operands);

}  // namespace ndfuse
