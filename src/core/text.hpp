// Builds messages from their parts, and throws errors: `fail<ShapeError>(op, ": shape ", shape)`.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "ndfuse/device.hpp"
#include "ndfuse/dims.hpp"
#include "ndfuse/dtype.hpp"
#include "ndfuse/scalar.hpp"

namespace ndfuse {

template <class T>
void append_text(std::string& out, const T& part) {
  if constexpr (std::convertible_to<T, std::string_view> || std::same_as<T, char>) {
    out += part;
  } else if constexpr (std::integral<T>) {
    out += std::to_string(part);
  } else {
    out += ndfuse::to_string(part);
  }
}

/// Joins strings, numbers, shapes, dtypes and devices.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string out;
  (append_text(out, parts), ...);
  return out;
}

/// The start of the message of the last error that this thread threw, for the log.
std::string_view last_error() noexcept;
void note_error(std::string_view message) noexcept;

/// Throws `error`, and notes its message for `last_error`. Every error is thrown through here.
template <class E>
[[noreturn]] void raise(E error) {
  note_error(error.what());
  throw std::move(error);
}

/// Throws `E` with the parts as its message. Out of line, to keep callers' hot paths small.
template <class E, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  raise(E(text(parts...)));
}

/// `raw` in quotes, cut short, with control characters escaped: safe to show from any file.
std::string quote(std::string_view raw, std::size_t longest = 60);

/// Changes only ASCII letters, whatever the locale.
std::string lower_case(std::string_view word);

/// Without the blanks at its ends.
inline std::string_view trimmed(std::string_view source) noexcept {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!source.empty() && is_blank(source.front())) source.remove_prefix(1);
  while (!source.empty() && is_blank(source.back())) source.remove_suffix(1);
  return source;
}

}  // namespace ndfuse
