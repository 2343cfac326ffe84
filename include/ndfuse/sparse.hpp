// `SparseArray`, a matrix in CSR, CSC or COO format, with its constructors, arithmetic and
// products.

#pragma once

#include <cstdint>
#include <iosfwd>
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

/// How a sparse matrix stores the positions of its entries, as in SciPy.
enum class SparseFormat : std::uint8_t {
  /// Compressed sparse rows: each entry's column, and where each row starts.
  csr,
  /// Compressed sparse columns: each entry's row, and where each column starts.
  csc,
  /// Coordinates: each entry's row and column.
  coo
};

/// Returns "csr", "csc" or "coo".
NDFUSE_API std::string to_string(SparseFormat format);

/// A cheap handle to a matrix that stores only some entries; the rest are 0. Its pattern (the
/// positions of the stored entries) never changes. The values are an `Array` that copies of the
/// handle share. Entries are sorted by rows or by columns, with no duplicates. A stored zero stays
/// stored until `eliminate_zeros`.
class NDFUSE_API SparseArray {
 public:
  /// Makes a float64 CSR array of shape (0, 0).
  SparseArray();
  SparseArray(const SparseArray&) = default;
  SparseArray& operator=(const SparseArray&) & = default;
  ~SparseArray() = default;

  /// Returns `ArrayKind::sparse`.
  ArrayKind kind() const noexcept { return ArrayKind::sparse; }
  /// Returns whether the array is in CSR, CSC or COO format.
  SparseFormat format() const noexcept;
  /// Returns the number of rows and the number of columns.
  Shape shape() const;
  /// Returns the length of `axis`. A negative axis counts from the last. Throws `AxisError` if
  /// there is no such axis.
  std::int64_t shape(std::int64_t axis) const;
  /// Returns 2, since a sparse array is always a matrix.
  int ndim() const noexcept { return 2; }
  /// Returns the type of the values.
  DType dtype() const noexcept { return data_.dtype(); }
  /// Returns the device that holds the array.
  Device device() const noexcept { return data_.device(); }
  /// Returns the number of stored entries, stored zeros included.
  std::int64_t nnz() const noexcept { return data_.size(); }
  /// Returns ND4J's descriptor of this array. `ShapeInfo` is in shape_info.hpp.
  ShapeInfo shape_info() const;

  /// Returns the vector of stored values, not a copy: writing to it changes the matrix.
  Array data() const& noexcept { return data_; }
  /// Returns the vector of stored values of a temporary, and releases the temporary's hold on it.
  Array data() && noexcept { return std::move(data_); }
  /// Returns the row of each stored value, in any format. The vector is read-only, and is int32
  /// unless the shape or `nnz` needs int64.
  Array row() const;
  /// Returns the column of each stored value, in any format. The vector is read-only, and is int32
  /// unless the shape or `nnz` needs int64.
  Array col() const;
  /// Returns each stored value's column for CSR, or its row for CSC. COO throws `ArgumentError`.
  /// The vector is read-only, and is int32 unless the shape or `nnz` needs int64.
  Array indices() const;
  /// Returns where each row (CSR) or column (CSC) starts in `data()`, followed by `nnz`. COO throws
  /// `ArgumentError`. The vector is read-only, and is int32 unless the shape or `nnz` needs int64.
  Array indptr() const;

  /// Returns a matrix with this pattern and the values `data`, which it shares rather than copies.
  /// Throws `ShapeError` unless `data` is a vector of `nnz` values.
  SparseArray with_data(const Array& data) const;

  /// Returns the transpose, which shares the values. CSR becomes CSC, and CSC becomes CSR.
  SparseArray T() const;
  /// Returns the matrix in CSR format. It shares the values unless they have to be reordered.
  SparseArray tocsr() const;
  /// Returns the matrix in CSC format. It shares the values unless they have to be reordered.
  SparseArray tocsc() const;
  /// Returns the matrix in COO format, sharing the values.
  SparseArray tocoo() const;
  /// Returns the matrix in `format`. It shares the values unless they have to be reordered.
  SparseArray asformat(SparseFormat format) const;
  /// Returns the matrix as a new dense array.
  Array toarray() const;
  /// Returns a matrix with this pattern and its own copy of the values.
  SparseArray copy() const;
  /// Returns a matrix with this pattern and a copy of the values, cast as `ndfuse::astype` does.
  SparseArray astype(DType dtype) const;
  /// Returns this matrix if it is on `device`, and otherwise a copy there. Throws `DeviceError` if
  /// the device is missing.
  SparseArray to_device(Device device) const;

  /// Returns a copy of the sliced rows and columns, in the same format.
  SparseArray operator()(const Slice& rows, const Slice& cols = {}) const;
  /// Returns a copy of one element, as an array of rank 0. A negative index counts from the end.
  /// Throws `IndexingError` for an index out of range.
  Array operator()(std::int64_t row, std::int64_t col) const;
  /// Multiplies the stored values in place, and so those of each matrix that shares them. Throws
  /// `DTypeError` for a factor of a higher kind, such as a real one for integers.
  const SparseArray& operator*=(const Scalar& factor) const&;
  /// Divides the stored values in place, likewise.
  const SparseArray& operator/=(const Scalar& divisor) const&;
  /// Returns a dense copy of a diagonal: 0 is the main one, and a positive `k` is above it.
  Array diagonal(std::int64_t k = 0) const;

  /// Returns the sum, which stores each position that either operand does, even where the values
  /// cancel. Throws `ShapeError` if the shapes differ.
  friend NDFUSE_API SparseArray operator+(const SparseArray& a, const SparseArray& b);
  /// Returns the difference, which stores each position that either operand does, even where the
  /// values cancel. Throws `ShapeError` if the shapes differ.
  friend NDFUSE_API SparseArray operator-(const SparseArray& a, const SparseArray& b);
  /// Returns the elementwise product, which stores the positions that both operands do. A NaN or an
  /// infinity that only one stores gives a stored NaN. Throws `ShapeError` if the shapes differ.
  friend NDFUSE_API SparseArray operator*(const SparseArray& a, const SparseArray& b);
  /// Returns the matrix with each stored value negated.
  friend NDFUSE_API SparseArray operator-(const SparseArray& a);
  /// Multiplies the stored values by a number, or by a dense array that broadcasts to the shape of
  /// `a`. Entries that are not stored stay 0, even beside a NaN.
  friend NDFUSE_API SparseArray operator*(const SparseArray& a, const Operand& b);
  /// Divides the stored values by a number, or by a dense array that broadcasts to the shape of
  /// `a`. Entries that are not stored stay 0, even when divided by 0.
  friend NDFUSE_API SparseArray operator/(const SparseArray& a, const Operand& b);
  /// Multiplies the stored values by a number, or by a dense array that broadcasts to the shape of
  /// `b`. Entries that are not stored stay 0, even beside a NaN.
  friend SparseArray operator*(const Operand& a, const SparseArray& b) { return b * a; }
  /// Returns the dense sum `a.toarray() + b`.
  friend Array operator+(const SparseArray& a, const Array& b) { return a.toarray() + b; }
  /// Returns the dense sum `a + b.toarray()`.
  friend Array operator+(const Array& a, const SparseArray& b) { return a + b.toarray(); }
  /// Returns the dense difference `a.toarray() - b`.
  friend Array operator-(const SparseArray& a, const Array& b) { return a.toarray() - b; }
  /// Returns the dense difference `a - b.toarray()`.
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

/// Returns a line that describes `x`, and then its stored entries: at most the first and last ten.
NDFUSE_API std::string to_string(const SparseArray& x);
/// Writes `to_string(x)`.
NDFUSE_API std::ostream& operator<<(std::ostream& out, const SparseArray& x);

}  // namespace ndfuse

namespace ndfuse::sparse {

// Constructors. Each copies its arguments.

/// Options of the constructors that take indices.
struct ShapeOptions {
  /// The shape of the matrix. The default is just large enough for the indices. If there are no
  /// entries, leaving it out throws `ShapeError`.
  std::optional<Shape> shape = std::nullopt;
};

/// The positions of a matrix's entries, as two integer vectors of equal length.
struct Coordinates {
  /// The row of each entry.
  Array row;
  /// The column of each entry.
  Array col;
};

/// Returns a CSR array of the nonzero elements of `dense`. Throws `ShapeError` unless it has rank
/// 2.
NDFUSE_API SparseArray csr_array(const Array& dense);
/// Returns a CSC array of the nonzero elements of `dense`. Throws `ShapeError` unless it has rank
/// 2.
NDFUSE_API SparseArray csc_array(const Array& dense);
/// Returns a COO array of the nonzero elements of `dense`. Throws `ShapeError` unless it has rank
/// 2.
NDFUSE_API SparseArray coo_array(const Array& dense);
/// Returns a CSR array with a copy of the values `data` at the positions `at`. Values at the same
/// position are summed. Throws `IndexingError` for a position out of range, and `ShapeError` if the
/// vectors differ in length.
NDFUSE_API SparseArray csr_array(const Array& data, const Coordinates& at,
                                 const ShapeOptions& options = {});
/// Returns a CSC array with a copy of the values `data` at the positions `at`. Values at the same
/// position are summed. Throws `IndexingError` for a position out of range, and `ShapeError` if the
/// vectors differ in length.
NDFUSE_API SparseArray csc_array(const Array& data, const Coordinates& at,
                                 const ShapeOptions& options = {});
/// Returns a COO array with a copy of the values `data` at the positions `at`. Values at the same
/// position are summed. Throws `IndexingError` for a position out of range, and `ShapeError` if the
/// vectors differ in length.
NDFUSE_API SparseArray coo_array(const Array& data, const Coordinates& at,
                                 const ShapeOptions& options = {});
/// Returns a CSR array from copies of the values, their columns `indices`, and the start of each
/// row `indptr`. Values at the same position are summed. Throws `IndexingError` for an index out of
/// range or an invalid `indptr`, and `ShapeError` if the lengths do not fit.
NDFUSE_API SparseArray csr_array(const Array& data, const Array& indices, const Array& indptr,
                                 const ShapeOptions& options = {});
/// Returns a CSC array from copies of the values, their rows `indices`, and the start of each
/// column `indptr`. Values at the same position are summed. Throws `IndexingError` for an index out
/// of range or an invalid `indptr`, and `ShapeError` if the lengths do not fit.
NDFUSE_API SparseArray csc_array(const Array& data, const Array& indices, const Array& indptr,
                                 const ShapeOptions& options = {});

/// Options of `eye_array`.
struct EyeOptions {
  /// The dtype of the result. The default is float64.
  std::optional<DType> dtype = std::nullopt;
  /// The device of the result. The default is the context's default device.
  std::optional<Device> device = std::nullopt;
};

/// Returns the `n` by `n` identity matrix, in CSR format.
NDFUSE_API SparseArray eye_array(std::int64_t n, const EyeOptions& options = {});

/// Options of `diags_array`.
struct DiagsOptions {
  /// The offset of each diagonal: 0 is the main one, and a positive offset is above it.
  std::vector<std::int64_t> offsets = {0};
  /// The shape of the matrix. The default is the square that the first diagonal fits exactly.
  std::optional<Shape> shape = std::nullopt;
};

/// Returns a CSR matrix with the given diagonals. A single value is repeated along its diagonal.
/// Throws `ArgumentError` unless each diagonal has one offset, `IndexingError` for an offset
/// outside the matrix, and `ShapeError` for a diagonal of the wrong length.
NDFUSE_API SparseArray diags_array(const std::vector<Array>& diagonals,
                                   const DiagsOptions& options = {});

/// Options of `TripletMap`.
struct TripletOptions {
  /// The shape of the matrices. The default is just large enough for the coordinates.
  std::optional<Shape> shape = std::nullopt;
  /// The format of the assembled matrices.
  SparseFormat format = SparseFormat::csr;
};

/// Assembles many matrices from (row, column, value) triplets whose positions stay the same. The
/// positions are sorted once, so each new set of values takes only one scatter.
class NDFUSE_API TripletMap {
 public:
  /// Works out where each of the positions `at` is stored. Positions may repeat. Throws
  /// `IndexingError` for one out of range.
  explicit TripletMap(const Coordinates& at, const TripletOptions& options = {});

  /// Returns, for each triplet, its position in an assembled matrix's `data()`. It is read-only.
  Array slots() const { return slots_; }
  /// Returns the matrix with one value of `data` for each triplet; values at the same position are
  /// summed. All results share one pattern, which `refactor` then need not compare. Throws
  /// `ShapeError` if the number of values is wrong.
  SparseArray assemble(const Array& data) const;

 private:
  /// A matrix with the pattern, and no values of its own.
  SparseArray outline_;
  Array slots_;
};

// Elementwise functions. Each returns a new matrix with the pattern of `x`.

/// Returns a matrix with the pattern of `x` and the unary `op` applied to each stored value. Throws
/// `ArgumentError` unless `op` maps 0 to 0.
NDFUSE_API SparseArray apply(Op op, const SparseArray& x);

/// Returns the absolute value of each stored value, as `ndfuse::abs` does.
inline SparseArray abs(const SparseArray& x);
/// Returns the inverse sine of each stored value, as `ndfuse::asin` does.
inline SparseArray asin(const SparseArray& x);
/// Returns the inverse hyperbolic sine of each stored value, as `ndfuse::asinh` does.
inline SparseArray asinh(const SparseArray& x);
/// Returns the inverse tangent of each stored value, as `ndfuse::atan` does.
inline SparseArray atan(const SparseArray& x);
/// Returns the inverse hyperbolic tangent of each stored value, as `ndfuse::atanh` does.
inline SparseArray atanh(const SparseArray& x);
/// Returns the ceiling of each stored value, as `ndfuse::ceil` does.
inline SparseArray ceil(const SparseArray& x);
/// Returns the complex conjugate of each stored value, as `ndfuse::conj` does.
inline SparseArray conj(const SparseArray& x);
/// Returns `exp(v) - 1` for each stored value `v`, as `ndfuse::expm1` does.
inline SparseArray expm1(const SparseArray& x);
/// Returns the floor of each stored value, as `ndfuse::floor` does.
inline SparseArray floor(const SparseArray& x);
/// Returns the imaginary part of each stored value, as `ndfuse::imag` does.
inline SparseArray imag(const SparseArray& x);
/// Returns a sparse bool array that is true where a stored value is infinite.
inline SparseArray isinf(const SparseArray& x);
/// Returns a sparse bool array that is true where a stored value is NaN.
inline SparseArray isnan(const SparseArray& x);
/// Returns `log(1 + v)` for each stored value `v`, as `ndfuse::log1p` does.
inline SparseArray log1p(const SparseArray& x);
/// Returns the negative of each stored value, as `ndfuse::negative` does.
inline SparseArray negative(const SparseArray& x);
/// Returns the real part of each stored value, as `ndfuse::real` does.
inline SparseArray real(const SparseArray& x);
/// Returns each stored value rounded to the nearest integer, as `ndfuse::round` does.
inline SparseArray round(const SparseArray& x);
/// Returns the sign of each stored value, as `ndfuse::sign` does.
inline SparseArray sign(const SparseArray& x);
/// Returns the sine of each stored value, as `ndfuse::sin` does.
inline SparseArray sin(const SparseArray& x);
/// Returns the hyperbolic sine of each stored value, as `ndfuse::sinh` does.
inline SparseArray sinh(const SparseArray& x);
/// Returns the square root of each stored value, as `ndfuse::sqrt` does.
inline SparseArray sqrt(const SparseArray& x);
/// Returns the square of each stored value, as `ndfuse::square` does.
inline SparseArray square(const SparseArray& x);
/// Returns the tangent of each stored value, as `ndfuse::tan` does.
inline SparseArray tan(const SparseArray& x);
/// Returns the hyperbolic tangent of each stored value, as `ndfuse::tanh` does.
inline SparseArray tanh(const SparseArray& x);
/// Returns the integer part of each stored value, as `ndfuse::trunc` does.
inline SparseArray trunc(const SparseArray& x);

// The definitions of the functions above. The Python module binds the same list.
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

/// Returns each stored value raised to `exponent`. Throws `ArgumentError` unless that is above 0.
NDFUSE_API SparseArray pow(const SparseArray& x, const Scalar& exponent);

// Parts

/// Returns a copy of the rows at `indices`, or of the columns for axis 1. A negative index counts
/// from the end, and one out of range throws `IndexingError`.
NDFUSE_API SparseArray take(const SparseArray& x, const Array& indices,
                            const FirstAxis& options = {});

/// Returns a copy with only the entries on and below diagonal `k`.
NDFUSE_API SparseArray tril(const SparseArray& x, const TriangleOptions& options = {});
/// Returns a copy with only the entries on and above diagonal `k`.
NDFUSE_API SparseArray triu(const SparseArray& x, const TriangleOptions& options = {});
/// Returns a copy without the stored zeros.
NDFUSE_API SparseArray eliminate_zeros(const SparseArray& x);
/// Returns a copy of the square matrix `a` in which these `rows` are 0, but for `diagonal` on the
/// diagonal. `rows` has positions, or a bool for each row. The zeros stay stored, so the pattern
/// changes only by diagonal entries that it lacked. Throws `IndexingError` for a row out of range.
NDFUSE_API SparseArray zero_rows(const SparseArray& a, const Array& rows,
                                 const Scalar& diagonal = 1);
/// As `zero_rows`, and for the same columns too, which keeps a matrix symmetric. To fix those
/// unknowns at other values than 0, first subtract `a` times those values from the right side.
NDFUSE_API SparseArray zero_rows_columns(const SparseArray& a, const Array& rows,
                                         const Scalar& diagonal = 1);

// Reductions

/// Returns the sum along an axis, or of all elements. The result is a dense vector, or with no
/// axis, an array of rank 0.
NDFUSE_API Array sum(const SparseArray& x, const OptionalAxis& options = {});
/// Returns the mean along an axis, or of all elements, counting the zeros that are not stored. The
/// result is a dense vector, or with no axis, an array of rank 0.
NDFUSE_API Array mean(const SparseArray& x, const OptionalAxis& options = {});
/// Returns the smallest element, counting the zeros that are not stored. The result is a dense
/// vector, or with no axis, an array of rank 0. Throws `ShapeError` if there are no elements, and
/// `DTypeError` for complex values.
NDFUSE_API Array min(const SparseArray& x, const OptionalAxis& options = {});
/// Returns the largest element, counting the zeros that are not stored. The result is a dense
/// vector, or with no axis, an array of rank 0. Throws `ShapeError` if there are no elements, and
/// `DTypeError` for complex values.
NDFUSE_API Array max(const SparseArray& x, const OptionalAxis& options = {});
/// Returns the number of nonzero elements, which leaves out stored zeros. The result is a dense
/// vector, or with no axis, an array of rank 0.
NDFUSE_API Array count_nonzero(const SparseArray& x, const OptionalAxis& options = {});

// Products and triangular solves

/// Returns the dense product of a sparse matrix and a dense vector or matrix. An entry that is not
/// stored contributes 0, even beside a NaN. Throws `ShapeError` if the shapes do not fit.
NDFUSE_API Array matmul(const SparseArray& x1, const Array& x2);
/// Returns the dense product of a dense vector or matrix and a sparse matrix. An entry that is not
/// stored contributes 0, even beside a NaN. Throws `ShapeError` if the shapes do not fit.
NDFUSE_API Array matmul(const Array& x1, const SparseArray& x2);
/// Returns the sparse product of two sparse matrices, in CSC if `x1` is CSC and otherwise in CSR.
/// An entry that is not stored contributes 0, even beside a NaN. Throws `ShapeError` if the shapes
/// do not fit.
NDFUSE_API SparseArray matmul(const SparseArray& x1, const SparseArray& x2);
/// Returns the Kronecker product of two sparse matrices, in the format of `a`.
NDFUSE_API SparseArray kron(const SparseArray& a, const SparseArray& b);

using linalg::SolveTriangularOptions;

/// Returns the `x` that solves `t @ x = b`, where `t` is one triangle of `a`: by default the upper.
/// `b` is a vector or a matrix. Throws `LinAlgError` if `t` is not finite or has a zero on its
/// diagonal, and `ShapeError` if the shapes do not fit.
NDFUSE_API Array solve_triangular(const SparseArray& a, const Array& b,
                                  const SolveTriangularOptions& options = {});
/// Options of the sparse `trsm`: the triangle, its transposition, and whether its diagonal is ones.
using TrsmOptions = blas::TrmvOptions;

/// Solves a triangular system in place: `b = inv(op(t)) @ b`, where `t` is one triangle of `a`, by
/// default the lower. Throws `LinAlgError` if `t` is not finite or has a zero on its diagonal, and
/// `DTypeError` unless `b` holds floats or complex numbers.
NDFUSE_API void trsm(const SparseArray& a, Writable b, const TrsmOptions& options = {});

}  // namespace ndfuse::sparse

namespace ndfuse {
using sparse::matmul;
}
