// The scalar bodies of the ops on the bits of integers, bools and floats.
#pragma once

#include "elementwise/scalar/arithmetic.hpp"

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

/// Adds the bits in pairs, fours and bytes, and then the bytes by one product.
template <Integer T>
std::uint8_t bitwise_count(T x) {
  constexpr Wrapping<T> ones = ~Wrapping<T>{0};
  Wrapping<T> bits = magnitude(x);
  bits -= (bits >> 1U) & (ones / 3);
  bits = (bits & (ones / 5)) + ((bits >> 2U) & (ones / 5));
  bits = (bits + (bits >> 4U)) & (ones / 17);
  return static_cast<std::uint8_t>(bits * (ones / 255) >> (8 * (sizeof bits - 1)));
}

inline std::uint8_t logical_and(std::uint8_t a, std::uint8_t b) { return a & b; }
inline std::uint8_t logical_or(std::uint8_t a, std::uint8_t b) { return a | b; }
inline std::uint8_t logical_xor(std::uint8_t a, std::uint8_t b) { return a ^ b; }
inline std::uint8_t logical_not(std::uint8_t x) { return x ^ 1U; }

template <Float T>
T copysign(T a, T b) {
  return std::copysign(a, b);
}

using std::logb;

template <Float T>
T scalb(T x, T exponent) {
  // Any exponent past this one gives 0 or infinity, as this one does.
  constexpr T reach = 4096;
  if (isnan(exponent)) return exponent;
  return std::scalbn(x, static_cast<int>(minimum(maximum(exponent, -reach), reach)));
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
