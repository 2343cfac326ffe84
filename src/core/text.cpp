// Keeps each thread's last error, and escapes untrusted text for messages.
#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace ndfuse {
namespace {

// An array and no `std::string`, since errors can be thrown after a thread's destructors have run.
constinit thread_local std::array<char, 512> noted_error = {};

/// The bytes of the UTF-8 character that `raw` starts with. It is 0 if the encoding is invalid, or
/// if the character is a control or is invisible.
std::size_t visible_length(std::string_view raw) noexcept {
  const auto lead = static_cast<unsigned char>(raw[0]);
  const std::size_t length = std::countl_one(lead);
  if (length == 0) return lead >= 0x20 && lead < 0x7f ? 1 : 0;
  if (length == 1 || length > std::min<std::size_t>(4, raw.size())) return 0;
  char32_t point = lead & (0x7fU >> length);
  for (const unsigned char byte : raw.substr(1, length - 1)) {
    if (std::countl_one(byte) != 1) return 0;
    point = (point << 6U) | (byte & 0x3fU);
  }
  // The least code point that is accepted in 2, 3 and 4 bytes, which rules out overlong encodings.
  // The first also leaves out the controls and the no-break space.
  constexpr std::array<char32_t, 3> least = {0xa1, 0x800, 0x10000};
  const bool is_hidden = (point >= 0x2000 && point < 0x2010) || point == 0xfeff ||
                         (point >= 0x2028 && point < 0x2030) || (point >= 0x205f && point < 0x2070);
  const bool is_character = point <= 0x10ffff && (point < 0xd800 || point >= 0xe000);
  return point >= least[length - 2] && is_character && !is_hidden ? length : 0;
}

}  // namespace

std::string_view last_error() noexcept { return noted_error.data(); }

void note_error(std::string_view message) noexcept {
  noted_error[message.copy(noted_error.data(), noted_error.size() - 1)] = '\0';
}

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string quote(std::string_view raw, std::size_t longest) {
  constexpr std::string_view hex_digits = "0123456789abcdef";
  std::string out = "\"";
  std::size_t at = 0;
  while (at < std::min(raw.size(), longest)) {
    if (const std::size_t length = visible_length(raw.substr(at))) {
      out += raw.substr(at, length);
      at += length;
    } else {
      const auto byte = static_cast<unsigned char>(raw[at++]);
      out += text("\\x", hex_digits[byte / 16U], hex_digits[byte % 16U]);
    }
  }
  return out + (at < raw.size() ? "...\"" : "\"");
}

}  // namespace ndfuse
