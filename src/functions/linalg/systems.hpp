// The steps that the solvers and the factor objects share: checking a right side, factoring, and
// substitution.
#pragma once

#include "functions/linalg/checks.hpp"

namespace ndfuse::linalg {

/// Whether the matrices of `x` go to ndfuse's own kernels for small matrices, which work across the
/// batch. Only the number of columns is tested.
inline bool is_small(const Array& x) {
  return capabilities(x).has_own_kernels && x.shape(-1) <= ir::small_side;
}

/// Powers of two near these sizes, or 1 for a size of 0. Dividing by those rounds nothing.
Array scales_for(const Array& sizes);

/// The `b` of `a @ x = b`, as a stack of matrices.
class RightSide {
 public:
  /// Throws unless `b` has `rows` rows, is on the device of `a`, and has a batch that broadcasts
  /// with that of `a`.
  RightSide(std::string_view op, const Array& a, std::int64_t rows, const Array& b);

  const Array& matrices() const noexcept { return matrices_; }
  /// The shape that the batches of `a` and `b` broadcast to.
  const Shape& batch() const noexcept { return batch_; }
  /// A column-major copy of `b`, broadcast to `batch()`, to be solved in place.
  Array copy_as(DType dtype) const;
  /// Drops the last axis of `x` if `b` is a vector.
  Array shaped(const Array& x) const { return is_vector_ ? x(ellipsis, 0) : x; }

 private:
  std::string_view op_;
  bool is_vector_;
  Array matrices_;
  Shape batch_;
};

/// LAPACK's packed factors, and the column of pivots or of reflectors' scales that goes with them.
struct Packed {
  Array factors;
  Array values;
};

/// Each of these three factors a copy of `x`, and throws on a matrix that it cannot factor. `dtype`
/// is a `working_dtype`. `routine` is `lu` or `ldl`.
Packed pivoted_factors(std::string_view op, Routine routine, const Array& x, DType dtype);
Packed householder_factors(std::string_view op, const Array& x, DType dtype);
Array cholesky_factor(std::string_view op, const Array& x, DType dtype);

/// The first `columns` of Q.
Array expanded_q(const Packed& qr, std::int64_t columns);

/// `x = inv(a) @ x`, by the triangle `uplo` of `a`. `x` must suit BLAS. It is overwritten with no
/// regard for pending readers, so it must not be an array that the application has.
void substitute(const Stack& a, Uplo uplo, const Array& x, Diag diag = Diag::NonUnit);

/// The same as a new array of `dtype`, which has a gradient.
Array substituted(const Array& a, Uplo uplo, Diag diag, const RightSide& b, DType dtype);

/// Along the last axis, numbers whose product is the determinant.
Array signed_pivots(const Packed& lu);
/// The sign and the logarithm of the product of `pivots`, as `slogdet` returns them for `dtype`.
SlogdetResult slogdet_of(const Array& pivots, DType dtype);

}  // namespace ndfuse::linalg
