// The types in which memory limits are given.

#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "ndfuse/export.hpp"

namespace ndfuse {

/// A memory limit in bytes, or `none` for no limit.
using MemoryLimit = std::optional<std::int64_t>;

/// Parses a size such as "4096", "512M" or "1.5GiB", or "none", in any letter case. K, M, G and T,
/// alone or with "iB", are powers of 1024; with "B" they are powers of 1000. Any other text throws
/// `ArgumentError`.
NDFUSE_API MemoryLimit parse_limit(std::string_view size);

/// A parameter that accepts a memory limit as bytes, as text such as "512M", or as `none`.
class LimitLike {
 public:
  /// Means no limit.
  LimitLike(std::nullopt_t /*none*/) noexcept {}
  /// Takes a limit as a context's getters return it.
  LimitLike(MemoryLimit bytes) noexcept : bytes_(bytes) {}
  /// Takes a number of bytes.
  template <std::signed_integral T>
  LimitLike(T bytes) noexcept : bytes_(bytes) {}
  /// Takes a number of bytes. One too large for int64, such as `SIZE_MAX`, means no limit.
  template <std::unsigned_integral T>
  LimitLike(T bytes) noexcept {
    if (std::in_range<std::int64_t>(bytes)) bytes_ = static_cast<std::int64_t>(bytes);
  }
  /// Parses `size` with `parse_limit`, which throws `ArgumentError` for invalid text.
  template <std::convertible_to<std::string_view> Text>
  LimitLike(const Text& size) : bytes_(parse_limit(size)) {}

  /// Returns the limit in bytes, or `none` for no limit.
  MemoryLimit bytes() const noexcept { return bytes_; }

 private:
  MemoryLimit bytes_;
};

/// A set of devices that share one memory limit: `host` is the CPU, and `cuda` is all the GPUs.
enum class MemoryGroup : std::uint8_t { host, cuda };

/// Returns the group named "host" or "cuda". Any other name throws `ArgumentError`.
NDFUSE_API MemoryGroup parse_memory_group(std::string_view name);

}  // namespace ndfuse
