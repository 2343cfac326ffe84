// The best scales for the columns are the sizes of the unknowns. So each solution gives the scales
// for the next attempt. The first come from a guess, and if that leads nowhere, from the solution
// that failed.
#include "functions/sparse/rescaling.hpp"

#include "functions/sparse/magnitudes.hpp"

namespace ndfuse::sparse {
namespace {

/// The exponents of a solution's unknowns. One that came out as 0 was lost in rounding, so it is at
/// least 53 bits smaller than it was taken to be `before`.
Array exponents_seen(const Array& solution, const Array& before) {
  const Array x = flattened(solution);
  return where(x == 0, before - 53, where(isfinite(x), exponents_of(x), before));
}

}  // namespace

void Rescaling::factor(const Array& exponents) {
  factors_.reset();
  const Array weights =
      copy(pow(2, clip(980 - greatest_terms(matrix_, exponents), -700, 0))(slice(), newaxis));
  const SparseArray weighed = matrix_ * weights;
  auto engine = std::make_unique<ScaledEngine>(library_, weighed, exponents);
  if (!engine->factor(weighed, Pivots::strict))
    factors_.emplace(weights, Equations(weighed), std::move(engine));
}

Solutions Rescaling::solve(const Array& b, const Solutions& failed) {
  constexpr int attempts_from_each = 3;
  Solutions best = failed;
  const auto is_done = [&] { return best.componentwise.item<double>() <= worth_rescaling; };
  const auto attempt = [&](const Factors& factors) {
    const Solutions found = factors.weighed.refined(b * factors.weights, [&](const Array& right) {
      return on_device(factors.engine->solve(on_device(right, {}), false), b.device());
    });
    if (found.componentwise < best.componentwise) best = found;
    return found.x;
  };

  // Weights that were chosen for a far greater right side could make this one underflow.
  if (factors_ && all(factors_->weights == 1)) attempt(*factors_);
  if (is_done()) return best;
  const std::optional<Array> guess = likely_exponents(matrix_, flattened(b));
  if (!guess) return best;
  for (Array exponents : {*guess, exponents_seen(failed.x, *guess)}) {
    for (int step = 0; step < attempts_from_each && !is_done(); ++step) {
      factor(exponents);
      if (!factors_) break;
      exponents = exponents_seen(attempt(*factors_), exponents);
    }
  }
  return best;
}

}  // namespace ndfuse::sparse
