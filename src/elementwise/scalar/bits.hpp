// The scalar bodies of the ops on the bits of integers, bools and floats.
#pragma once

#include "elementwise/scalar/compare.hpp"

namespace ndfuse::ops::scalar {

template <Integer T>
T bitwise_and(T a, T b) {
  return static_cast<T>(a & b);
}

template <Integer T>
T bitwise_or(T a, T b) {
  return static_cast<T>(a | b);
}

template <Integer T>
T bitwise_xor(T a, T b) {
  return static_cast<T>(a ^ b);
}

template <Integer T>
T bitwise_invert(T x) {
  return static_cast<T>(~x);
}

template <Integer T>
bool shifts_everything_out(T count) {
  return static_cast<std::make_unsigned_t<T>>(count) >= 8 * sizeof(T);
}

template <Integer T>
T bitwise_left_shift(T x, T count) {
  return shifts_everything_out(count) ? T{0} : static_cast<T>(static_cast<Wrapping<T>>(x) << count);
}

template <Integer T>
T bitwise_right_shift(T x, T count) {
  if (shifts_everything_out(count)) return static_cast<T>(less(x, T{0}) ? -1 : 0);
  return static_cast<T>(x >> count);
}

inline std::uint8_t logical_and(std::uint8_t a, std::uint8_t b) { return a & b; }
inline std::uint8_t logical_or(std::uint8_t a, std::uint8_t b) { return a | b; }
inline std::uint8_t logical_xor(std::uint8_t a, std::uint8_t b) { return a ^ b; }
inline std::uint8_t logical_not(std::uint8_t x) { return x ^ 1U; }

template <Float T>
T copysign(T a, T b) {
  return std::copysign(a, b);
}

template <class T>
T nextafter(T from, T toward) {
  if constexpr (Half<T>) {
    const auto a = static_cast<float>(from);
    const auto b = static_cast<float>(toward);
    if (isnan(a)) return from;
    if (isnan(b) || a == b) return toward;
    if (a == 0) from.bits = (toward.bits & 0x8000U) | 1U;
    else from.bits += (a < b) == (a > 0) ? 1 : -1;
    return from;
  } else {
    return std::nextafter(from, toward);
  }
}

}  // namespace ndfuse::ops::scalar
