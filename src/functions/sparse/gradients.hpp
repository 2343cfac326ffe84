// What the rules of sparse products and solves share. The cotangent of a sparse matrix has only its
// stored entries.
#pragma once

#include "functions/sparse/shared_factors.hpp"
#include "primitives/dense_gradients.hpp"

namespace ndfuse::sparse {

/// The pattern of `a`, with no values worth keeping. A rule restores those by `with_data`.
SparseArray outline_of(const SparseArray& a);

/// `left @ adjoint(right)` at the entries of `a`. Both are vectors, or both matrices.
Array outer_on_pattern(const SparseArray& a, const Array& left, const Array& right);

/// A system with the pattern of `a`, whose coefficients are the data, and which `solve` solves.
std::shared_ptr<autodiff::LinearSystem> system_on(
    const SparseArray& a, std::function<Array(const Array& b, bool adjoint)> solve);

/// The factors that `shared` has now, for solves that have a rule. If they have been replaced by
/// the time of the backward pass, that factors the same matrix again.
class TracedFactors {
 public:
  TracedFactors(const std::shared_ptr<detail::SharedFactors>& shared,
                const detail::FactorState& state);

  /// `b` is a matrix. The result is in double precision.
  Array solve(const Array& b, blas::Transpose trans) const;
  /// The rule of `slogdet`, whose one operand is `coefficients()`.
  autodiff::Rule log_determinant_rule(const Array& sign) const;
  Array coefficients() const { return matrix_.data(); }

 private:
  SparseArray matrix_;
  std::shared_ptr<const autodiff::LinearSystem> system_;
};

}  // namespace ndfuse::sparse
