// Keeps pending work bounded, so that nobody has to call `eval`. Recording and allocation call
// these to limit the nodes in an expression, and the memory that orphans hold. An orphan is stored
// storage that has no name, and that only pending nodes keep alive.
#pragma once

#include <vector>

#include "core/tuning.hpp"
#include "graph/locked_graph.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::graph {

/// Sets the weight of `node`, which is about to be added. If its expression would have more than
/// `tuning.expression_nodes`, gives the pending storage to evaluate first. Unless `insist`, that is
/// the storage beneath any inflated node, not the node itself. It also ends a long chain of
/// streamed reductions so. Throws if an input has been abandoned.
std::vector<Ref> weigh(LockedGraph& graph, Node& node, bool insist);

/// Whether the loop of `node` takes less time to run than to record.
bool is_short(const Node& node) noexcept;

/// Evaluates each operand of a short node unless the node could fuse with long work beneath it.
/// Otherwise one small pending array would make all that follows from it pending too. Call it
/// without the lock.
void settle_short_operands(const Node& node);

/// Whether this thread is evaluating only to free memory. It must then not wait for another
/// thread's pass. Any call can set off such an evaluation, and its caller may hold a lock that the
/// other thread's interrupt check needs.
bool is_freeing() noexcept;

/// Evaluates storage that no call has asked for, as when freeing memory. One that does not fit its
/// budget just stays pending.
void evaluate_if_possible(std::vector<Ref> unasked);

inline bool was_recorded_on_this_thread(const Node& node) noexcept {
  return node.recorder == &thread_state();
}

/// The *slack*: the memory that fusion may take beyond what unfused ops would, once `request` more
/// bytes are in use on `device`. It is at most `tuning.orphan_slack_bytes`. Near a limit of
/// `context` or its ancestors it shrinks, down to 0, so that there is always room left to compute
/// what is pending.
std::int64_t slack_bytes(ContextState& context, Device device, std::int64_t request = 0);

/// The work of `bound_orphans`, for one context.
void release_orphans(ContextState& context, Device device, std::int64_t request);

/// If orphans take more than the slack, and more than the named results that read them would,
/// computes those results, which frees the orphans. `request` is the bytes that the caller is about
/// to allocate. The ancestors of `context` are checked too, since a sibling context that has ended
/// will never check its own orphans.
inline void bound_orphans(ContextState& context, Device device, std::int64_t request = 0) {
  for (ContextState* at = &context; at != nullptr; at = at->parent.get()) {
    if (at->orphan_bytes.load(std::memory_order_relaxed) > 0) release_orphans(*at, device, request);
  }
}

/// Calls `bound_orphans` before `storage` is computed, if its bytes would leave little room under a
/// limit.
void leave_room_beside(const Storage& storage);

/// Evaluates each named pending array that is smaller than the orphans it keeps alive within
/// `context`, smallest first. Call it without the lock.
void free_memory(const ContextState& context);
/// Calls `free_memory` for the outermost context around this thread that has both orphans and a
/// limit on `device`. It is for work that `retry_at_limit` could not try twice.
void make_room(Device device);
/// Where to free memory after `error`: the context whose limit refused, if that contains this
/// thread's context, or else this thread's own. A refusal by the system counts as the root's.
const ContextState& limiting_context(const MemoryLimitError& error);

/// Calls `attempt(false)`. At a memory limit, frees what it can and calls `attempt(true)`. That
/// argument is `frugal`: the second attempt should ask for as little memory as it can.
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
