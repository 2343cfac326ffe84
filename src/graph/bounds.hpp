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

void release_orphans(ContextState& context);

/// If pending nodes alone keep more of this context's storage alive than their results would take,
/// evaluates them.
inline void bound_orphans(ContextState& context) {
  if (context.orphan_bytes.load(std::memory_order_relaxed) > tuning.orphan_slack_bytes)
    release_orphans(context);
}

/// Evaluates what would free memory in this thread's context. Call it without the lock.
void free_memory();

/// Calls `attempt(false)`. At a memory limit, frees what it can and calls `attempt(true)`, which
/// should ask for as little as it can.
template <class Attempt>
auto retry_at_limit(const Attempt& attempt) {
  try {
    return attempt(false);
  } catch (const MemoryLimitError&) {
    free_memory();
  }
  return attempt(true);
}

}  // namespace ndfuse::graph
