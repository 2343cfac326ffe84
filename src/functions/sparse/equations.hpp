// Checks the solutions of a direct solver against their equations, and refines them. The measure is
// the *backward error*: the relative change to the system that would make a solution exact.
#pragma once

#include <functional>

#include "functions/sparse/pattern.hpp"

namespace ndfuse::sparse {

// The backward errors above which a solver chooses new pivots, tries scaled factors, and throws.
// The first is compared with `Solutions::rowwise`, and the others with `componentwise`.
inline constexpr double worth_repivoting = 5e-14;
inline constexpr double worth_rescaling = 5e-13;
inline constexpr double unacceptable = 1e-10;

/// Solutions in the columns of `x`, and for each, two measures of its worst equation's error.
struct Solutions {
  Array x;
  /// The residual over the sum of the moduli of the equation's own terms, which nothing large
  /// elsewhere can hide. It is the componentwise backward error of Oettli and Prager.
  Array componentwise;
  /// The residual over the row's norm times the greatest unknown. It never exceeds `componentwise`.
  Array rowwise;
};

/// A square matrix in double precision, which judges and refines solutions by their residuals.
class Equations {
 public:
  using Solver = std::function<Array(const Array& b)>;

  explicit Equations(const SparseArray& a);

  const SparseArray& rows() const noexcept { return rows_; }
  /// `x` with its errors. Nothing is promised for a column of `b` that is not finite, so the errors
  /// of such a column are 0.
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
