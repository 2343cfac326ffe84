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
  /// `b` is a matrix of the values' dtype, on `device()`. Only SuiteSparse takes `adjoint`.
  virtual Array solve(const Array& b, bool adjoint);
  /// Only KLU, UMFPACK and CHOLMOD have one.
  virtual std::optional<SparseFactors::Determinant> determinant();

  /// Once `factor` has found no fault.
  SparseFactors& factors() const noexcept { return *factors_; }
  Device device() const noexcept { return matrix_.values.device(); }

  /// If not, it is cuSOLVER's.
  bool is_suitesparse() const { return capabilities(matrix_.values).has_suitesparse; }

 protected:
  /// Has the device of `matrix_` make `factors_`.
  void analyse(Library library, const ir::PlainLu* pivoted = nullptr);
  /// Makes SuiteSparse's factors, which then take values in the order of `a.tocsc()`.
  void analyse_on_host(Library library, const SparseArray& a);
  std::optional<std::int64_t> run_factor(const Array& values, Pivots pivots);

  /// The factors charge this, and point into `matrix_`, so they are freed first.
  std::shared_ptr<ContextState> payer_ = this_context().share();
  Shape shape_;
  StoredCsr matrix_ = {};
  std::unique_ptr<SparseFactors> factors_;
};

/// SuiteSparse's, which takes its matrices from any device.
std::unique_ptr<Engine> host_engine(Library library, const SparseArray& a);
/// cuSOLVER's in place of that library, or null if it has nothing for this matrix.
std::unique_ptr<Engine> cusolver_engine(Library library, const SparseArray& a);

}  // namespace ndfuse::sparse
