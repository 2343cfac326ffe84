// What each thread keeps for itself on the path of every call, and a quick way to find it. A
// `thread_local` in a shared library costs a call into the loader at each use, and the kind that
// does not can make the library fail to load.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "core/tuning.hpp"

namespace ndfuse {

namespace detail {
struct ContextState;
}

/// What all callers would otherwise share, such as the graph's lock, is split into so many
/// *shards*. Threads get theirs in turn.
inline constexpr int shard_count = 32;

struct ThreadState {
  /// Freed blocks, in a list for each class of size: see block_lists.hpp.
  struct FreeBlocks {
    /// How many more bytes the lists may hold. It stays 0 once the thread is ending.
    std::int64_t room = 0;
    std::array<void*, 41> first = {};
  };

  /// The context that the thread has selected, or null for the root.
  detail::ContextState* context = nullptr;
  int shard = 0;
  /// How many more arrays it may make before it next asks whether the interrupt check is due.
  int arrays_until_check = 0;
  /// How many of the graph's active passes are its own.
  int active_passes = 0;

  // What its open `graph::CompoundOp`s have put off.
  int compound_depth = 0;
  /// An op was recorded with fusion off.
  bool compound_must_finish = false;
  /// An op read exposed storage outside a deferred scope.
  bool compound_reads_exposed = false;

  /// Whether it treats every array as a constant: see `autodiff::Untraced`.
  bool is_untraced = false;
  bool is_ending = false;
  /// How many `graph::FreeLater`s are alive on it, and the storage that they have queued.
  int free_later_depth = 0;
  void* first_dead = nullptr;
  FreeBlocks free_blocks = {};
};

namespace detail {

/// A thread's state lies in the seat that its address hashes to, unless that was taken.
struct alignas(cache_line) Seat {
  std::atomic<const void*> thread = nullptr;
  ThreadState state;
};

[[gnu::visibility("hidden")]] extern constinit std::array<Seat, 256> seats;

inline Seat& seat_of(const void* thread) noexcept {
  return seats[(reinterpret_cast<std::uintptr_t>(thread) * 0x9e3779b97f4a7c15) >> 56U];
}

[[gnu::cold]] ThreadState& find_thread_state() noexcept;

}  // namespace detail

/// Its address stays the same until the thread ends, and so also tells threads apart.
inline ThreadState& thread_state() noexcept {
  const void* const self = __builtin_thread_pointer();
  detail::Seat& seat = detail::seat_of(self);
  return seat.thread.load(std::memory_order_relaxed) == self ? seat.state
                                                             : detail::find_thread_state();
}

}  // namespace ndfuse
