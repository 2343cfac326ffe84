// The C++ types of float16 and bfloat16 elements.

#pragma once

#include <bit>
#include <cstdint>

namespace ndfuse {

/// An IEEE binary16 (half precision) number. It has no arithmetic; convert it to `float` for that.
struct Float16 {
  /// The bit pattern: 1 sign bit, 5 exponent bits and 10 fraction bits.
  std::uint16_t bits;

  Float16() = default;

  /// Rounds `value` to the nearest binary16, with ties to even. Overflow gives an infinity.
  explicit constexpr Float16(float value) noexcept : bits(0) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = word & 0x7fff'ffffU;
    std::uint32_t rounded = 0;
    if (magnitude >= 0x4780'0000U) {
      rounded = magnitude > 0x7f80'0000U ? 0x7e00U : 0x7c00U;
    } else if (magnitude < 0x3880'0000U) {
      // Floats in [0.5, 1) are spaced like binary16's subnormals, so this sum does the rounding.
      rounded = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7ffU;
    } else {
      rounded = (magnitude - 0x3800'0000U + 0xfffU + ((magnitude >> 13U) & 1U)) >> 13U;
    }
    bits = static_cast<std::uint16_t>(((word >> 16U) & 0x8000U) | rounded);
  }

  /// Returns the value as a `float`, which is exact.
  explicit constexpr operator float() const noexcept {
    const std::uint32_t magnitude = bits & 0x7fffU;
    std::uint32_t word = (magnitude << 13U) + (magnitude >= 0x7c00U ? 0x7000'0000U : 0x3800'0000U);
    if (magnitude < 0x400U) {
      word = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    }
    return std::bit_cast<float>(word | ((bits & 0x8000U) << 16U));
  }
};

/// A bfloat16 number: the upper half of a `float`. It has no arithmetic; convert it for that.
struct BFloat16 {
  /// The bit pattern: 1 sign bit, 8 exponent bits and 7 fraction bits.
  std::uint16_t bits;

  BFloat16() = default;

  /// Rounds `value` to the nearest bfloat16, with ties to even.
  explicit constexpr BFloat16(float value) noexcept : bits(0) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const bool is_nan = (word & 0x7fff'ffffU) > 0x7f80'0000U;
    const std::uint32_t rounded =
        is_nan ? word | 0x40'0000U : word + 0x7fffU + ((word >> 16U) & 1U);
    bits = static_cast<std::uint16_t>(rounded >> 16U);
  }

  /// Returns the value as a `float`, which is exact.
  explicit constexpr operator float() const noexcept {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16U);
  }
};

}  // namespace ndfuse
