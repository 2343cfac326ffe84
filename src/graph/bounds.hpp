#pragma once

#include <vector>

#include "core/tuning.hpp"
#include "graph/locked_graph.hpp"
#include "ndfuse/error.hpp"

// What keeps pending work bounded, so that nobody has to call `eval`.
namespace ndfuse::graph {

/// Sets the weight of `node`, which is about to be added. If its expression would be too large,
/// gives the pending storage to evaluate first. Until `insist`, that leaves out inflated nodes.
/// Throws if an input has been abandoned.
std::vector<Ref> weigh(LockedGraph& graph, Node& node, bool insist);

/// Whether this thread is evaluating only to free memory. It then waits for no other: any call can
/// set that off, even one whose caller holds a lock that the other's interrupt check needs.
bool is_freeing() noexcept;

bool was_recorded_on_this_thread(const Node& node) noexcept;

/// The memory that fusion may take beyond what unfused ops would, once `request` more bytes are in
/// use on `device`. Near a limit of `context` or its ancestors it shrinks, down to 0, so that there
/// is always room left to compute what is pending.
std::int64_t slack_bytes(ContextState& context, Device device, std::int64_t request = 0);

void release_orphans(ContextState& context, Device device, std::int64_t request);

/// An orphan is storage that only pending nodes keep alive. If orphans take more than the slack,
/// and more than the results that read them would, this computes those results. `request` is what
/// the caller is about to allocate. Ancestors count too, since a sibling that has ended will never
/// look for itself.
inline void bound_orphans(ContextState& context, Device device, std::int64_t request = 0) {
  for (ContextState* at = &context; at != nullptr; at = at->parent.get()) {
    if (at->orphan_bytes.load(std::memory_order_relaxed) > 0) release_orphans(*at, device, request);
  }
}

/// The same before `storage` is computed, if that would leave little room under a limit.
void leave_room_beside(const Storage& storage);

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
