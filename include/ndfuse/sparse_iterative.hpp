// Iterative (Krylov) solvers for `a @ x = b`, and their preconditioners.

#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include "ndfuse/sparse.hpp"

namespace ndfuse::sparse {

/// A square matrix as an iterative solver sees it: a sparse or dense matrix, or a function that
/// multiplies a vector by one.
class NDFUSE_API LinearOperator {
 public:
  /// Multiplies by a sparse matrix.
  LinearOperator(const SparseArray& matrix);
  /// Multiplies by a dense matrix.
  LinearOperator(const Array& matrix);
  /// Multiplies by calling `function(x)`. The vector `x` is read-only, and the solver changes its
  /// values after the call, so copy it to keep it.
  template <class Function>
    requires(!std::derived_from<Function, Array> && !std::same_as<Function, LinearOperator> &&
             std::is_invocable_r_v<Array, const Function&, const Array&>)
  LinearOperator(Function function) : function_(std::move(function)) {}

  /// Returns the product with `x`. Throws `ShapeError` unless the product has the shape of `x`.
  Array operator()(const Array& x) const;

 private:
  std::function<Array(const Array&)> function_;
};

/// Returns the Jacobi preconditioner, which divides by the diagonal of `a`. Throws `LinAlgError`
/// for a zero on the diagonal, and `ShapeError` unless `a` is square.
NDFUSE_API LinearOperator jacobi(const SparseArray& a);
/// Returns the ILU(0) preconditioner, which solves with incomplete LU factors that have the pattern
/// of `a`. Throws `LinAlgError` for a zero pivot or a value that is not finite, and `ShapeError`
/// unless `a` is square.
NDFUSE_API LinearOperator ilu0(const SparseArray& a);

/// Options of `cg`, `bicgstab` and `gmres`. A negative tolerance or `maxiter`, or a `restart` below
/// 1, throws `ArgumentError`.
struct IterativeOptions {
  /// The first guess, with the shape of `b`. The default is zeros.
  std::optional<Array> x0 = std::nullopt;
  /// The relative tolerance. A solver has converged when
  /// `norm(b - a @ x) <= max(rtol * norm(b), atol)`.
  double rtol = 1e-5;
  /// The absolute tolerance: a residual norm that counts as converged, whatever `rtol` is.
  double atol = 0;
  /// The most iterations. The default is 10 times the number of unknowns.
  std::optional<std::int64_t> maxiter = std::nullopt;
  /// The preconditioner, which approximates the inverse of `a`, such as `ilu0(a)`.
  std::optional<LinearOperator> M = std::nullopt;
  /// The number of iterations after which GMRES restarts. The other solvers do not use it.
  std::int64_t restart = 20;
};

/// The result of an iterative solver. Check `converged` before using the solution.
struct IterativeResult {
  /// The last iterate.
  Array solution;
  /// The number of iterations taken. GMRES counts each inner step.
  std::int64_t iterations = 0;
  /// `norm(b - a @ solution)`, computed afresh rather than by the solver's recurrence.
  double residual = 0;
  /// Whether `residual` meets the tolerance. It is false after a breakdown or too many iterations.
  bool converged = false;
};

/// Solves `a @ x = b` by conjugate gradients, for a Hermitian positive definite `a` and `M`. If it
/// does not converge, the result says so and nothing is thrown. Throws `ShapeError` unless `b` is a
/// vector, and `LinAlgError` if `b` is not finite.
NDFUSE_API IterativeResult cg(const LinearOperator& a, const Array& b,
                              const IterativeOptions& options = {});
/// Solves `a @ x = b` by BiCGSTAB, for a general square `a`. If it does not converge, the result
/// says so and nothing is thrown. Throws `ShapeError` unless `b` is a vector, and `LinAlgError` if
/// `b` is not finite.
NDFUSE_API IterativeResult bicgstab(const LinearOperator& a, const Array& b,
                                    const IterativeOptions& options = {});
/// Solves `a @ x = b` by restarted GMRES, for a general square `a`. If it does not converge, the
/// result says so and nothing is thrown. Throws `ShapeError` unless `b` is a vector, and
/// `LinAlgError` if `b` is not finite.
NDFUSE_API IterativeResult gmres(const LinearOperator& a, const Array& b,
                                 const IterativeOptions& options = {});

}  // namespace ndfuse::sparse
