// The scalar body of a cast between any two dtypes. Every value has a defined result, even where
// C++'s own conversion has none.
#pragma once

#include "elementwise/scalar/compare.hpp"

namespace ndfuse::ops::scalar {

/// `x` as a float, on its way to a half float. It is *rounded to odd*: cut toward zero, with its
/// last bit set if anything was lost. The second rounding then gives what one rounding of `x`
/// would.
template <class T>
float narrow_for_half(T x) {
  if constexpr (std::same_as<T, double>) {
    const auto nearest = static_cast<float>(x);
    if (nearest == x || !isfinite(nearest)) return nearest;
    const std::uint32_t toward_zero =
        std::bit_cast<std::uint32_t>(nearest) - (std::fabs(nearest) > std::fabs(x) ? 1 : 0);
    return std::bit_cast<float>(toward_zero | 1U);
  } else if constexpr (Integer<T> && sizeof(T) == 8) {
    // Replacing the low 12 bits by one sticky bit makes the conversion to double exact.
    const bool wide = std::fabs(static_cast<double>(x)) >= 0x1p53;
    return narrow_for_half(static_cast<double>(wide && x % 4096 != 0 ? (x & ~T{4095}) | 2048 : x));
  } else if constexpr (Integer<T> && sizeof(T) == 4) {
    return narrow_for_half(static_cast<double>(x));
  } else {
    return static_cast<float>(x);
  }
}

template <class From>
bool is_nonzero(From x) {
  if constexpr (Half<From>) return (x.bits & 0x7fffU) != 0;
  else return x != From{0};
}

/// Integers wrap. Floats saturate into integers, with NaN giving 0.
template <class To, class From>
To cast(From x) {
  if constexpr (std::same_as<To, From>) {
    return x;
  } else if constexpr (Half<From>) {
    return cast<To>(static_cast<float>(x));
  } else if constexpr (Complex<From> && Complex<To>) {
    return To(x);
  } else if constexpr (Complex<From>) {
    return cast<To>(x.real());
  } else if constexpr (Complex<To>) {
    return {cast<typename To::value_type>(x), 0};
  } else if constexpr (Half<To>) {
    return To(narrow_for_half(x));
  } else if constexpr (Float<From> && Integer<To>) {
    constexpr To highest = std::numeric_limits<To>::max();
    constexpr auto lowest = static_cast<From>(std::numeric_limits<To>::min());
    constexpr From past_highest = 2 * static_cast<From>((highest >> 1U) + 1);
    const From bounded_below = x < lowest ? lowest : x;
    const auto converted = static_cast<To>(x < past_highest ? bounded_below : From{0});
    return x >= past_highest ? highest : converted;
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace ndfuse::ops::scalar
