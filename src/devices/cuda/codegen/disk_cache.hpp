#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ndfuse::devices::cuda {

/// Compiled kernels, shared between processes. It only saves time: an entry that is missing or
/// damaged, or a folder that cannot be written, is no error.
class DiskCache {
 public:
  /// With no folder or no capacity, it keeps nothing.
  DiskCache(std::filesystem::path folder, std::int64_t capacity)
      : folder_(capacity > 0 ? std::move(folder) : ""), capacity_(capacity) {}
  /// The one that NDFUSE_KERNEL_CACHE and NDFUSE_KERNEL_CACHE_SIZE describe.
  static DiskCache configured();

  std::optional<std::string> find(std::string_view key) const;
  /// Drops the entries used longest ago to make room.
  void store(std::string_view key, std::string_view contents) const;

 private:
  std::filesystem::path path_of(std::string_view key) const;
  void evict() const;

  std::filesystem::path folder_;
  std::int64_t capacity_;
};

}  // namespace ndfuse::devices::cuda
