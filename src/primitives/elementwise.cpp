// Records the elementwise primitives: works out the shape and the order of each result, and makes
// its node. Their path for small arrays is in small.cpp.
#include "primitives/elementwise.hpp"

namespace ndfuse {
namespace {

using graph::Step;

/// Has `input` read `x`, broadcast to `shape`.
void read_as(graph::Input& input, const Array& x, const Shape& shape) {
  const Layout& layout = layout_of(x);
  input.dtype = storage_of(x).dtype;
  input.storage = graph::Ref(storage_of(x));
  input.map.offset = layout.offset;
  for (std::size_t axis = layout.rank(); axis < shape.size(); ++axis)
    input.map.strides.push_back(0);
  for (std::size_t axis = 0; axis < layout.rank(); ++axis)
    input.map.strides.push_back(layout.shape[axis] == 1 ? 0 : layout.strides[axis]);
}

/// Records `node`, whose inputs' maps are over `shape`. The result's axes lie in memory in the
/// inputs' order, unless `order` is given.
Array record_elementwise(std::string_view name, std::unique_ptr<graph::Node> node, DType dtype,
                         const Shape& shape, std::optional<Order> order = {}) {
  if (checked_size(name, shape, dtype) == 0)
    return invoke(Empty{node->device, dtype, {shape, dense_strides(shape)}});
  const auto is_in_c_order = [](const graph::Input& input) {
    return !input.storage || descends(input.map.strides);
  };
  if (!contains(shape, 1) &&
      (order ? order == Order::c : std::ranges::all_of(node->inputs(), is_in_c_order))) {
    node->extents = shape;
    return make_dense_array(record_or_run(dtype, std::move(node)), shape);
  }
  const Strides ordered = order ? dense_strides(shape, *order) : Strides();
  std::array<const Strides*, 3> voters = {&ordered};
  std::size_t votes = order ? 1 : 0;
  for (const graph::Input& input : node->inputs()) {
    if (input.storage && !order) voters.at(votes++) = &input.map.strides;
  }
  const Dims axes = memory_order(shape, std::span(voters).first(votes));
  const Dims looped = long_axes(shape, axes);
  node->extents = select(shape, looped);
  for (graph::Input& input : node->inputs()) {
    if (input.kind != Step::Kind::constant) input.map.strides = select(input.map.strides, looped);
  }
  return make_array(record_or_run(dtype, std::move(node)), {shape, dense_strides(shape, axes)});
}

}  // namespace

Array Elementwise::run(std::span<const Operand> operands) const {
  // Everything that can be wrong is checked before anything is recorded.
  auto node = std::make_unique<graph::Node>();
  node->kind = Step::Kind::apply;
  node->op = op;
  node->arity = operands.size();
  const Shape* shape = nullptr;
  Shape common;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (const Array* x = operands[i].array()) {
      const Shape& own = layout_of(*x).shape;
      if (shape == nullptr) shape = &own;
      else if (own != *shape) shape = &(common = broadcast(name, *shape, own));
      node->device = storage_of(*x).device;
    } else {
      graph::Input& input = node->slots[i];
      input.kind = Step::Kind::constant;
      input.dtype = ops::dtype_at(op, dtype, i);
      input.constant = ops::to_cell(name, operands[i].scalar(), input.dtype);
    }
  }
  if (shape == nullptr) {
    shape = &common;
    node->device = this_context().default_device();
  }
  if (node->device != Device{}) devices::require_device(name, node->device);
  // The casts stay named until the op that reads them is recorded. Another thread's write to an
  // operand would otherwise find no named reader, and change what they read.
  std::array<Array, 3> cast;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Array* x = operands[i].array();
    if (x == nullptr) continue;
    const DType wanted = ops::dtype_at(op, dtype, i);
    if (storage_of(*x).dtype != wanted) x = &(cast[i] = cast_copy(*x, wanted));
    read_as(node->slots[i], *x, *shape);
  }
  return record_elementwise(ops::row(op).info.name, std::move(node), ops::result_dtype(op, dtype),
                            *shape);
}

Array Cast::run(const Array& x) const {
  auto node = graph::copy_node(x.device(), {}, {});
  read_as(node->slots[0], x, x.shape());
  return record_elementwise("astype", std::move(node), dtype, x.shape(), order);
}

Array TileCall::run(std::span<const Array> operands) const {
  Shape shape;
  for (const Array& x : operands) shape = broadcast("map_tiles", shape, x.shape());
  auto node = std::make_unique<graph::Node>();
  node->kind = Step::Kind::call;
  node->function = function;
  for (const Array& x : operands) read_as(node->slots.at(node->arity++), x, shape);
  return record_elementwise("map_tiles", std::move(node), operands[0].dtype(), shape);
}

Array Iota::run() const {
  graph::Input input = {.kind = Step::Kind::position, .dtype = int64, .map = {offset, strides}};
  return record_elementwise("astype", graph::copy_node(device, {}, std::move(input)), int64, shape);
}

}  // namespace ndfuse
