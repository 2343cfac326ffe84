#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "ndfuse/export.hpp"

namespace ndfuse {

/// A number of bytes, or nothing for no limit.
using MemoryLimit = std::optional<std::int64_t>;

/// Reads a size such as "4096", "512M" or "1.5GiB", or "none", in any letter case. K, M, G and T,
/// alone or with "iB", are powers of 1024; with "B" they are powers of 1000.
NDFUSE_API MemoryLimit parse_limit(std::string_view size);

/// What a limit can be set to: bytes, text for `parse_limit`, or `none`.
class LimitLike {
 public:
  LimitLike(std::nullopt_t /*none*/) noexcept {}
  LimitLike(MemoryLimit bytes) noexcept : bytes_(bytes) {}
  template <std::signed_integral T>
  LimitLike(T bytes) noexcept : bytes_(bytes) {}
  template <std::unsigned_integral T>
  LimitLike(T bytes) noexcept {
    if (std::in_range<std::int64_t>(bytes)) bytes_ = static_cast<std::int64_t>(bytes);
  }
  template <std::convertible_to<std::string_view> Text>
  LimitLike(const Text& size) : bytes_(parse_limit(size)) {}

  MemoryLimit bytes() const noexcept { return bytes_; }

 private:
  MemoryLimit bytes_;
};

/// The devices that share a budget: the CPU, or all the GPUs.
enum class MemoryGroup : std::uint8_t { host, cuda };

/// Reads "host" or "cuda".
NDFUSE_API MemoryGroup parse_memory_group(std::string_view name);

}  // namespace ndfuse
