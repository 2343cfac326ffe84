#pragma once

#include <vector>

#include "core/tuning.hpp"
#include "graph/registry.hpp"
#include "ndfuse/error.hpp"

// What keeps pending work bounded, so that nobody has to call `eval`.
namespace ndfuse::graph {

/// Sets the weight of `node`, which is about to be added. If its expression would be too large,
/// gives the pending storage to evaluate first. Until `insist`, that leaves out inflated nodes.
std::vector<Ref> weigh(Registry& registry, Node& node, bool insist);

/// Whether this thread is evaluating only to free memory. It then waits for no other: any call can
/// set that off, even one whose caller holds a lock that the other's interrupt check needs.
bool is_freeing() noexcept;

bool was_recorded_on_this_thread(const Node& node) noexcept;

void release_orphans(ContextState& context);

/// If pending nodes alone keep more storage alive than their results would take, evaluates them.
/// Ancestors count too, since a sibling that has ended will never look for itself.
inline void bound_orphans(ContextState& context) {
  for (ContextState* at = &context; at != nullptr; at = at->parent.get()) {
    if (at->orphan_bytes.load(std::memory_order_relaxed) > tuning.orphan_slack_bytes)
      release_orphans(*at);
  }
}

/// Evaluates what would free memory within `context`. Call it without the lock.
void free_memory(const ContextState& context);
/// The same under each limit around this thread, ahead of work that cannot be tried twice.
void make_room(Device device);
/// The context that refused, if it is around this thread's, or else this thread's own. The system's
/// refusals count as the root's.
const ContextState& limiting_context(const MemoryLimitError& error);

/// Calls `attempt(false)`. At a memory limit, frees what it can and calls `attempt(true)`, which
/// should ask for as little as it can.
template <class Attempt>
auto retry_at_limit(const Attempt& attempt) {
  try {
    return attempt(false);
  } catch (const MemoryLimitError& error) {
    free_memory(limiting_context(error));
  }
  return attempt(true);
}

}  // namespace ndfuse::graph
