// The 8-bit floats of safetensors, which its reader widens to float32.
#pragma once

#include "functions/io/input.hpp"

namespace ndfuse::io {

/// One of safetensors' 8-bit floats. No dtype is so narrow, and float32 holds each value exactly.
struct Float8 {
  /// Which bit patterns are infinities or NaN.
  enum class Specials : std::uint8_t {
    /// Those with the greatest exponent, as in IEEE 754.
    ieee,
    /// NaN has all the bits of the exponent and the fraction set.
    nan_at_top,
    /// NaN takes the place of -0.
    nan_at_minus_zero,
  };

  /// The format with this name in safetensors, such as "F8_E4M3". Null for any other name.
  static const Float8* named(std::string_view type) noexcept;

  float value_of(unsigned bits) const noexcept;
  /// Reads an array of these floats, as float32 on the host.
  Array read_widened(Input& input, const Shape& shape) const;

  std::string_view name;
  unsigned fraction_bits;
  int bias;
  Specials specials;
};

}  // namespace ndfuse::io
