// Records the elementwise primitives: works out the shape and the order of each result, and makes
// its node. Their path for small arrays is in small.cpp.
#include "primitives/elementwise.hpp"

namespace ndfuse {
namespace {

using graph::Step;

/// Reads `x` broadcast to `shape`.
graph::Input input_of(const Array& x, const Shape& shape) {
  const Layout& layout = layout_of(x);
  return {.dtype = x.dtype(),
          .storage = graph::Ref(storage_of(x)),
          .map = {.offset = layout.offset, .strides = broadcast_strides(layout, shape)}};
}

/// Records `op`, or a cast if there is no op, of inputs whose maps are over `shape`. The result's
/// axes lie in memory in the inputs' order, unless `order` is given.
Array record_elementwise(Device device, std::optional<Op> op, DType dtype, const Shape& shape,
                         std::span<graph::Input> inputs, std::optional<Order> order = {}) {
  if (checked_size(op ? ops::row(*op).info.name : "astype", shape, dtype) == 0) {
    return invoke(Empty{device, dtype, {shape, dense_strides(shape)}});
  }
  const Strides ordered = order ? dense_strides(shape, *order) : Strides();
  std::array<const Strides*, 3> voters = {&ordered};
  std::size_t votes = order ? 1 : 0;
  for (const graph::Input& input : inputs) {
    if (input.storage && !order) voters.at(votes++) = &input.map.strides;
  }
  const Dims axes = memory_order(shape, std::span(voters).first(votes));
  const Dims looped = long_axes(shape, axes);

  auto node = std::make_unique<graph::Node>();
  node->kind = op ? Step::Kind::apply : Step::Kind::cast;
  node->device = device;
  node->op = op.value_or(Op::where);
  node->extents = select(shape, looped);
  for (graph::Input& input : inputs) {
    if (input.kind != Step::Kind::constant) input.map.strides = select(input.map.strides, looped);
    node->slots.at(node->arity++) = std::move(input);
  }
  return make_array(record_or_run(dtype, std::move(node)), {shape, dense_strides(shape, axes)});
}

}  // namespace

Array Elementwise::run(std::span<const Operand> operands) const {
  // Everything that can be wrong is checked before anything is recorded.
  Shape shape;
  std::optional<Device> device;
  std::array<graph::Input, 3> inputs;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (const Array* x = operands[i].array()) {
      shape = broadcast(name, shape, x->shape());
      device = x->device();
    } else {
      const DType own = ops::dtype_at(op, dtype, i);
      inputs[i] = graph::Input::of_constant(ops::to_cell(name, operands[i].scalar(), own), own);
    }
  }
  const Device home = device ? *device : this_context().default_device();
  devices::require_device(name, home);
  // The casts stay named until the op that reads them is recorded. Another thread's write to an
  // operand would otherwise find no named reader, and change what they read.
  std::array<Array, 3> cast;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].array() == nullptr) continue;
    cast[i] = as_dtype(*operands[i].array(), ops::dtype_at(op, dtype, i));
    inputs[i] = input_of(cast[i], shape);
  }
  return record_elementwise(home, op, ops::result_dtype(op, dtype), shape,
                            std::span(inputs).first(operands.size()));
}

Array Cast::run(const Array& x) const {
  graph::Input input = input_of(x, x.shape());
  return record_elementwise(x.device(), {}, dtype, x.shape(), std::span(&input, 1), order);
}

Array Iota::run() const {
  graph::Input input = {.kind = Step::Kind::position, .dtype = int64, .map = {offset, strides}};
  return record_elementwise(device, {}, int64, shape, std::span(&input, 1));
}

}  // namespace ndfuse
