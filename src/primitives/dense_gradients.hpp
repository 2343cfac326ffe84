// The rules that all of linear algebra shares, dense and sparse: those of a product and of a solve.
#pragma once

#include "primitives/autodiff/recording.hpp"

namespace ndfuse::autodiff {

/// The rule of `matmul(a, b)`.
Rule product_rule(const Array& a, const Array& b);

/// A matrix of full rank that has been factored, or a stack of them. Its *coefficients* are the
/// array that it is made from, such as a sparse matrix's data. All other arrays are matrices.
struct LinearSystem {
  /// The matrix's inverse or pseudo-inverse, or the adjoint of that, times `b`. It runs untraced.
  std::function<Array(const Array& b, bool adjoint)> solve;
  /// `left @ adjoint(right)`, as a cotangent of the coefficients. By default it is dense.
  std::function<Array(const Array& left, const Array& right)> outer = {};
  /// The matrix, or its adjoint, times `x`. Only one that is not square needs it.
  std::function<Array(const Array& coefficients, const Array& x, bool adjoint)> times = {};
};

/// `system->solve(b, adjoint)`, with a rule that solves with the same factors.
Array solve_system(const std::shared_ptr<const LinearSystem>& system, const Array& coefficients,
                   const Array& b, bool adjoint);

}  // namespace ndfuse::autodiff
