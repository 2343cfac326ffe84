// Orphans are freed by evaluating their *holders*: the named pending arrays that read them. Finding
// those takes a sweep of the whole graph, so much of this file decides when a sweep is worthwhile.
#include "graph/bounds.hpp"

#include <algorithm>

#include "core/interruption.hpp"
#include "core/refusal.hpp"
#include "core/taking_gradient.hpp"
#include "devices/backends.hpp"
#include "graph/collector.hpp"
#include "graph/evaluate.hpp"
#include "graph/index_map.hpp"

namespace ndfuse::graph {
namespace {

/// Set while this thread evaluates only to free memory, which must not set off more of the same.
constinit thread_local bool freeing = false;

/// Whether `input` reads an orphan that this thread may free. What other threads left in other
/// contexts is theirs, so that no context's budget or time is spent on another's work.
bool reads_orphan_to_free(const Input& input, const ContextState& context) noexcept {
  const ContextState& owner = *input.storage->context;
  if (!input.storage->orphan) return false;
  return &owner == &this_context() ||
         (was_recorded_on_this_thread(*input.reader->node) && owner.is_within(context));
}

/// After a search for orphans in a large graph has freed nothing, this thread skips the next few
/// searches, so that their cost for each call stays constant. It resumes early once half of the
/// room under the limit is gone.
struct Rest {
  /// The searches still to skip.
  std::int64_t looks = 0;
  /// The bytes that were left under the limit when the rest began.
  std::int64_t room = 0;

  bool goes_on(std::int64_t room_now) noexcept { return room_now >= room / 2 && looks-- > 0; }
};
constinit thread_local Rest rest;

/// The bytes that the limits of `context` and its ancestors leave on `device` beyond `request`.
std::int64_t room_after(ContextState& context, Device device, std::int64_t request) {
  std::int64_t room = no_limit;
  for (ContextState* at = &context; at != nullptr; at = at->parent.get()) {
    for (const Account* account : at->accounts(device)) room = std::min(room, account->room());
  }
  return std::max(room, request) - request;
}

/// An eighth of the room that is left once a pass has its scratch, up to the usual slack.
std::int64_t slack_in(std::int64_t room) {
  constexpr std::int64_t scratch_of_a_pass = std::int64_t{256} << 10U;
  return std::clamp<std::int64_t>((room - scratch_of_a_pass) / 8, 0, tuning.orphan_slack_bytes);
}

/// Marks the newest few named nodes beneath `top` that have over half of its expression beneath
/// them. Left pending, each would soon repeat most of the pass that makes the cut.
void mark_names_at_cut(LockedGraph& graph, const Node& top) {
  std::vector<Node*> named;
  graph.walk_down(top, [&](const Ref& storage) {
    // A weak name with one reader is a step of an expression, not the state of a recurrence.
    if (storage->is_strongly_named() || (storage->is_named() && storage->readers > 1))
      named.push_back(storage->node.get());
    return true;
  });
  std::ranges::sort(named, std::greater(), &Node::serial);
  named.resize(std::min<std::size_t>(named.size(), tuning.roots_per_pass));
  for (Node* node : named) {
    int beneath = 0;
    graph.walk_down(*node, [&](const Ref& /*storage*/) { return ++beneath > 0; });
    node->is_at_cut = 2 * beneath > top.weight;
  }
}

/// Each streamed reduction in a chain of them takes a pass of its own, and is planned with all that
/// is beneath it. Over arrays that fit the cache, that would soon take longer than the passes. So
/// this gives those beneath `node`, which have to be stored in any case, if it makes a chain long.
std::vector<Ref> streamed_beneath(LockedGraph& graph, Node& node) {
  constexpr int longest_chain = 2;
  constexpr std::int64_t most_elements = std::int64_t{1} << 18U;
  const auto is_streamed = [](const Node& each) {
    return each.reduced.style == ReducedAxes::Style::streamed;
  };
  std::vector<Ref> found;
  if (!is_streamed(node) || ++node.streamed_depth <= longest_chain ||
      product(node.loop()) > most_elements)
    return found;
  graph.walk_down(node, [&](const Ref& storage) {
    storage->node->streamed_depth = 0;
    if (is_streamed(*storage->node)) found.push_back(storage);
    return true;
  });
  node.streamed_depth = 1;
  return found;
}

/// A gradient's expression is its function's and twice as much again, and to cut it costs a stored
/// array for each value that the backward half needs. So it may grow longer than others.
/// Weighing and planning a long expression pays only over a long loop, and a GPU would take long to
/// compile it. A short op, such as one on a total, does not cut what is long already.
int most_nodes(const Node& node) {
  constexpr std::int64_t least_elements = std::int64_t{1} << 18U;
  const auto is_over_limit = [](const Input& input) {
    return input.is_pending() && input.storage->node->weight > tuning.expression_nodes;
  };
  const bool is_long =
      TakingGradient::is_on() && !devices::capabilities_of(node.device).is_asynchronous &&
      (product(node.loop()) >= least_elements || std::ranges::any_of(node.inputs(), is_over_limit));
  return tuning.expression_nodes * (is_long ? 16 : 1);
}

/// A long expression is weighed exactly only now and then, since each time takes a walk over it.
bool may_skip_walk(const Node& node) {
  constinit thread_local unsigned skipped = 0;
  return most_nodes(node) > tuning.expression_nodes &&
         (node.weight <= most_nodes(node) || ++skipped % 16 != 0);
}

}  // namespace

std::vector<Ref> weigh(LockedGraph& graph, Node& node, bool insist) {
  const std::uint64_t serial = node.first_serial = graph.next_serial();
  node.weight = 1;
  node.streamed_depth = 0;
  for (const Input& input : node.inputs()) {
    if (!input.is_pending()) continue;
    const Node& operand = *input.storage->node;
    if (operand.failure) std::rethrow_exception(operand.failure);
    node.weight += operand.weight;
    node.streamed_depth = std::max(node.streamed_depth, operand.streamed_depth);
    node.first_serial = std::min(node.first_serial, operand.first_serial);
  }
  if (std::vector<Ref> streamed = streamed_beneath(graph, node); !streamed.empty()) return streamed;
  // The sum counts shared nodes more than once, as the range of serials does not.
  node.weight =
      static_cast<int>(std::min<std::uint64_t>(node.weight, serial - node.first_serial + 1));
  if (node.weight <= tuning.expression_nodes || (!insist && may_skip_walk(node))) return {};
  // Both count nodes that have been stored since.
  int beneath = 0;
  node.first_serial = serial;
  graph.walk_down(node, [&](const Ref& storage) {
    node.first_serial = std::min(node.first_serial, storage->node->serial);
    return ++beneath > 0;
  });
  node.weight = beneath + 1;
  std::vector<Ref> cut;
  if (node.weight <= most_nodes(node)) return cut;
  mark_names_at_cut(graph, node);
  graph.walk_down(node, [&](const Ref& storage) {
    if (!insist && storage->node->is_inflated()) return true;
    cut.push_back(storage);
    return false;
  });
  return cut.empty() ? weigh(graph, node, true) : cut;
}

bool is_short(const Node& node) noexcept {
  const std::int64_t count = product(node.extents) * product(node.reduced.extents);
  const DType widest = node.arity > 0 ? node.inputs().back().dtype : float64;
  return count <= tuning.eager_elements || count <= tuning.eager_bytes / itemsize(widest);
}

void settle_short_operands(const Node& node) {
  for (const Input& input : node.inputs()) {
    if (!input.is_pending()) continue;
    const auto slices = count_slices(node.loop(), input.map, input.storage->size);
    bool stays_pending = false;
    if (slices && *slices <= most_slices) {
      LockedGraph graph(*input.storage);
      const auto look_at = [&](const Ref& storage) {
        stays_pending = stays_pending || storage->node->stands_in || !is_short(*storage->node);
        return !stays_pending;
      };
      if (input.is_pending() && look_at(input.storage))
        graph.walk_down(*input.storage->node, look_at);
    }
    if (!stays_pending) evaluate(*input.storage);
  }
}

bool is_freeing() noexcept { return freeing; }

void evaluate_if_possible(std::vector<Ref> unasked) {
  struct Scope {
    bool before = std::exchange(freeing, true);
    ~Scope() { freeing = before; }
  } const scope;
  const OwnCancelsOnly they_may_be_others;
  for (Ref& storage : unasked) {
    try {
      if (storage->is_named()) evaluate(*storage);
    } catch (const MemoryLimitError&) {
      continue;
    }
    storage = {};
  }
}

std::int64_t slack_bytes(ContextState& context, Device device, std::int64_t request) {
  return slack_in(room_after(context, device, request));
}

void release_orphans(ContextState& context, Device device, std::int64_t request) {
  const std::int64_t orphaned = context.orphan_bytes;
  const std::int64_t room = room_after(context, device, request);
  const std::int64_t slack = slack_in(room);
  if (freeing || orphaned <= slack) return;
  // Searching only after the orphans have grown by a quarter since the last search keeps the total
  // time linear. Near a limit that might be too late, so there it is enough that their growth or
  // the request exceeds the slack.
  const bool is_near_limit = slack < tuning.orphan_slack_bytes;
  const std::int64_t watermark = context.orphan_watermark;
  const std::int64_t grown = orphaned - watermark;
  if (grown <= watermark / 4 &&
      (!is_near_limit || std::max(grown, request) <= slack || rest.goes_on(room))) {
    return;
  }
  context.orphan_watermark = orphaned;
  std::vector<Ref> holders;
  std::int64_t inputs = 0;
  {
    LockedGraph graph = LockedGraph::whole();
    // Each holder's tally is its share of the orphans that it reads.
    holders = graph.weighed_readers([&](const Input& input) -> std::int64_t {
      ++inputs;
      const Storage& source = *input.storage;
      return reads_orphan_to_free(input, context) ? 1 + (source.held_bytes() / source.readers) : 0;
    });
    // If the holders together would take as much as the orphans do, storing them all saves nothing.
    std::int64_t unreserved = orphaned;
    for (const Ref& holder : holders) unreserved -= std::min(holder->bytes(), unreserved);
    if (unreserved == 0) {
      // But near a limit, one large holder must not keep the small ones from making room. Those
      // whose share of the orphans is over twice their own size are still computed.
      std::erase_if(holders, [&](const Ref& holder) {
        return !is_near_limit || holder->node->tally / 2 <= holder->bytes();
      });
    }
  }
  evaluate_if_possible(std::move(holders));
  rest = {.looks = context.orphan_bytes < orphaned ? 0 : inputs / 16, .room = room};
}

void leave_room_beside(const Storage& storage) {
  const bool may_have_limit = storage.context->parent || storage.device != Device{} ||
                              storage.context->host.limit != no_limit;
  if (may_have_limit && storage.pending &&
      slack_bytes(*storage.context, storage.device, storage.bytes()) < tuning.orphan_slack_bytes) {
    bound_orphans(*storage.context, storage.device, storage.bytes());
  }
}

const ContextState& limiting_context(const MemoryLimitError& error) {
  const auto* const refusal = dynamic_cast<const BudgetError*>(&error);
  if (refusal == nullptr) return root_context();
  return this_context().is_within(refusal->context) ? *refusal->context : this_context();
}

void free_memory(const ContextState& context) {
  if (freeing) return;
  if (const auto collect = collect_garbage.load()) collect();
  std::vector<Ref> holders;
  {
    LockedGraph graph = LockedGraph::whole();
    holders = graph.weighed_readers([&](const Input& input) {
      const Storage& storage = *input.storage;
      // At a limit, a thread may also free any orphan that its own context pays for.
      const bool is_paid_here = storage.orphan && storage.context->is_within(this_context());
      return is_paid_here || reads_orphan_to_free(input, context) ? storage.held_bytes() : 0;
    });
    std::erase_if(holders,
                  [](const Ref& holder) { return holder->node->tally <= holder->bytes(); });
  }
  std::ranges::stable_sort(holders, {}, [](const Ref& holder) { return holder->bytes(); });
  evaluate_if_possible(std::move(holders));
}

void make_room(Device device) {
  const ContextState* outermost = nullptr;
  for (ContextState* at = &this_context(); at != nullptr; at = at->parent.get()) {
    for (const Account* account : at->accounts(device)) {
      if (account->limit != no_limit && at->orphan_bytes > 0) outermost = at;
    }
  }
  if (outermost != nullptr) free_memory(*outermost);
}

}  // namespace ndfuse::graph
