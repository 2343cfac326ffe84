#include "graph/bounds.hpp"

#include <algorithm>

#include "core/refusal.hpp"
#include "core/tuning.hpp"
#include "graph/evaluate.hpp"

namespace ndfuse::graph {
namespace {

/// Visits each pending node beneath `top` once. It goes below those for which `visit` is true.
template <class Visit>
void walk_down(Registry& registry, const Node& top, Visit visit) {
  const std::uint64_t mark = registry.new_mark();
  std::vector<const Node*> stack = {&top};
  while (!stack.empty()) {
    const Node* node = stack.back();
    stack.pop_back();
    for (const Input& input : node->inputs()) {
      if (!input.is_pending() || std::exchange(input.storage->node->mark, mark) == mark) continue;
      if (visit(input.storage)) stack.push_back(input.storage->node.get());
    }
  }
}

/// Set while this thread evaluates only to free memory, which must not set off more of the same.
constinit thread_local bool freeing = false;

/// What other threads left in other contexts is theirs: a tenant's budget and time stay its own.
bool reads_orphan_to_free(const Input& input, const ContextState& context) noexcept {
  const ContextState& owner = *input.storage->context;
  if (!input.storage->orphan) return false;
  return &owner == &this_context() ||
         (was_recorded_on_this_thread(*input.reader->node) && owner.is_within(context));
}

/// No call asked for these, so one that does not fit its budget just stays pending.
void evaluate_if_possible(std::vector<Ref> holders) {
  struct Scope {
    bool before = std::exchange(freeing, true);
    ~Scope() { freeing = before; }
  } const scope;
  for (Ref& holder : holders) {
    try {
      if (holder->is_named()) evaluate(*holder);
    } catch (const MemoryLimitError&) {
      continue;
    }
    holder = {};
  }
}

}  // namespace

std::vector<Ref> weigh(Registry& registry, Node& node, bool insist) {
  node.weight = 1;
  for (const Input& input : node.inputs()) {
    if (input.is_pending()) node.weight += input.storage->node->weight;
  }
  if (node.weight <= tuning.expression_nodes) return {};
  // The sum counts shared nodes more than once, and some may have been stored since.
  node.weight = 1;
  walk_down(registry, node, [&](const Ref& /*storage*/) { return ++node.weight > 0; });
  std::vector<Ref> cut;
  if (node.weight <= tuning.expression_nodes) return cut;
  walk_down(registry, node, [&](const Ref& storage) {
    if (!insist && storage->node->is_inflated()) return true;
    cut.push_back(storage);
    return false;
  });
  return cut.empty() ? weigh(registry, node, true) : cut;
}

bool is_freeing() noexcept { return freeing; }

void release_orphans(ContextState& context) {
  const std::int64_t orphaned = context.orphan_bytes;
  // Looking only after the bytes have grown by a quarter keeps the total time linear.
  const std::int64_t watermark = context.orphan_watermark;
  if (freeing || orphaned <= watermark + (watermark / 4)) return;
  context.orphan_watermark = orphaned;
  std::vector<Ref> holders = Registry().named_readers(
      [&](const Input& input) { return reads_orphan_to_free(input, context) ? 1 : 0; });
  std::int64_t unreserved = orphaned;
  for (const Ref& holder : holders) unreserved -= std::min(holder->bytes(), unreserved);
  if (unreserved > 0) evaluate_if_possible(std::move(holders));
}

const ContextState& limiting_context(const MemoryLimitError& error) {
  const auto* const refusal = dynamic_cast<const BudgetError*>(&error);
  if (refusal == nullptr) return root_context();
  for (const ContextState* at = &this_context(); at != nullptr; at = at->parent.get()) {
    if (at == refusal->context) return *at;
  }
  return this_context();
}

void free_memory(const ContextState& context) {
  if (freeing) return;
  std::vector<Ref> holders;
  {
    Registry registry;
    holders = registry.named_readers([&](const Input& input) {
      const Storage& storage = *input.storage;
      // At a limit, all that this thread's own context pays for is its to free.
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
    const bool has_limit = at->account(device).limit != no_limit ||
                           (device != Device{} && at->all_gpus.limit != no_limit);
    if (has_limit && at->orphan_bytes > 0) outermost = at;
  }
  if (outermost != nullptr) free_memory(*outermost);
}

}  // namespace ndfuse::graph
