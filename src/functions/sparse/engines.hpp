// The layer between `FactorState` and a back end's `SparseFactors`. An *engine* puts matrices and
// right sides into the layout that its library needs, and invokes `SparseFactor` and `SparseSolve`.
#pragma once

#include "functions/sparse/pattern.hpp"

namespace ndfuse::sparse {

using ir::SparseFactors;
using Pivots = SparseFactors::Pivots;
using Library = SparseFactors::Kind;

/// One library's factors of one pattern. Every matrix given to an engine has the pattern and order
/// of the first, and float64 or complex128 values.
class Engine : Noncopyable {
 public:
  virtual ~Engine() = default;

  /// Factors `a`. Returns the *fault*, the column at which that failed, if there is one.
  virtual std::optional<std::int64_t> factor(const SparseArray& a, Pivots pivots) = 0;
  /// Solves for the columns of `b`, which has the values' dtype and is on `device()`. Only
  /// SuiteSparse can solve with the `adjoint`.
  virtual Array solve(const Array& b, bool adjoint);
  /// Only KLU, UMFPACK and CHOLMOD give a determinant.
  virtual std::optional<SparseFactors::Determinant> determinant();

  /// Call this only once `factor` has found no fault.
  SparseFactors& factors() const noexcept { return *factors_; }
  Device device() const noexcept { return matrix_.values.device(); }

  /// Whether the factors are SuiteSparse's. If not, they are cuSOLVER's.
  bool is_suitesparse() const { return capabilities(matrix_.values).has_suitesparse; }

 protected:
  /// Has the back end of `matrix_` analyse its pattern, which makes `factors_`.
  void analyse(Library library, const ir::PlainLu* pivoted = nullptr);
  /// Makes SuiteSparse's factors, which then take values in the order of `a.tocsc()`.
  void analyse_on_host(Library library, const SparseArray& a);
  std::optional<std::int64_t> run_factor(const Array& values, Pivots pivots);

  /// `factors_` charges `payer_` and points into `matrix_`. It is declared last, to be freed first.
  std::shared_ptr<ContextState> payer_ = this_context().share();
  Shape shape_;
  StoredCsr matrix_ = {};
  std::unique_ptr<SparseFactors> factors_;
};

/// An engine that runs SuiteSparse on the host. The matrices that it factors may be on any device.
std::unique_ptr<Engine> host_engine(Library library, const SparseArray& a);
/// An engine that runs cuSOLVER's counterpart of `library`. Null for complex LU, which it lacks.
std::unique_ptr<Engine> cusolver_engine(Library library, const SparseArray& a);

}  // namespace ndfuse::sparse
