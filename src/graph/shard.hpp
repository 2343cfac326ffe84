// The graph is kept in *shards*, each with a lock of its own, so that threads which share no array
// never meet. Storage that is in use by the graph lies in the shard of all that it is linked to.
// Only `LockedGraph` touches them.
#pragma once

#include <array>
#include <bit>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "graph/node.hpp"

namespace ndfuse::graph {

/// A pass that is running, outside the lock. The graph lists it so that other threads wait for it,
/// and neither compute its outputs again nor write to what it reads.
struct ActivePass {
  /// The pending storage that it computes.
  ListedVector<Ref> outputs;
  /// The stored storage that it reads.
  ListedVector<Ref> sources;
  // `LockedGraph::start` sets the rest.
  const Program* program = nullptr;
  std::uint64_t mark = 0;
  const ThreadState* thread = nullptr;
  ActivePass* next = nullptr;
};

struct alignas(2 * cache_line) Shard {
  /// Puts `source`, which pending nodes read, into the list that starts at `first_exposed`.
  void list_as_exposed(Storage& source) noexcept;
  void unlist_as_exposed(Storage& source) noexcept;
  /// Takes over all that `other` has. The caller holds both locks.
  void absorb(Shard& other) noexcept;
  int index() const noexcept;

  std::mutex mutex;
  // The ends of the list of pending storage, in which each comes after its inputs.
  Storage* oldest = nullptr;
  Storage* newest = nullptr;
  std::int64_t nodes = 0;
  /// The stored storage that was exposed when one of its present readers came.
  Storage* first_exposed = nullptr;
  ActivePass* active_passes = nullptr;
  /// The last values that were given out of each.
  std::uint64_t serial = 0;
  std::uint64_t mark = 0;
  /// Notified whenever a pass finishes or moves. It is never destroyed, and is made afresh in a
  /// forked child, where its waiters are gone.
  std::condition_variable* finishes = nullptr;
};

/// A set of shards, with a bit for each.
using Shards = std::uint32_t;
inline constexpr Shards all_shards = ~Shards{0};

[[gnu::visibility("hidden")]] extern constinit std::array<Shard, shard_count> shards;

inline int Shard::index() const noexcept { return static_cast<int>(this - shards.data()); }

template <class Visit>
void for_each_shard(Shards set, const Visit& visit) {
  for (; set != 0; set &= set - 1) visit(shards[std::countr_zero(set)]);
}

/// Brings `members` into one shard, and returns that shard locked. It is this thread's own unless
/// the graph is using one of them elsewhere.
Shard& lock_shard_of(std::span<const Storage* const> members) noexcept;

}  // namespace ndfuse::graph
