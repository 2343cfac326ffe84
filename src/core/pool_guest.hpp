// Lets the cache of idle FFT plans count as part of the pool, so that it too shrinks when memory is
// short.
#pragma once

#include <atomic>
#include <cstdint>

namespace ndfuse::pool {

/// A cache that is not made of blocks, but whose bytes count toward what the pool may keep.
struct Guest {
  std::atomic<std::int64_t> bytes = 0;
  /// Frees the cache's oldest entry. The cache sets this before `bytes` first grows.
  std::atomic<void (*)() noexcept> drop_oldest = nullptr;
};

inline constinit Guest guest;

}  // namespace ndfuse::pool
