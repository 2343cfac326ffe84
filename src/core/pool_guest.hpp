#pragma once

#include <atomic>
#include <cstdint>

namespace ndfuse::pool {

/// A cache that is not made of blocks, but shares the pool's allowance and is dropped with it: that
/// of the FFT plans which are not in use.
struct Guest {
  std::atomic<std::int64_t> bytes = 0;
  /// It is set before `bytes` first grows.
  std::atomic<void (*)() noexcept> drop_oldest = nullptr;
};

inline constinit Guest guest;

}  // namespace ndfuse::pool
