// Records a reduction. The operand's order in memory decides the order of the arithmetic here,
// once, so that whatever is later fused with it cannot change the result's bits.
#include "primitives/reduce.hpp"

namespace ndfuse {

Reduce::Loop Reduce::loop_over(const Layout& layout) const {
  Loop loop;
  const Dims order = memory_order(layout);
  // How many kept axes lie inside the innermost reduced one.
  std::size_t inner_rank = 0;
  for (const std::int64_t axis : order) {
    if (layout.shape[axis] == 1) continue;
    const bool reduces = contains(axes, axis);
    (reduces ? loop.reduced : loop.kept).push_back(axis);
    inner_rank = reduces ? 0 : inner_rank + 1;
  }
  // The positions that argmin and argmax give count in C order, however the elements lie in memory.
  if (ops::gives_position(reduction)) std::ranges::sort(loop.reduced);
  loop.order = ir::ReducedAxes::of(select(layout.shape, loop.reduced), inner_rank);
  if (!keepdims && axes.size() == layout.rank()) return loop;

  Shape shape = layout.shape;
  for (const std::int64_t axis : axes) shape[axis] = 1;
  const Strides strides = dense_strides(shape, order);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!keepdims && contains(axes, static_cast<std::int64_t>(axis))) continue;
    loop.result.shape.push_back(shape[axis]);
    loop.result.strides.push_back(strides[axis]);
  }
  return loop;
}

Array Reduce::run(const Array& x) const {
  const Layout& layout = layout_of(x);
  Loop loop = loop_over(layout);
  auto node = std::make_unique<graph::Node>();
  node->kind = graph::Step::Kind::reduce;
  node->device = x.device();
  node->reduction = reduction;
  node->extents = select(layout.shape, loop.kept);
  node->reduced = std::move(loop.order);
  for (const std::int64_t axis : loop.reduced) loop.kept.push_back(axis);
  node->slots[node->arity++] = {.dtype = x.dtype(),
                                .storage = graph::Ref(storage_of(x)),
                                .map = {layout.offset, select(layout.strides, loop.kept)}};
  return make_array(record_or_run(result_dtype(x), std::move(node)), std::move(loop.result));
}

}  // namespace ndfuse
