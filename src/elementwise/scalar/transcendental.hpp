// The scalar bodies of powers, logarithms and trigonometry, for real and complex floats.
#pragma once

#include "elementwise/scalar/arithmetic.hpp"

namespace ndfuse::ops::scalar {

// These are the C library's, whose special cases are those of the Array API standard.
using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh;
using std::cos, std::cosh, std::exp, std::hypot, std::log, std::sin, std::sinh, std::sqrt, std::tan;

template <Float T>
inline constexpr T ln2 = static_cast<T>(0.693147180559945309417232121458176568);
template <Float T>
inline constexpr T ln10 = static_cast<T>(2.302585092994045684017991454684364208);

template <class T>
T tanh(T x) {
  if constexpr (Complex<T>) {
    // The Array API standard fixes the sign of this zero, which C takes from sin(2 * imag).
    if (isinf(x.real()) && isfinite(x.imag())) {
      return {sign(x.real()), std::copysign(typename T::value_type{0}, x.imag())};
    }
  }
  return std::tanh(x);
}

/// One step of Newton's method makes the C library's root exact for perfect cubes.
template <Float T>
T cbrt(T x) {
  const T root = std::cbrt(x);
  return root == 0 || !isfinite(root) ? root : root - ((root - (x / (root * root))) / 3);
}

template <class T>
T exp2(T x) {
  if constexpr (Complex<T>) {
    constexpr auto scale = ln2<typename T::value_type>;
    return exp(T(x.real() * scale, x.imag() * scale));
  } else {
    return std::exp2(x);
  }
}

template <class T>
T log2(T x) {
  if constexpr (Complex<T>) return log(x) / ln2<typename T::value_type>;
  else return std::log2(x);
}

template <class T>
T log10(T x) {
  if constexpr (Complex<T>) return log(x) / ln10<typename T::value_type>;
  else return std::log10(x);
}

template <class T>
T log1p(T z) {
  if constexpr (Complex<T>) {
    const auto x = z.real();
    const auto y = z.imag();
    if (z == T{0}) return z;
    if (!(abs(z) < 0.5F)) return log(T{1 + x, y});
    return {std::log1p((x * (2 + x)) + (y * y)) / 2, atan2(y, 1 + x)};
  } else {
    return std::log1p(z);
  }
}

template <class T>
T expm1(T z) {
  if constexpr (Complex<T>) {
    const auto x = z.real();
    const auto y = z.imag();
    if (y == 0) return {x == 0 ? 0 : std::expm1(x), y};
    if (!(std::fabs(x) < 1) || !isfinite(y)) return exp(z) - T{1};
    return {(std::expm1(x) * cos(y)) - (2 * square(sin(y / 2))), exp(x) * sin(y)};
  } else {
    return std::expm1(z);
  }
}

template <Float T>
T logaddexp(T a, T b) {
  if (a == b) return a + ln2<T>;
  const T high = maximum(a, b);
  const T low = minimum(a, b);
  const T gap = low - high;
  if (!isfinite(gap)) return high + 0;  // The logarithm of 1 is +0, not -0.
  // The exponential would magnify the rounding error of `gap`. So that error, `lost`, is found
  // exactly by Knuth's two-sum, and is put back.
  const T taken = gap - low;
  const T lost = (low - (gap - taken)) - (high + taken);
  const T ratio = exp(gap);
  return high + std::log1p(ratio + (ratio * lost));
}

/// `exponent` must not be 0.
template <class T>
T power_by_squaring(T base, std::uint64_t exponent) {
  for (; exponent % 2 == 0; exponent /= 2) base = square(base);
  T result = base;
  while ((exponent /= 2) != 0) {
    base = square(base);
    if (exponent % 2 != 0) result = multiply(result, base);
  }
  return result;
}

/// An integer to a negative power is rounded toward zero.
template <class T>
T pow(T base, T exponent) {
  if (exponent == T{0}) return T{1};
  if constexpr (Integer<T>) {
    if (less(exponent, T{0}) && abs(base) != 1) return 0;
    return power_by_squaring(base, static_cast<std::make_unsigned_t<T>>(exponent));
  } else if constexpr (Complex<T>) {
    const auto n = exponent.real();
    if (base == T{0}) {
      const auto part = n > 0 ? 0 : not_a_number<typename T::value_type>;
      return {part, part};
    }
    // Small whole powers stay exact where they can: 1j ** 2 is -1.
    if (exponent.imag() == 0 && n == std::trunc(n) && std::fabs(n) < 100) {
      const T power = power_by_squaring(base, static_cast<std::uint64_t>(std::fabs(n)));
      if (isfinite(power) && power != T{0}) return n < 0 ? reciprocal(power) : power;
    }
    return exp(exponent * log(base));
  } else {
    return std::pow(base, exponent);
  }
}

}  // namespace ndfuse::ops::scalar
