#pragma once

#include "functions/linalg/checks.hpp"

// What the solvers and the factor objects share.
namespace ndfuse::linalg {

/// Whether it is for the kernels that work across the batch.
inline bool is_small(const Array& x) {
  return capabilities(x).has_own_kernels && x.shape(-1) <= ir::small_side;
}

/// Powers of two near these sizes, or 1 for a size of 0. Dividing by those rounds nothing.
Array scales_for(const Array& sizes);

/// The `b` of `a @ x = b`, as a stack of matrices.
class RightSide {
 public:
  /// `a` has the batch and device of the left side, whose `rows` those of `b` must match.
  RightSide(std::string_view op, const Array& a, std::int64_t rows, const Array& b);

  const Array& matrices() const noexcept { return matrices_; }
  /// Of both sides together.
  const Shape& batch() const noexcept { return batch_; }
  /// A column-major copy of that batch, to be solved in place.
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

/// These throw on a matrix that they cannot factor. `dtype` has a kernel.
Packed pivoted_factors(std::string_view op, Routine routine, const Array& x, DType dtype);
Packed householder_factors(std::string_view op, const Array& x, DType dtype);
Array cholesky_factor(std::string_view op, const Array& x, DType dtype);

/// The first `columns` of Q.
Array expanded_q(const Packed& qr, std::int64_t columns);

/// `x = inv(a) @ x`, in place on an array of the library's own that suits BLAS.
void substitute(const Stack& a, Uplo uplo, const Array& x, Diag diag = Diag::NonUnit);

/// Along the last axis, numbers whose product is the determinant.
Array signed_pivots(const Packed& lu);
/// The determinant that those give, for matrices of `dtype`.
SlogdetResult slogdet_of(const Array& pivots, DType dtype);

}  // namespace ndfuse::linalg
