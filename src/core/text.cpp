#include "core/text.hpp"

#include <array>

namespace ndfuse {
namespace {

// Plain bytes, since errors can be thrown after a thread's destructors have run.
constinit thread_local std::array<char, 512> noted_error = {};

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
