// The count of the bytes that a context has in use on one device. It is exact, and so are its limit
// and its peak, though most charges touch only memory that belongs to their own thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <span>

#include "core/thread_state.hpp"

namespace ndfuse {

inline constexpr std::int64_t no_limit = std::numeric_limits<std::int64_t>::max();

/// Bytes that a thread frees stay charged, as *credit* of its shard, which pays for its next
/// allocations. All credit is collected before a charge is refused or a new peak is noted.
class Account {
 public:
  struct alignas(cache_line) Credit {
    std::atomic<std::int64_t> bytes = 0;
  };

  Account() = default;
  /// With one `Credit` for each shard. An account that has none keeps no credit.
  explicit Account(std::span<Credit> credits) noexcept : credits_(credits) {}

  std::int64_t used() const noexcept;
  /// What the limit leaves, which may be less than nothing.
  std::int64_t room() const noexcept {
    const std::int64_t most = limit;
    return most == no_limit ? no_limit : most - used();
  }
  std::int64_t peak() const noexcept { return peak_; }
  void reset_peak() noexcept;

  /// Returns false, with nothing added, if that would pass the limit.
  bool add(std::int64_t bytes) noexcept {
    if (!credits_.empty() && charged_ <= limit) {
      std::atomic<std::int64_t>& own = credits_[thread_state().shard].bytes;
      std::int64_t credit = own.load(std::memory_order_relaxed);
      if (credit >= bytes && own.compare_exchange_strong(credit, credit - bytes)) return true;
    }
    return add_to_charged(bytes);
  }
  /// Call it after `add`, once the memory has been allocated.
  void note_peak() noexcept {
    if (charged_ > peak_) raise_peak();
  }
  void subtract(std::int64_t bytes) noexcept {
    if (credits_.empty()) charged_ -= bytes;
    else credits_[thread_state().shard].bytes += bytes;
  }

  std::atomic<std::int64_t> limit = no_limit;

 private:
  bool add_to_charged(std::int64_t bytes) noexcept;
  void raise_peak() noexcept;
  void collect(Credit& credit) noexcept;
  void collect_all() noexcept;

  /// The bytes in use, and all the credit.
  std::atomic<std::int64_t> charged_ = 0;
  std::atomic<std::int64_t> peak_ = 0;
  std::span<Credit> credits_;
};

}  // namespace ndfuse
