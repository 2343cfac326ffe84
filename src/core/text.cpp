#include "core/text.hpp"

namespace ndfuse {

std::string quote(std::string_view raw) {
  constexpr std::size_t longest = 60;
  constexpr std::string_view hex_digits = "0123456789abcdef";
  std::string out = "\"";
  for (const char c : raw.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x20 && byte < 0x7f) {
      out += c;
    } else {
      out += text("\\x", hex_digits[byte / 16U], hex_digits[byte % 16U]);
    }
  }
  return out + (raw.size() > longest ? "...\"" : "\"");
}

}  // namespace ndfuse
