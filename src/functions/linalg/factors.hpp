#pragma once

#include "functions/linalg/systems.hpp"
#include "ndfuse/factors.hpp"

namespace ndfuse::linalg::detail {

/// What each kind of factorisation has to give. Its arrays are stored, and never written.
struct Factors {
  Factors() = default;
  Factors(const Factors&) = delete;
  Factors& operator=(const Factors&) = delete;
  virtual ~Factors() = default;

  /// `inv(op(a)) @ b`. `b` is a column-major copy that it may overwrite, of the factors' dtype or a
  /// wider one.
  virtual Array solve(const Array& b, Transpose trans) const = 0;
  /// Numbers along the last axis whose product is the determinant.
  virtual Array pivots() const = 0;
  /// `solve` with the square matrix whose condition counts.
  virtual Array solve_square(const Array& b, Transpose trans) const { return solve(b, trans); }

  /// Has the shape and device of the matrices, and in place of their values one number.
  Array outline;
  /// Of the results.
  DType dtype = float64;
  /// The 1-norm of that square matrix.
  Array norm;

 protected:
  /// Sets those three.
  void describe(const Array& a, const Array& column_sums);
};

}  // namespace ndfuse::linalg::detail
