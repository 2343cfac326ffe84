// A small cache for what each pass would otherwise make anew. Each shard has a table of its own, in
// which an entry has two places. Entries are taken and put back by exchange, so there is no lock.
#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "core/thread_state.hpp"
#include "core/tuning.hpp"

namespace ndfuse {

/// `Entry` has a member `hash`.
template <class Entry>
class alignas(cache_line) ShardCache {
 public:
  /// Takes out an entry of this thread's shard that has `hash` and passes `matches`, if there is
  /// one.
  template <class Test>
  std::unique_ptr<Entry> take(std::size_t hash, const Test& matches) {
    for (std::size_t way = 0; way < 2; ++way) {
      std::atomic<Entry*>& place = place_of(hash ^ way);
      std::unique_ptr<Entry> found(place.exchange(nullptr));
      if (!found) continue;
      if (found->hash == hash && matches(*found)) return found;
      found.reset(place.exchange(found.release()));
    }
    return nullptr;
  }

  /// Puts `entry` in its first place. What was there moves to the second, whose entry is dropped.
  void put(std::unique_ptr<Entry> entry) noexcept {
    const std::size_t hash = entry->hash;
    entry.reset(place_of(hash).exchange(entry.release()));
    if (entry) entry.reset(place_of(hash ^ 1U).exchange(entry.release()));
  }

  void clear() noexcept {
    for (auto& table : tables_) {
      for (std::atomic<Entry*>& place : table) {
        if (place != nullptr) delete place.exchange(nullptr);
      }
    }
  }

 private:
  static constexpr std::size_t places = 128;

  std::atomic<Entry*>& place_of(std::size_t hash) noexcept {
    return tables_[thread_state().shard][hash % places];
  }

  std::array<std::array<std::atomic<Entry*>, places>, shard_count> tables_ = {};
};

}  // namespace ndfuse
