// Scales the matrix and right sides on their way to SuiteSparse, and undoes that in the results.
#include "functions/sparse/scaled_engine.hpp"

#include <numbers>

#include "functions/sparse/magnitudes.hpp"

namespace ndfuse::sparse {

ScaledEngine::ScaledEngine(Library library, const SparseArray& a, const Array& unknowns)
    : column_shifts_(on_device(unknowns, {})(slice(), newaxis)) {
  analyse_on_host(library, a);
}

std::optional<std::int64_t> ScaledEngine::factor(const SparseArray& a, Pivots pivots) {
  const SparseArray columns = a.tocsc().to_device({});
  const Array shifts = gathered(flattened(column_shifts_), columns.col());
  const Array rows = -greatest_terms(columns, flattened(column_shifts_));
  row_shifts_ = rows(slice(), newaxis);
  return run_factor(times_power_of_two(columns.data(), shifts + gathered(rows, columns.row())),
                    pivots);
}

Array ScaledEngine::solve(const Array& b, bool adjoint) {
  const Array x =
      Engine::solve(times_power_of_two(b, adjoint ? column_shifts_ : row_shifts_), adjoint);
  return times_power_of_two(x, adjoint ? row_shifts_ : column_shifts_);
}

std::optional<SparseFactors::Determinant> ScaledEngine::determinant() {
  std::optional<SparseFactors::Determinant> scaled = Engine::determinant();
  const auto shift = ndfuse::sum(row_shifts_ + column_shifts_).item<double>();
  if (scaled) scaled->log_modulus -= shift * std::numbers::ln2;
  return scaled;
}

bool ScaledEngine::seems_singular() {
  // The scaled matrix and `b` are near 1, so a huge solution shows a pivot that is almost 0.
  constexpr double most_growth = 1e13;
  const Array b = as_dtype(2 + cos(positions({}, {shape_[0], 1}, {1, 0})), matrix_.values.dtype());
  return !all(ndfuse::abs(Engine::solve(b, false)) < most_growth).item<bool>();
}

}  // namespace ndfuse::sparse
