// Hager's method, which climbs from one unit vector to another whose image has a greater 1-norm. It
// also tries the vector of alternating signs of N. J. Higham, ACM Trans. Math. Softw. 14 (1988).
#include "functions/linalg/condition.hpp"

namespace ndfuse::linalg {

Array estimate_norm(Device device, std::int64_t n,
                    const std::function<Array(const Array& x, Transpose trans)>& times) {
  constexpr int most_steps = 5;
  const auto size_of = [](const Array& x) { return sum(abs(x), {{-2, -1}}); };
  const Array rows = positions(device, {n, 1}, {1, 0});

  const Array zigzag = (1 - (2 * (rows % 2))) * (1 + (rows / std::max<std::int64_t>(n - 1, 1)));
  Array estimate = size_of(times(zigzag, Transpose::NoTrans)) / size_of(zigzag);
  Array trial = full({n, 1}, 1 / static_cast<double>(n), {.device = device});
  for (int step = 1;; ++step) {
    const Array image = times(trial, Transpose::NoTrans);
    estimate = maximum(estimate, size_of(image));
    if (step == most_steps) break;
    const Array slope = times(where(image == 0, 1, sign(image)), Transpose::ConjTrans);
    const Array corner = rows == argmax(abs(slope), {-2, true});
    if (all(corner == trial)) break;
    trial = corner;
  }
  // Only an overflow makes a NaN here.
  return where(isnan(estimate), infinity, estimate);
}

}  // namespace ndfuse::linalg
