#pragma once

#include <functional>

#include "functions/sparse/pattern.hpp"

namespace ndfuse::sparse {

// Backward errors: the first is by rows, and the others are componentwise.
inline constexpr double worth_repivoting = 5e-14;
inline constexpr double worth_rescaling = 5e-13;
inline constexpr double unacceptable = 1e-10;

/// Solutions in the columns of `x`. For each, the greatest backward error of an equation.
struct Solutions {
  Array x;
  /// The residual over the sum of the moduli of the equation's own terms, which nothing large
  /// elsewhere can hide. It is the componentwise backward error of Oettli and Prager.
  Array componentwise;
  /// The residual over the row's norm times the greatest unknown. It is never the greater.
  Array rowwise;
};

/// A square matrix in double precision, which judges and refines solutions by their residuals.
class Equations {
 public:
  using Solver = std::function<Array(const Array& b)>;

  explicit Equations(const SparseArray& a);

  const SparseArray& rows() const noexcept { return rows_; }
  /// Nothing is promised for a column of `b` that is not finite, so its errors are 0.
  Solutions judged(const Array& b, const Array& x) const;
  /// What `solve` gives for the columns of `b`, improved by iterative refinement.
  Solutions refined(const Array& b, const Solver& solve) const;

 private:
  Solutions judged(const Array& b, const Array& x, const Array& residual) const;

  SparseArray rows_;
  SparseArray moduli_;
  Array row_norms_;
};

}  // namespace ndfuse::sparse
