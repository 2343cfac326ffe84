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

/// Throws `E` with the parts as its message. Out of line, to keep callers' hot paths small.
template <class E, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw E(text(parts...));
}

/// `raw` in quotes, cut short, with control characters escaped: safe to show from any file.
std::string quote(std::string_view raw);

}  // namespace ndfuse
