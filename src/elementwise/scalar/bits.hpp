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

/// Adds the bits in pairs, fours and bytes, and then the bytes. It keeps to the width of `T`, so
/// that a vector takes as many elements as it holds.
template <Integer T>
std::uint8_t bitwise_count(T x) {
  using Bits = std::make_unsigned_t<T>;
  constexpr Bits ones = std::numeric_limits<Bits>::max();
  auto bits =
      static_cast<Bits>(less(x, T{0}) ? Bits{0} - static_cast<Bits>(x) : static_cast<Bits>(x));
  bits -= (bits >> 1U) & (ones / 3);
  bits = (bits & (ones / 5)) + ((bits >> 2U) & (ones / 5));
  bits = (bits + (bits >> 4U)) & (ones / 17);
  for (unsigned shift = 8; shift < 8 * sizeof(T); shift *= 2) bits += bits >> shift;
  return static_cast<std::uint8_t>(bits);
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

/// The integer that has the width of a float.
template <Float T>
using FloatBits = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;

/// Multiplies by up to three powers of two, of which only the last can round.
template <Float T>
T scalb(T x, T exponent) {
  constexpr int fraction_bits = sizeof(T) == 8 ? 52 : 23;
  constexpr int highest = sizeof(T) == 8 ? 1023 : 127;
  constexpr int lowest = 1 - highest;
  // Any exponent past this one gives 0 or infinity, as this one does.
  constexpr T reach = 4096;
  auto left = static_cast<int>(isnan(exponent) ? T{0} : minimum(maximum(exponent, -reach), reach));
  for (int step = 0; step < 3; ++step) {
    // A step down stops short of the subnormals, unless the result will be 0 anyway.
    const int most_down = step < 2 ? lowest + fraction_bits + 1 : lowest;
    const int part = left > highest ? highest : left < lowest ? most_down : left;
    x *= std::bit_cast<T>(static_cast<FloatBits<T>>(part + highest) << fraction_bits);
    left -= part;
  }
  return isnan(exponent) ? exponent : x;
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
    using Bits = std::make_unsigned_t<FloatBits<T>>;
    const Bits step = (from < toward) == (from > 0) ? Bits{1} : ~Bits{0};
    const T moved = std::bit_cast<T>(std::bit_cast<Bits>(from) + step);
    const T next = from == 0 ? std::copysign(std::bit_cast<T>(Bits{1}), toward) : moved;
    return isnan(from) ? from : isnan(toward) || from == toward ? toward : next;
  }
}

}  // namespace ndfuse::ops::scalar
