#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ndfuse/array.hpp"
#include "ndfuse/blas.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/linalg.hpp"

namespace ndfuse {

namespace detail {
class Pattern;
struct SparseAccess;
}  // namespace detail

enum class SparseFormat : std::uint8_t { csr, csc, coo };

/// "csr", "csc" or "coo".
NDFUSE_API std::string to_string(SparseFormat format);

/// A cheap handle to a matrix that stores only some entries. Where they are never changes, and
/// their values are an `Array` that copies of the handle share. The entries are sorted, by rows or
/// by columns, and no two are at one place. A stored zero stays stored.
class NDFUSE_API SparseArray {
 public:
  /// A float64 CSR array of shape (0, 0).
  SparseArray();
  SparseArray(const SparseArray&) = default;
  SparseArray& operator=(const SparseArray&) & = default;
  ~SparseArray() = default;

  ArrayKind kind() const noexcept { return ArrayKind::sparse; }
  SparseFormat format() const noexcept;
  Shape shape() const;
  std::int64_t shape(std::int64_t axis) const;
  int ndim() const noexcept { return 2; }
  DType dtype() const noexcept { return data_.dtype(); }
  Device device() const noexcept { return data_.device(); }
  /// The number of stored entries.
  std::int64_t nnz() const noexcept { return data_.size(); }
  /// ND4J's descriptor. See shape_info.hpp.
  ShapeInfo shape_info() const;

  /// The stored values, which may be written.
  Array data() const& noexcept { return data_; }
  Array data() && noexcept { return std::move(data_); }
  // These are read-only. They are int32 if the shape and `nnz` allow, and otherwise int64.
  /// For each stored value, its row, and its column.
  Array row() const;
  Array col() const;
  /// In CSR, each value's column and where each row starts; in CSC, the other way round.
  Array indices() const;
  Array indptr() const;

  /// The same places with these values, which it shares.
  SparseArray with_data(const Array& data) const;

  // A conversion shares the values if it does not reorder them. `T` always does.
  SparseArray T() const;
  SparseArray tocsr() const;
  SparseArray tocsc() const;
  SparseArray tocoo() const;
  SparseArray asformat(SparseFormat format) const;
  Array toarray() const;
  SparseArray copy() const;
  SparseArray astype(DType dtype) const;
  SparseArray to_device(Device device) const;

  /// A copy of a part.
  SparseArray operator()(const Slice& rows, const Slice& cols = {}) const;
  /// A copy of a diagonal: one above the main one if `k` is positive.
  Array diagonal(std::int64_t k = 0) const;

  /// A sum or difference stores each place that either operand does, even where they cancel.
  friend NDFUSE_API SparseArray operator+(const SparseArray& a, const SparseArray& b);
  friend NDFUSE_API SparseArray operator-(const SparseArray& a, const SparseArray& b);
  friend NDFUSE_API SparseArray operator*(const SparseArray& a, const SparseArray& b);
  friend NDFUSE_API SparseArray operator-(const SparseArray& a);
  /// These act on the stored entries alone. An array broadcasts to the sparse one's shape.
  friend NDFUSE_API SparseArray operator*(const SparseArray& a, const Operand& b);
  friend NDFUSE_API SparseArray operator/(const SparseArray& a, const Operand& b);
  friend SparseArray operator*(const Operand& a, const SparseArray& b) { return b * a; }
  friend Array operator+(const SparseArray& a, const Array& b) { return a.toarray() + b; }
  friend Array operator+(const Array& a, const SparseArray& b) { return a + b.toarray(); }
  friend Array operator-(const SparseArray& a, const Array& b) { return a.toarray() - b; }
  friend Array operator-(const Array& a, const SparseArray& b) { return a - b.toarray(); }

 private:
  friend struct detail::SparseAccess;

  SparseArray(std::shared_ptr<const detail::Pattern> pattern, Array data, bool by_columns,
              bool is_coo) noexcept;

  std::shared_ptr<const detail::Pattern> pattern_;
  Array data_;
  bool by_columns_ = false;
  bool is_coo_ = false;
};

}  // namespace ndfuse

namespace ndfuse::sparse {

// Making one. The arguments are copied, and indices are checked. Values at one place add up.

struct ShapeOptions {
  /// By default, just enough for the indices.
  std::optional<Shape> shape = std::nullopt;
};

struct Coordinates {
  Array row;
  Array col;
};

/// From the elements of a matrix that are not zero.
NDFUSE_API SparseArray csr_array(const Array& dense);
NDFUSE_API SparseArray csc_array(const Array& dense);
NDFUSE_API SparseArray coo_array(const Array& dense);
/// From triplets.
NDFUSE_API SparseArray csr_array(const Array& data, const Coordinates& at,
                                 const ShapeOptions& options = {});
NDFUSE_API SparseArray csc_array(const Array& data, const Coordinates& at,
                                 const ShapeOptions& options = {});
NDFUSE_API SparseArray coo_array(const Array& data, const Coordinates& at,
                                 const ShapeOptions& options = {});
/// From the arrays of the format.
NDFUSE_API SparseArray csr_array(const Array& data, const Array& indices, const Array& indptr,
                                 const ShapeOptions& options = {});
NDFUSE_API SparseArray csc_array(const Array& data, const Array& indices, const Array& indptr,
                                 const ShapeOptions& options = {});

struct EyeOptions {
  std::optional<DType> dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

/// The identity, in CSR.
NDFUSE_API SparseArray eye_array(std::int64_t n, const EyeOptions& options = {});

struct DiagsOptions {
  /// For each diagonal, how far it is above the main one.
  std::vector<std::int64_t> offsets = {0};
  /// By default, the square that the first diagonal fits.
  std::optional<Shape> shape = std::nullopt;
};

/// A banded matrix, in CSR. Each diagonal broadcasts to its length.
NDFUSE_API SparseArray diags_array(const std::vector<Array>& diagonals,
                                   const DiagsOptions& options = {});

struct TripletOptions {
  std::optional<Shape> shape = std::nullopt;
  SparseFormat format = SparseFormat::csr;
};

/// Where each of some triplets goes, worked out once, so that assembling new values is one scatter.
class NDFUSE_API TripletMap {
 public:
  explicit TripletMap(const Coordinates& at, const TripletOptions& options = {});

  /// For each triplet, its position in `data()`.
  Array slots() const { return slots_; }
  /// All that it gives share one pattern, which `refactor` then need not compare.
  SparseArray assemble(const Array& data) const;

 private:
  /// Has the pattern, and no values of its own.
  SparseArray outline_;
  Array slots_;
};

// Elementwise functions

/// Applies a function of one argument to the stored values. It must take 0 to 0.
NDFUSE_API SparseArray apply(Op op, const SparseArray& x);

// clang-format off
#define NDFUSE_DETAIL_ZERO_PRESERVING(each) \
  each(abs) each(asin) each(asinh) each(atan) each(atanh) each(ceil) each(conj) each(expm1) \
  each(floor) each(imag) each(isinf) each(isnan) each(log1p) each(negative) each(real) \
  each(round) each(sign) each(sin) each(sinh) each(sqrt) each(square) each(tan) each(tanh) each(trunc)
// clang-format on
#define NDFUSE_SPARSE_FUNCTION(name) \
  inline SparseArray name(const SparseArray& x) { return sparse::apply(Op::name, x); }
NDFUSE_DETAIL_ZERO_PRESERVING(NDFUSE_SPARSE_FUNCTION)
#undef NDFUSE_SPARSE_FUNCTION

/// The exponent must be above 0.
NDFUSE_API SparseArray pow(const SparseArray& x, const Scalar& exponent);

// Parts

/// The rows or columns at `indices`.
NDFUSE_API SparseArray take(const SparseArray& x, const Array& indices,
                            const FirstAxis& options = {});

NDFUSE_API SparseArray tril(const SparseArray& x, const TriangleOptions& options = {});
NDFUSE_API SparseArray triu(const SparseArray& x, const TriangleOptions& options = {});
/// Without the stored zeros.
NDFUSE_API SparseArray eliminate_zeros(const SparseArray& x);

// Reductions over all elements, stored or not. With no axis, they give an array of rank 0.

NDFUSE_API Array sum(const SparseArray& x, const OptionalAxis& options = {});
NDFUSE_API Array mean(const SparseArray& x, const OptionalAxis& options = {});
NDFUSE_API Array min(const SparseArray& x, const OptionalAxis& options = {});
NDFUSE_API Array max(const SparseArray& x, const OptionalAxis& options = {});
NDFUSE_API Array count_nonzero(const SparseArray& x, const OptionalAxis& options = {});

// Products. The dense operand is a vector or a matrix. A place that is not stored is no factor, so
// it gives 0 even beside a NaN.

NDFUSE_API Array matmul(const SparseArray& x1, const Array& x2);
NDFUSE_API Array matmul(const Array& x1, const SparseArray& x2);
NDFUSE_API SparseArray matmul(const SparseArray& x1, const SparseArray& x2);
NDFUSE_API SparseArray kron(const SparseArray& a, const SparseArray& b);

using linalg::SolveTriangularOptions;

/// `inv(t) @ b`, for one triangle `t` of `a`. A zero on its diagonal is a `LinAlgError`.
NDFUSE_API Array solve_triangular(const SparseArray& a, const Array& b,
                                  const SolveTriangularOptions& options = {});
using TrsmOptions = blas::TrmvOptions;

/// The same in BLAS's terms, and in place: `b = inv(op(t)) @ b`.
NDFUSE_API void trsm(const SparseArray& a, Writable b, const TrsmOptions& options = {});

}  // namespace ndfuse::sparse
