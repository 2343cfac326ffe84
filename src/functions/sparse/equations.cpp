// Backward errors, and iterative refinement, which solves for the residual and adds the result.
#include "functions/sparse/equations.hpp"

#include "ndfuse/evaluation.hpp"

namespace ndfuse::sparse {
namespace {

constexpr double largest = std::numeric_limits<double>::max();
constexpr double least_normal = std::numeric_limits<double>::min();

/// The worse of a solution's two errors, scaled so that over 1 means that it is worth refining.
Array badness(const Solutions& found) {
  return maximum(found.componentwise / 1e-13, found.rowwise / 2e-15);
}

}  // namespace

Equations::Equations(const SparseArray& a)
    : rows_(a.tocsr()),
      moduli_(abs(rows_)),
      row_norms_(matmul(moduli_, ones({a.shape(1), 1}, {.device = a.device()}))) {}

Solutions Equations::judged(const Array& b, const Array& x) const {
  return judged(b, x, b - matmul(rows_, x));
}

Solutions Equations::judged(const Array& b, const Array& x, const Array& residual) const {
  const Array sizes = ndfuse::abs(b);
  const Array counts = all(isfinite(sizes), {0, true});
  const auto worst = [&](const Array& terms) {
    return compound([&] {
      // Unknowns and terms that underflow have few correct digits, so the divisor has a floor.
      const Array floor = (minimum(row_norms_, largest) + 1) * least_normal;
      const Array errors = ndfuse::abs(residual) / minimum(terms + sizes + floor, largest);
      return ndfuse::max(where(counts, where(isnan(errors), infinity, errors), 0), {0});
    });
  };
  Solutions found = {x, worst(matmul(moduli_, ndfuse::abs(x))),
                     worst(row_norms_ * ndfuse::max(ndfuse::abs(x), {0, true}))};
  eval(found.componentwise, found.rowwise);
  return found;
}

Solutions Equations::refined(const Array& b, const Solver& solve) const {
  constexpr int most_steps = 5;
  Array x = solve(b);
  Array residual = b - matmul(rows_, x);
  Solutions best = judged(b, x, residual);
  for (int step = 0; step < most_steps && any(badness(best) > 1); ++step) {
    // An unknown that should be 0 would only shrink at each step, and an equation whose terms
    // should all be 0 would never hold. So an unknown that its correction almost cancels is set to
    // 0. That rarely happens by chance, and then the next step undoes it. The last two steps use a
    // looser threshold.
    const double cancelled = step < 3 ? 0x1p-32 : 0x1p-10;
    const Array correction = solve(residual);
    x = x + correction;
    x = where(ndfuse::abs(x) < cancelled * ndfuse::abs(correction), 0, x);
    residual = b - matmul(rows_, x);
    const Solutions next = judged(b, x, residual);
    const Array is_better = badness(next) < badness(best);
    best = {where(is_better, x, best.x), where(is_better, next.componentwise, best.componentwise),
            where(is_better, next.rowwise, best.rowwise)};
    // Stop when nothing improves, unless an error is still unacceptable: the error of an equation
    // whose terms should all be 0 stays near 1 until the last of its unknowns is 0.
    if (!any(is_better | ((best.componentwise > unacceptable) & isfinite(next.rowwise)))) break;
  }
  return best;
}

}  // namespace ndfuse::sparse
