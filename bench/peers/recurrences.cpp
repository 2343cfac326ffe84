// The recurrences of recurrences.py, as an engineer would write them by hand.
#include <array>
#include <cstddef>

extern "C" {

void moving_average(const double* __restrict x, double* __restrict y, std::size_t steps) {
  constexpr std::size_t channels = 8;
  std::array<double, channels> state{};
  for (std::size_t t = 0; t < steps; ++t) {
    for (std::size_t j = 0; j < channels; ++j) {
      state[j] = (0.9 * state[j]) + (0.1 * x[(t * channels) + j]);
      y[(t * channels) + j] = state[j];
    }
  }
}

/// Thomas's method, with the systems side by side. `ratios` is scratch space.
void tridiagonal(const double* __restrict a, const double* __restrict b, const double* __restrict c,
                 const double* __restrict d, double* __restrict ratios, double* __restrict x,
                 std::size_t n, std::size_t batch) {
  for (std::size_t i = 0; i < batch; ++i) {
    ratios[i] = c[i] / b[i];
    x[i] = d[i] / b[i];
  }
  for (std::size_t row = batch; row < n * batch; row += batch) {
    for (std::size_t i = row; i < row + batch; ++i) {
      const double pivot = b[i] - (a[i] * ratios[i - batch]);
      ratios[i] = c[i] / pivot;
      x[i] = (d[i] - (a[i] * x[i - batch])) / pivot;
    }
  }
  for (std::size_t row = (n - 1) * batch; row > 0; row -= batch) {
    for (std::size_t i = row - batch; i < row; ++i) x[i] -= ratios[i] * x[i + batch];
  }
}
}
