// Storage changes its shard only under the locks of both. One that the graph is not using moves
// alone. Otherwise the smaller shard moves whole into the larger.
#include "graph/shard.hpp"

#include <algorithm>

#include "core/fork.hpp"

namespace ndfuse::graph {

constinit std::array<Shard, shard_count> shards = {};

namespace {

static_assert(8 * sizeof(Shards) == shard_count);

/// Runs in a forked child, where the passes of the parent's other threads will never finish. Their
/// outputs are still pending.
void forget_active_passes() {
  for (Shard& shard : shards) {
    for (ActivePass** link = &shard.active_passes; *link != nullptr;) {
      if ((*link)->thread == &thread_state()) {
        link = &(*link)->next;
        continue;
      }
      for (const Ref& output : (*link)->outputs) {
        if (output->node) output->node->overwrites_input = false;
      }
      *link = (*link)->next;
    }
    shard.finishes = nullptr;
  }
}

[[maybe_unused]] const bool fork_safe = std::ranges::all_of(shards, [](Shard& shard) {
  return hold_across_fork(shard.mutex, shard.index() == 0 ? forget_active_passes : nullptr);
});

bool is_in_use(const Storage* storage) noexcept { return storage->pending || storage->readers > 0; }

Shards shards_of(std::span<const Storage* const> members) noexcept {
  Shards set = 0;
  for (const Storage* member : members) set |= Shards{1} << member->shard;
  return set;
}

[[gnu::noinline]] Shard& gather(std::span<const Storage* const> members) noexcept {
  const auto unlock = [](Shard& shard) { shard.mutex.unlock(); };
  Shard& own = shards[thread_state().shard];
  Shards locked = 0;
  // Members may move until their locks are held, but the set only grows.
  for (Shards wanted = Shards{1} << own.index(); (wanted |= shards_of(members)) != locked;) {
    for_each_shard(locked, unlock);
    for_each_shard(locked = wanted, [](Shard& shard) { shard.mutex.lock(); });
  }
  Shard* largest = nullptr;
  for (const Storage* member : members) {
    Shard& shard = shards[member->shard];
    if (is_in_use(member) && (largest == nullptr || shard.nodes > largest->nodes)) largest = &shard;
  }
  Shard& home = largest != nullptr ? *largest : own;
  for (const Storage* member : members) {
    if (member->shard != home.index() && is_in_use(member)) home.absorb(shards[member->shard]);
    member->shard = home.index();
  }
  for_each_shard(locked & ~(Shards{1} << home.index()), unlock);
  return home;
}

}  // namespace

void Shard::list_as_exposed(Storage& source) noexcept {
  if (std::exchange(source.is_listed_as_exposed, true)) return;
  source.previous_exposed = nullptr;
  source.next_exposed = std::exchange(first_exposed, &source);
  if (source.next_exposed != nullptr) source.next_exposed->previous_exposed = &source;
}

void Shard::unlist_as_exposed(Storage& source) noexcept {
  source.is_listed_as_exposed = false;
  Storage* const previous = source.previous_exposed;
  (previous != nullptr ? previous->next_exposed : first_exposed) = source.next_exposed;
  if (source.next_exposed != nullptr) source.next_exposed->previous_exposed = previous;
}

void Shard::absorb(Shard& other) noexcept {
  for (const Storage* moved = other.oldest; moved != nullptr; moved = moved->node->newer) {
    moved->shard = index();
    for (const Input& input : moved->node->inputs()) {
      if (input.storage) input.storage->shard = index();
    }
  }
  if (other.oldest != nullptr) {
    other.oldest->node->older = newest;
    (newest != nullptr ? newest->node->newer : oldest) = std::exchange(other.oldest, nullptr);
    newest = std::exchange(other.newest, nullptr);
  }
  nodes += std::exchange(other.nodes, 0);
  while (Storage* const source = other.first_exposed) {
    other.unlist_as_exposed(*source);
    list_as_exposed(*source);
  }
  while (ActivePass* const active = other.active_passes) {
    for (const Ref& source : active->sources) source->shard = index();
    other.active_passes = std::exchange(active->next, std::exchange(active_passes, active));
  }
  serial = std::max(serial, other.serial);
  mark = std::max(mark, other.mark);
  if (other.finishes != nullptr) other.finishes->notify_all();
}

Shard& lock_shard_of(std::span<const Storage* const> members) noexcept {
  const auto used = std::ranges::find_if(members, is_in_use);
  const int index = used != members.end() ? (*used)->shard.load() : thread_state().shard;
  shards[index].mutex.lock();
  if (std::ranges::all_of(members, [&](const Storage* each) { return each->shard == index; }))
    return shards[index];
  shards[index].mutex.unlock();
  return gather(members);
}

}  // namespace ndfuse::graph
