// Small helpers that public functions of every topic share: views, dtype rules and checks of
// arguments. It also includes the public headers that most of those functions compose.
#pragma once

#include <limits>

#include "ndfuse/creation.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/error.hpp"
#include "ndfuse/indexing.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/reduction.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// What the device of `x` can do.
inline const ir::Capabilities& capabilities(const Array& x) {
  return devices::capabilities_of(x.device());
}

inline Array flattened(const Array& x) { return reshape(x, {x.size()}); }

/// An array operand itself, or a scalar as an array of rank 0 on `device`. Either is cast to
/// `dtype` if one is given.
Array as_array(const Operand& operand, Device device, std::optional<DType> dtype = {});

/// The view that applies `entry` to one axis: `x[:, :, entry]` if `axis` is 2.
View along(const Array& x, std::size_t axis, const Index& entry);

/// 0 to `length - 1` along `axis`, in an array of `rank` axes whose other lengths are 1.
Array positions_along(Device device, std::int64_t length, std::size_t axis, std::size_t rank);

/// The dtype in which to compute a float result: float64 for bools and integers, float32 for the
/// half floats, and otherwise `dtype`.
DType working_dtype(DType dtype) noexcept;
/// The dtype in which to return a float result: float64 for bools and integers, and otherwise
/// `dtype`.
inline DType inexact_dtype(DType dtype) noexcept { return is_inexact(dtype) ? dtype : float64; }

void require_real(std::string_view op, DType dtype);
void require_integers(std::string_view op, std::string_view what, DType dtype);
void require_vector(std::string_view op, std::string_view what, const Array& x);

inline void require_matrices(std::string_view op, const Array& x) {
  if (x.ndim() < 2) fail<ShapeError>(op, ": shape ", x.shape(), " has under two axes");
}

/// A copy of `x` as `dtype` in C order, with its rows cut or padded with zeros to `length`.
Array resized_rows(const Array& x, DType dtype, std::int64_t length);

}  // namespace ndfuse
