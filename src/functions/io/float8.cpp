// Decodes 8-bit floats through a table of all 256 values.
#include "functions/io/float8.hpp"

#include <cmath>
#include <limits>

#include "functions/array/common.hpp"

namespace ndfuse::io {

const Float8* Float8::named(std::string_view type) noexcept {
  static constexpr std::array<Float8, 5> all = {{
      {"F8_E4M3", 3, 7, Specials::nan_at_top},
      {"F8_E5M2", 2, 15, Specials::ieee},
      {"F8_E4M3FNUZ", 3, 8, Specials::nan_at_minus_zero},
      {"F8_E5M2FNUZ", 2, 16, Specials::nan_at_minus_zero},
      {"F8_E8M0", 0, 127, Specials::nan_at_top},
  }};
  const auto* const found = std::ranges::find(all, type, &Float8::name);
  return found != all.end() ? found : nullptr;
}

float Float8::value_of(unsigned bits) const noexcept {
  using Limits = std::numeric_limits<float>;
  // With no fraction it is a bare exponent, which has no sign and no zero.
  if (fraction_bits == 0)
    return bits == 0xff ? Limits::quiet_NaN() : std::ldexp(1.0F, static_cast<int>(bits) - bias);
  const float sign = bits < 0x80 ? 1 : -1;
  const unsigned unit = 1U << fraction_bits;
  const unsigned fraction = bits % unit;
  const unsigned exponent = bits % 0x80 / unit;
  if (specials == Specials::ieee && exponent == 0x7f / unit)
    return fraction == 0 ? sign * Limits::infinity() : Limits::quiet_NaN();
  if ((specials == Specials::nan_at_top && bits % 0x80 == 0x7f) ||
      (specials == Specials::nan_at_minus_zero && bits == 0x80))
    return Limits::quiet_NaN();
  return sign * std::ldexp(static_cast<float>(exponent == 0 ? fraction : unit + fraction),
                           static_cast<int>(std::max(exponent, 1U) - fraction_bits) - bias);
}

Array Float8::read_widened(Input& input, const Shape& shape) const {
  constexpr std::int64_t step = std::int64_t{1} << 16U;
  std::array<float, 256> values = {};
  for (unsigned bits = 0; bits < values.size(); ++bits) values[bits] = value_of(bits);
  Array x = empty(shape, {float32, Device{}});
  auto* out = reinterpret_cast<float*>(evaluated_data(x));
  for (std::int64_t left = x.size(); left > 0; left -= step) {
    for (const unsigned char bits : input.read_text(std::min(left, step), "the data"))
      *out++ = values[bits];
  }
  return x;
}

}  // namespace ndfuse::io
