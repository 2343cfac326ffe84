// The cache of compiled kernels on disk, which the kernel cache tries before it compiles.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ndfuse::devices::cuda {

/// A folder of compiled kernels, shared between processes. It only saves time: an entry that is
/// missing or damaged, or a folder that cannot be written, is no error.
class DiskCache {
 public:
  /// `capacity` is in bytes. With no folder or no capacity, the cache keeps nothing.
  DiskCache(std::filesystem::path folder, std::int64_t capacity)
      : folder_(capacity > 0 ? std::move(folder) : ""), capacity_(capacity) {}
  /// The cache that the variables NDFUSE_KERNEL_CACHE and NDFUSE_KERNEL_CACHE_SIZE describe.
  static DiskCache configured();

  std::optional<std::string> find(std::string_view key) const;
  /// Adds an entry, and drops those used longest ago to stay within the capacity.
  void store(std::string_view key, std::string_view contents) const;

 private:
  std::filesystem::path path_of(std::string_view key) const;
  void evict() const;

  std::filesystem::path folder_;
  std::int64_t capacity_;
};

}  // namespace ndfuse::devices::cuda
