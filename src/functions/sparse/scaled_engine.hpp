// The engine that `FactorState` and `Rescaling` fall back on for a badly scaled matrix.
#pragma once

#include "functions/sparse/engines.hpp"

namespace ndfuse::sparse {

/// LU on the host, with rows and columns scaled by powers of two so that each unknown, and the
/// greatest term of each equation, is near 1. Partial pivoting then leaves each equation an error
/// that is small beside its own terms: R. D. Skeel, J. ACM 26 (1979).
class ScaledEngine final : public Engine {
 public:
  /// `unknowns` has the expected size of each unknown, as an exponent of two.
  ScaledEngine(Library library, const SparseArray& a, const Array& unknowns);

  std::optional<std::int64_t> factor(const SparseArray& a, Pivots pivots) override;
  Array solve(const Array& b, bool adjoint) override;
  std::optional<SparseFactors::Determinant> determinant() override;

  /// Whether only rounding errors seem to have kept a pivot from 0.
  bool seems_singular();

 private:
  // The exponents of two by which the matrix is scaled, as column vectors on the host.
  Array column_shifts_;
  Array row_shifts_;
};

}  // namespace ndfuse::sparse
