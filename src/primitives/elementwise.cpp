#include "primitives/elementwise.hpp"

#include "primitives/small.hpp"

namespace ndfuse {

using graph::Step;

graph::Input input_of(const Array& x, const Shape& shape) {
  const Layout& layout = layout_of(x);
  return {.dtype = x.dtype(),
          .storage = graph::Ref(storage_of(x)),
          .map = {.offset = layout.offset, .strides = broadcast_strides(layout, shape)}};
}

graph::Input constant_input(const Cell& value, DType dtype) {
  return {.kind = Step::Kind::constant, .dtype = dtype, .constant = value};
}

Array record_elementwise(Device device, std::optional<Op> op, DType dtype, const Shape& shape,
                         std::span<graph::Input> inputs, std::optional<Order> order) {
  if (checked_size(op ? ops::row(*op).info.name : "astype", shape, dtype) == 0) {
    return make_array(graph::allocate(device, dtype, 0), {shape, dense_strides(shape)});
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
  return make_array(graph::record(dtype, std::move(node)), {shape, dense_strides(shape, axes)});
}

Array cast_copy(const Array& x, DType dtype, std::optional<Order> order) {
  if (auto small = order == Order::f ? none : cast_small(x, dtype)) return std::move(*small);
  graph::Input input = input_of(x, x.shape());
  return record_elementwise(x.device(), {}, dtype, x.shape(), std::span(&input, 1), order);
}

Array transferred(const Array& x, Device device) {
  const Strides dense = dense_strides(x.shape(), memory_order(layout_of(x)));
  const Dims axes = long_axes(x.shape(), axis_range(0, x.shape().size()));
  const bool is_dense = select(x.strides(), axes) == select(dense, axes);
  const Array source =
      is_dense && !storage_of(x).may_have_odd_bools() ? expanded(x) : cast_copy(x, x.dtype());
  evaluated_data(source);
  graph::Handle storage = graph::allocate(device, x.dtype(), x.size());
  devices::transfer(storage->place(0), storage_of(source).place(layout_of(source).offset),
                    x.nbytes());
  return make_array(std::move(storage), {x.shape(), is_dense ? dense : source.strides()});
}

Array positions(Device device, const Shape& shape, const Strides& strides, std::int64_t offset) {
  graph::Input input = {.kind = Step::Kind::position, .dtype = int64, .map = {offset, strides}};
  return record_elementwise(device, {}, int64, shape, std::span(&input, 1));
}

}  // namespace ndfuse
