// The scalar bodies of tests, comparisons and selection. Complex numbers order by real part, then
// imaginary, as in NumPy.
#pragma once

#include "elementwise/scalar/types.hpp"

namespace ndfuse::ops::scalar {

template <class T>
bool isnan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

template <class T>
bool isinf(T x) {
  if constexpr (Complex<T>) return isinf(x.real()) || isinf(x.imag());
  else if constexpr (Float<T>) return std::fabs(x) == infinity<T>;
  else return false;
}

template <class T>
bool isfinite(T x) {
  if constexpr (Complex<T>) return isfinite(x.real()) && isfinite(x.imag());
  else if constexpr (Float<T>) return std::fabs(x) < infinity<T>;
  else return true;
}

template <Float T>
bool signbit(T x) {
  return std::copysign(T{1}, x) < 0;
}

template <class T>
bool equal(T a, T b) {
  return a == b;
}

template <class T>
bool not_equal(T a, T b) {
  return a != b;
}

template <class T>
bool less(T a, T b) {
  if constexpr (Complex<T>) {
    return !isnan(a) && !isnan(b) &&
           (a.real() == b.real() ? a.imag() < b.imag() : a.real() < b.real());
  } else {
    return a < b;
  }
}

template <class T>
bool less_equal(T a, T b) {
  if constexpr (Complex<T>) return less(a, b) || a == b;
  else return a <= b;
}

template <class T>
bool greater(T a, T b) {
  return less(b, a);
}

template <class T>
bool greater_equal(T a, T b) {
  return less_equal(b, a);
}

/// A NaN in either operand gives NaN. Of +0 and -0 it gives whichever is `b`, and SIMD bodies must
/// too.
template <class T>
T maximum(T a, T b) {
  const T larger = greater(a, b) ? a : b;
  return isnan(a) ? a : larger;
}

template <class T>
T minimum(T a, T b) {
  const T smaller = less(a, b) ? a : b;
  return isnan(a) ? a : smaller;
}

template <class T>
T fmax(T a, T b) {
  const T larger = less(a, b) ? b : a;
  return isnan(a) && !isnan(b) ? b : larger;
}

template <class T>
T fmin(T a, T b) {
  const T smaller = greater(a, b) ? b : a;
  return isnan(a) && !isnan(b) ? b : smaller;
}

template <Float T>
T heaviside(T x, T at_zero) {
  const T step = x < 0 ? T{0} : T{1};
  const T defined = x == 0 ? at_zero : step;
  return isnan(x) ? x : defined;
}

template <class T>
T where(std::uint8_t condition, T a, T b) {
  return condition != 0 ? a : b;
}

}  // namespace ndfuse::ops::scalar
