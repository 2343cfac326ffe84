// The scalar bodies of arithmetic and rounding. Integers wrap, and nothing traps: an integer
// divided by 0 gives 0.
#pragma once

#include "elementwise/scalar/compare.hpp"

namespace ndfuse::ops::scalar {

template <class T>
T add(T a, T b) {
  if constexpr (Integer<T>) return static_cast<T>(Wrapping<T>(a) + Wrapping<T>(b));
  else return a + b;
}

template <class T>
T subtract(T a, T b) {
  if constexpr (Integer<T>) return static_cast<T>(Wrapping<T>(a) - Wrapping<T>(b));
  else return a - b;
}

template <class T>
T multiply(T a, T b) {
  if constexpr (Integer<T>) {
    return static_cast<T>(Wrapping<T>(a) * Wrapping<T>(b));
  } else if constexpr (Complex<T>) {
    return {(a.real() * b.real()) - (a.imag() * b.imag()),
            (a.real() * b.imag()) + (a.imag() * b.real())};
  } else {
    return a * b;
  }
}

template <class T>
T multiply_no_nan(T a, T b) {
  return b == T{0} ? T{0} : multiply(a, b);
}

template <class T>
T square(T x) {
  return multiply(x, x);
}

template <class T>
T positive(T x) {
  return x;
}

template <class T>
T negative(T x) {
  if constexpr (Integer<T>) return subtract(T{0}, x);
  else return -x;
}

/// The absolute value of a complex number. Like the vector kernels, it takes the root of the sum of
/// squares, unless that sum overflows or underflows.
template <class T>
T modulus(T re, T im) {
  using Limits = std::numeric_limits<T>;
  const T squares = (re * re) + (im * im);
  const bool is_normal = squares > Limits::min() / Limits::epsilon() && squares <= Limits::max();
  return is_normal ? std::sqrt(squares) : std::hypot(re, im);
}

template <class T>
auto abs(T x) {
  if constexpr (Complex<T>) return modulus(x.real(), x.imag());
  else if constexpr (Float<T>) return std::fabs(x);
  else return less(x, T{0}) ? negative(x) : x;
}

template <class T>
auto real(T x) {
  if constexpr (Complex<T>) return x.real();
  else return x;
}

template <class T>
auto imag(T x) {
  if constexpr (Complex<T>) return x.imag();
  else return T{0};
}

template <class T>
T conj(T x) {
  if constexpr (Complex<T>) return {x.real(), -x.imag()};
  else return x;
}

/// `(a + bi) / (c + di)` by Smith's method, which does not square the divisor. Where its sums could
/// still overflow, or lose digits to underflow, the operands are scaled by a power of two first.
template <Float T>
std::complex<T> complex_quotient(T a, T b, T c, T d) {
  if (c == 0 && d == 0) return {a / std::fabs(c), b / std::fabs(c)};
  const auto rescale = [](T& re, T& im) {
    constexpr T lift = 1 / (std::numeric_limits<T>::epsilon() * std::numeric_limits<T>::epsilon());
    const T size = std::fmax(std::fabs(re), std::fabs(im));
    T factor = size > std::numeric_limits<T>::max() / 2 ? T{0.5} : T{1};
    if (size < std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon()) factor = lift;
    re *= factor;
    im *= factor;
    return factor;
  };
  const T undo = rescale(c, d) / rescale(a, b);
  if (std::fabs(c) >= std::fabs(d)) {
    const T ratio = d / c;
    const T scale = c + (d * ratio);
    return {(a + (b * ratio)) / scale * undo, (b - (a * ratio)) / scale * undo};
  }
  const T ratio = c / d;
  const T scale = d + (c * ratio);
  return {((a * ratio) + b) / scale * undo, ((b * ratio) - a) / scale * undo};
}

template <class T>
T divide(T a, T b) {
  if constexpr (Complex<T>) return complex_quotient(a.real(), a.imag(), b.real(), b.imag());
  else return a / b;
}

template <class T>
T reciprocal(T x) {
  if constexpr (Integer<T>) return abs(x) == 1 ? x : T{0};
  else return divide(T{1}, x);
}

/// The result has the sign of `b`, as in Python.
template <class T>
T remainder(T a, T b) {
  T rest = 0;
  if constexpr (Float<T>) {
    rest = std::fmod(a, b);
    if (rest == 0) return std::copysign(T{0}, b);
  } else if (b != 0 && abs(b) != 1) {
    rest = static_cast<T>(a % b);
  }
  return rest != 0 && less(rest, T{0}) != less(b, T{0}) ? add(rest, b) : rest;
}

/// The result has the sign of `a`, as in C.
template <class T>
T fmod(T a, T b) {
  if constexpr (Float<T>) return std::fmod(a, b);
  else return b != 0 && abs(b) != 1 ? static_cast<T>(a % b) : T{0};
}

/// `abs(x)` as an unsigned integer, which holds that of the lowest integer too.
template <Integer T>
Wrapping<T> magnitude(T x) {
  return static_cast<std::make_unsigned_t<T>>(abs(x));
}

template <Integer T>
T gcd(T x1, T x2) {
  Wrapping<T> a = magnitude(x1);
  for (Wrapping<T> b = magnitude(x2); b != 0;) {
    const Wrapping<T> rest = a % b;
    a = b;
    b = rest;
  }
  return static_cast<T>(a);
}

template <Integer T>
T lcm(T a, T b) {
  const Wrapping<T> shared = magnitude(gcd(a, b));
  return shared == 0 ? T{0} : static_cast<T>(magnitude(a) / shared * magnitude(b));
}

/// For floats, the quotient that goes with `remainder`, as in Python: 1 // 0.1 is 9.
template <class T>
T floor_divide(T a, T b) {
  if constexpr (Float<T>) {
    if (b == 0 || !isfinite(a) || !isfinite(b)) return a / b;
    const T rest = std::fmod(a, b);
    T quotient = (a - rest) / b;
    if (rest != 0 && (rest < 0) != (b < 0)) quotient -= 1;
    if (quotient == 0) return std::copysign(T{0}, a / b);
    const T below = std::floor(quotient);
    return quotient - below > T{0.5} ? below + 1 : below;
  } else {
    // The product avoids the two divisions that trap: by 0, and of the lowest integer by -1.
    if (b == 0 || abs(b) == 1) return multiply(a, b);
    const bool rounded_up = a % b != 0 && less(a, T{0}) != less(b, T{0});
    return static_cast<T>((a / b) - (rounded_up ? 1 : 0));
  }
}

template <class T>
T sign(T x) {
  if constexpr (Complex<T>) {
    using Part = T::value_type;
    if (isnan(x)) return {not_a_number<Part>, not_a_number<Part>};
    if (x == T{0}) return T{0};
    if (isinf(x.real()) && !isinf(x.imag())) return {sign(x.real()), 0};
    if (isinf(x.imag()) && !isinf(x.real())) return {0, sign(x.imag())};
    const T scaled = x / std::fmax(std::fabs(x.real()), std::fabs(x.imag()));
    return scaled / modulus(scaled.real(), scaled.imag());
  } else {
    const T unit = static_cast<T>((x > 0 ? 1 : 0) - (less(x, T{0}) ? 1 : 0));
    return isnan(x) ? x : unit;
  }
}

template <class T>
T floor(T x) {
  if constexpr (Float<T>) return std::floor(x);
  else return x;
}

template <class T>
T ceil(T x) {
  if constexpr (Float<T>) return std::ceil(x);
  else return x;
}

template <class T>
T trunc(T x) {
  if constexpr (Float<T>) return std::trunc(x);
  else return x;
}

template <class T>
T round(T x) {
  if constexpr (Complex<T>) return {round(x.real()), round(x.imag())};
  else if constexpr (Float<T>) return std::nearbyint(x);
  else return x;
}

}  // namespace ndfuse::ops::scalar
