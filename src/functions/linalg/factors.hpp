// The interface behind the public factor objects `LU`, `Cholesky`, `LDL` and `QR`. factors.cpp
// implements it for each kind, and factorization.cpp builds their common members on it.
#pragma once

#include "functions/linalg/gradients.hpp"
#include "functions/linalg/systems.hpp"
#include "ndfuse/factors.hpp"

namespace ndfuse::linalg::detail {

/// The factors of a stack of matrices `a`. Its arrays are stored, and never written.
struct Factors : Noncopyable {
  virtual ~Factors() = default;

  /// `inv(op(a)) @ b`, where `op` applies `trans`. `b` is a column-major copy that may be
  /// overwritten, of the factors' dtype or a wider one.
  virtual Array solve(const Array& b, Transpose trans) const = 0;
  /// Numbers along the last axis whose product is the determinant.
  virtual Array pivots() const = 0;
  /// `solve` with the square matrix whose condition is estimated: R for QR, and otherwise `a`.
  virtual Array solve_square(const Array& b, Transpose trans) const { return solve(b, trans); }

  /// An array with the shape and device of `a`. It is one element broadcast, whose value is unused.
  Array outline;
  /// The dtype of the results. The factors may have a wider one.
  DType dtype = float64;
  /// The 1-norm of each matrix that `solve_square` solves with.
  Array norm;
  /// The whole matrices that were factored, if they were traced.
  std::optional<Saved> traced_matrix;

  /// The array through which a gradient reaches `a`. Its values are those of `a` only if it is
  /// traced.
  Array matrix() const { return traced_matrix ? **traced_matrix : outline; }

 protected:
  /// Sets `outline`, `dtype` and `norm`. `column_sums` has the sum of the moduli in each column of
  /// the matrices that `solve_square` solves with.
  void describe(const Array& a, const Array& column_sums);
};

}  // namespace ndfuse::linalg::detail
