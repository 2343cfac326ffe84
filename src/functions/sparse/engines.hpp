#pragma once

#include "functions/sparse/pattern.hpp"

namespace ndfuse::sparse {

using ir::SparseFactors;
using Pivots = SparseFactors::Pivots;
using Library = SparseFactors::Kind;

/// Gives a back end's factors their matrices and right sides as they need them. Each matrix has the
/// first one's pattern and order, and float64 or complex128 values.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Gives the column at fault, if there is one.
  virtual std::optional<std::int64_t> factor(const SparseArray& a, Pivots pivots) = 0;
  /// `b` is a matrix of the values' dtype, on `device()`. A GPU's does not take `adjoint`.
  virtual Array solve(const Array& b, bool adjoint);
  /// Only KLU, UMFPACK and CHOLMOD have one.
  virtual std::optional<SparseFactors::Determinant> determinant();

  /// Once `factor` has found no fault.
  SparseFactors& factors() const noexcept { return *factors_; }
  Device device() const noexcept { return matrix_->values.device(); }

 protected:
  /// Makes SuiteSparse's factors, which then take values in the order of `a.tocsc()`.
  void analyse_on_host(Library library, const SparseArray& a);
  std::optional<std::int64_t> run_factor(const Array& values, Pivots pivots);

  /// The factors charge this, and point into `matrix_`, so they are freed first.
  std::shared_ptr<ContextState> payer_ = this_context().share();
  Shape shape_;
  std::unique_ptr<StoredCsr> matrix_;
  std::unique_ptr<SparseFactors> factors_;
};

/// SuiteSparse's, which takes its matrices from any device.
std::unique_ptr<Engine> host_engine(Library library, const SparseArray& a);
/// cuSOLVER's in place of that library, or null if it has nothing for this matrix.
std::unique_ptr<Engine> gpu_engine(Library library, const SparseArray& a);

}  // namespace ndfuse::sparse
