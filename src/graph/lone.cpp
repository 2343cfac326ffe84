// The sweep is so brief that it runs under the graph lock, and so need not be listed as a pass.
#include "graph/lone.hpp"

#include "core/tuning.hpp"
#include "devices/launch.hpp"
#include "graph/bounds.hpp"
#include "graph/perishable.hpp"

namespace ndfuse::graph {
namespace {

bool is_at_hand(const Input& input) {
  if (input.kind != Step::Kind::load) return input.kind == Step::Kind::constant;
  return !input.storage->pending && input.storage->is_plain();
}

void sweep_into(std::byte* out, DType dtype, const Node& node) {
  ir::Sweep sweep(node.extents);
  sweep.add(out, dtype, node.extents, dense_strides(node.extents));
  for (const Input& input : node.inputs()) {
    if (!input.storage) {
      sweep.add(input.constant.bytes, input.dtype);
      continue;
    }
    require_intact(*input.storage);
    sweep.add(input.storage->address(input.map.offset), input.dtype, node.extents,
              input.map.strides);
  }
  if (node.kind == Step::Kind::apply) sweep.op = node.op;
  sweep.dtype = node.inputs().back().dtype;
  devices::cpu_backend().sweep(sweep);
}

bool is_matrix_of_rows(const Node& node) {
  return node.reduced.style == ReducedAxes::Style::rows && node.reduced.extents.size() == 1 &&
         node.extents.size() <= 1 && node.slots[0].storage && node.slots[0].map.strides.back() == 1;
}

bool reduce_into(std::byte* out, const Node& node) {
  const Input& input = node.slots[0];
  require_intact(*input.storage);
  return devices::cpu_backend().reduce({node.reduction, input.dtype, node.reduced.style,
                                        product(node.extents), node.reduced.extents[0],
                                        input.map.strides[0] * itemsize(input.dtype),
                                        input.storage->address(input.map.offset), out});
}

}  // namespace

bool could_run_alone(const Node& node, DType dtype) {
  if (node.weight > 1 || node.function || node.device != Device{} ||
      node.extents.size() > ir::Sweep::most_axes ||
      (node.kind == Step::Kind::reduce && !is_matrix_of_rows(node)))
    return false;
  // Generated code is the faster for elements that are not adjacent.
  const auto suits = [](const Input& input) {
    const Strides& strides = input.map.strides;
    return is_at_hand(input) && (strides.empty() || strides.back() == 0 || strides.back() == 1);
  };
  const DType operand = node.inputs().back().dtype;
  const std::int64_t item = std::max(itemsize(dtype), itemsize(operand));
  const int cost = node.cost * (is_complex(operand) ? 2 : 1);
  const Workload work = {product(node.extents) * product(node.reduced.extents),
                         cost + static_cast<int>(node.arity) + 1, 1, item};
  return work.elements <= tuning.swept_bytes() && work.elements * item <= tuning.swept_bytes() &&
         work.elements * cost <= 2 * tuning.swept_bytes() &&
         std::ranges::all_of(node.inputs(), suits) && threads_wanted(work, this_context()) == 1;
}

bool try_to_run_alone(Storage& storage) {
  if (!storage.may_run_alone || anyone_watches()) return false;
  Buffer buffer;
  try {
    leave_room_beside(storage);
    buffer = Buffer(*storage.context, storage.bytes());
  } catch (const MemoryLimitError&) {
    return false;
  }
  if (storage.size > tuning.eager_bytes) announce_long_work();
  LockedGraph graph(storage);
  if (!storage.pending || storage.node->failure || graph.is_running(storage) ||
      !std::ranges::all_of(storage.node->inputs(), is_at_hand))
    return false;
  if (storage.node->kind != Step::Kind::reduce)
    sweep_into(buffer.data(), storage.dtype, *storage.node);
  else if (!reduce_into(buffer.data(), *storage.node)) return false;
  graph.store(storage, std::move(buffer));
  return true;
}

}  // namespace ndfuse::graph
