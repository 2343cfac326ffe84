// The scalar bodies of the special functions, under SciPy's names. They compute in double.
#pragma once

#include "elementwise/scalar/transcendental.hpp"

namespace ndfuse::ops::scalar {

inline constexpr double root_half = 0.70710678118654757;
/// The true square root of 1/2, minus `root_half`.
inline constexpr double root_half_error = -4.8336466567264567e-17;
inline constexpr double root_two_pi = 2.5066282746310007;

template <Float T>
T erf(T x) {
  return static_cast<T>(std::erf(static_cast<double>(x)));
}

template <Float T>
T erfc(T x) {
  return static_cast<T>(std::erfc(static_cast<double>(x)));
}

template <Float T>
T gammaln(T x) {
  int sign = 0;
  return static_cast<T>(lgamma_r(static_cast<double>(x), &sign));
}

/// The standard normal distribution function.
template <Float T>
T ndtr(T given) {
  const double x = given;
  const double z = -x * root_half;
  const double twice = std::erfc(z);
  if (!(z > 0.25) || twice == 0) return static_cast<T>(twice / 2);
  // In the tail, erfc magnifies the rounding error of z. So that error, `lost`, is worked out, and
  // the result is corrected by erfc's relative slope.
  const double lost = std::fma(-x, root_half, -z) - (x * root_half_error);
  const double slope = z + std::sqrt((z * z) + 1.5);
  return static_cast<T>((twice - (twice * slope * lost)) / 2);
}

/// The `x <= 0` whose `ndtr` is `p`: Abramowitz and Stegun's 26.2.23, then Halley's method.
template <Float T>
T lower_quantile(T p) {
  const double log_p = std::log(p);
  const double t = std::sqrt(-2 * log_p);
  double x = ((2.515517 + (t * (0.802853 + (t * 0.010328)))) /
              (1 + (t * (1.432788 + (t * (0.189269 + (t * 0.001308))))))) -
             t;
  if (p > 0.49) x = (p - 0.5) * root_two_pi;
  if (p < 1e-290) {
    // Here ndtr is too near underflow, so its asymptotic series is solved in logarithms.
    for (int step = 0; step < 4; ++step) {
      const double r = 1 / (x * x);
      const double series = 1 - (r * (1 - (3 * r * (1 - (5 * r * (1 - (7 * r * (1 - (9 * r)))))))));
      x += ((-x * x / 2) - log_p + std::log(series / (-x * root_two_pi))) * series / x;
    }
    return x;
  }
  for (int step = 0; step < 2; ++step) {
    const double excess = p > 0.25 ? (std::erf(x * root_half) / 2) - (p - 0.5) : ndtr(x) - p;
    const double newton = excess * root_two_pi * std::exp(x * x / 2);
    x -= newton / (1 + (x * newton / 2));
  }
  return x;
}

template <Float T>
T ndtri(T p) {
  if (p == 0) return -infinity<T>;
  if (p == 1) return infinity<T>;
  if (p < 0 || p > 1 || isnan(p)) return not_a_number<T>;
  return static_cast<T>(p > T{0.5} ? -lower_quantile(1 - static_cast<double>(p))
                                   : lower_quantile(static_cast<double>(p)));
}

template <Float T>
T expit(T x) {
  const double decay = std::exp(-std::fabs(static_cast<double>(x)));
  return static_cast<T>((x < 0 ? decay : 1) / (1 + decay));
}

template <Float T>
T logit(T given) {
  const double p = given;
  return static_cast<T>(p >= 0.25 && p <= 0.75 ? 2 * std::atanh((2 * p) - 1)
                                               : std::log(p / (1 - p)));
}

}  // namespace ndfuse::ops::scalar
