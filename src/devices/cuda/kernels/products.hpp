// Device code for products of many floats. Threads multiply them in groups, and one group's product
// may overflow while another's is 0, which would make NaN. So the exponent is kept apart.
#pragma once

#include "elementwise/scalar/arithmetic.hpp"

namespace ndfuse::kernels {

namespace scalar = ops::scalar;

/// `fraction * 2^exponent`, for a real or complex `T`. It rounds as `T` does.
template <class T>
struct Unbounded {
  Unbounded() = default;
  __forceinline__ explicit Unbounded(T x, std::int64_t scale = 0) : fraction(x), exponent(scale) {
    const auto size = greatest_part(x);
    if (size == 0 || !scalar::isfinite(size)) return;
    const int own = static_cast<int>(std::logb(size));
    fraction = scaled(x, -own);
    exponent += own;
  }

  __forceinline__ explicit operator T() const {
    constexpr int beyond = 4096;
    if (exponent > beyond || exponent < -beyond)
      return scaled(fraction, exponent > 0 ? beyond : -beyond);
    return scaled(fraction, static_cast<int>(exponent));
  }

  __forceinline__ static Unbounded combine(Unbounded a, Unbounded b) {
    return Unbounded(scalar::multiply(a.fraction, b.fraction), a.exponent + b.exponent);
  }

  __forceinline__ static auto greatest_part(T x) {
    if constexpr (scalar::Complex<T>) return std::fmax(std::fabs(x.real()), std::fabs(x.imag()));
    else return std::fabs(x);
  }
  __forceinline__ static T scaled(T x, int power) {
    if constexpr (scalar::Complex<T>)
      return {std::scalbn(x.real(), power), std::scalbn(x.imag(), power)};
    else return std::scalbn(x, power);
  }

  T fraction = T{1};
  std::int64_t exponent = 0;
};

}  // namespace ndfuse::kernels
