// Makes storage, and adds nodes to the graph. This is also where the bounds on pending work are
// enforced, and where an op is finished at once if it may not stay pending.
#include "graph/record.hpp"

#include <algorithm>

#include "core/interruption.hpp"
#include "devices/launch.hpp"
#include "graph/bounds.hpp"
#include "graph/index_map.hpp"
#include "graph/lone.hpp"
#include "ir/compressed_blocks.hpp"

namespace ndfuse::graph {
namespace {

/// Fills in what the planner will want to know of the expression beneath `node`.
void summarise(Node& node, const Dims& loop) {
  constexpr int highest_cost = 1 << 20;
  node.recorder = &thread_state();
  node.deferral = this_deferral();
  if (anyone_watches()) node.scope = profiler::this_scope();
  node.cost = node.kind == Step::Kind::apply ? ops::row(node.op).cost : 1;
  for (const Input& input : node.inputs()) {
    if (!input.storage) continue;
    std::int64_t size = distinct_size(loop, input.map.strides);
    if (input.is_pending()) {
      const Node& operand = *input.storage->node;
      // An operand that is broadcast here does not pass its `origin` on.
      if (size == product(loop) && !node.origin.is_resident() && operand.origin.is_resident())
        node.origin = operand.origin;
      node.cost = std::min(node.cost + operand.cost, highest_cost);
      size = std::min(size, operand.source_size);
    }
    node.source_size = std::max(node.source_size, size);
  }
  if (node.kind == Step::Kind::reduce) {
    node.origin = node.reduced.is_resident() ? node.reduced : ReducedAxes{};
    node.source_size = product(node.extents);
  }
}

Handle add_node(DType dtype, std::unique_ptr<Node> node, bool& reads_exposed) {
  count_new_array();
  ContextState& context = this_context();
  bound_orphans(context, node->device);
  const Dims loop = node->loop();
  std::array<const Storage*, 3> operands = {};
  std::size_t count = 0;
  // Fusing an operand that is read only in part would compute it again for every part that overlaps
  // this one. Slices do not overlap.
  for (Input& input : std::span(node->slots).first(node->arity)) {
    if (input.storage) operands[count++] = input.storage.get();
    if (!input.is_pending()) continue;
    const auto slices = count_slices(loop, input.map, input.storage->size);
    if (slices && *slices <= most_slices) input.slices = *slices;
    else evaluate(*input.storage);
  }
  Handle storage(context, node->device, dtype, product(node->extents));
  // If the expression would be too large, part of it is evaluated, without the lock, and it is
  // weighed again.
  for (bool insist = false;; insist = true) {
    std::vector<Ref> cut;
    {
      LockedGraph graph({operands.data(), count});
      cut = weigh(graph, *node, insist);
      if (cut.empty()) {
        summarise(*node, loop);
        storage->may_run_alone = could_run_alone(*node, dtype);
        graph.add(*storage, std::move(node));
        // Exposure is checked only after the node is in the graph. A thread that exposes an operand
        // later then finds the node among that operand's readers.
        reads_exposed = std::any_of(operands.begin(), operands.begin() + count,
                                    std::mem_fn(&Storage::is_exposed));
        return storage;
      }
    }
    evaluate(cut);
  }
}

}  // namespace

[[gnu::flatten]] Handle allocate(Device device, DType dtype, std::int64_t size) {
  count_new_array();
  ContextState& context = this_context();
  bound_orphans(context, device, size * itemsize(dtype));
  Handle storage(context, device, dtype, size);
  // The buffer is empty so far, and is built again in place to spare each small op a move.
  retry_at_limit([&](bool /*frugal*/) {
    new (&storage->buffer) Buffer(devices::backend_of(device).allocate(context, storage->bytes()));
  });
  storage->data = storage->buffer.data();
  return storage;
}

Handle adopt(Device device, std::byte* data, DType dtype, std::shared_ptr<const void> owner,
             std::int64_t bytes) {
  Handle storage(this_context(), device, dtype, 0);
  storage->data = data;
  storage->adopted_bytes = owner ? bytes : 0;
  storage->foreign_owner = std::move(owner);
  storage->exposures = 1;
  return storage;
}

Handle adopt(std::shared_ptr<const ir::CompressedBlocks> blocks, DType dtype, std::int64_t bytes) {
  Handle storage(this_context(), {}, dtype, 0);
  storage->data = ir::CompressedBlocks::origin();
  storage->blocks = std::move(blocks);
  storage->adopted_bytes = bytes;
  return storage;
}

void run_at_once(const Node& node, const Destination& destination) {
  Program program = {
      .steps = {}, .extents = node.loop(), .reduced = node.reduced, .inputs = {}, .stores = {}};
  program.inputs.reserve(node.arity);
  program.steps.reserve(node.arity + 1);
  std::array<int, 3> args = {-1, -1, -1};
  for (std::size_t i = 0; i < node.arity; ++i) {
    args[i] = Node::add_leaf(program, node.slots[i], node.slots[i].map);
  }
  const DType dtype = destination.storage.dtype;
  program.stores.push_back(
      {nullptr, dtype, node.add_step(program, dtype, args), destination.strides});
  destination.aim(program);
  for (std::size_t k = 0; k < node.reduced.extents.size(); ++k)
    program.stores[0].strides.push_back(0);
  retry_at_limit([&](bool /*frugal*/) {
    devices::launch(program, this_context(), {node.device, true, program.touches_exposed});
  });
}

Handle record_pending(DType dtype, std::unique_ptr<Node> node) {
  bool reads_exposed = false;
  return add_node(dtype, std::move(node), reads_exposed);
}

Handle record(DType dtype, std::unique_ptr<Node> node) {
  bool reads_exposed = false;
  Handle storage = add_node(dtype, std::move(node), reads_exposed);
  ThreadState& thread = thread_state();
  if (!storage->context->fuses()) {
    if (thread.compound_depth > 0) thread.compound_must_finish = true;
    else evaluate(*storage);
  } else if (reads_exposed && this_deferral() == nullptr) {
    if (thread.compound_depth > 0) thread.compound_reads_exposed = true;
    else stop_reading_exposed(*storage);
  }
  return storage;
}

}  // namespace ndfuse::graph
