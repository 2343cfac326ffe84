// Records a reduction. The operand's order in memory decides the order of the arithmetic here,
// once, so that whatever is later fused with it cannot change the result's bits.
#include "primitives/reduce.hpp"

namespace ndfuse {

Layout Reduce::result_layout(const Array& x, const Dims& order) const {
  Shape shape = x.shape();
  for (const std::int64_t axis : axes) shape[axis] = 1;
  Dims kept;
  for (const std::int64_t axis : axis_range(0, shape.size())) {
    if (keepdims || !contains(axes, axis)) kept.push_back(axis);
  }
  return {select(shape, kept), select(dense_strides(shape, order), kept)};
}

Array Reduce::run(const Array& x) const {
  const Layout& layout = layout_of(x);
  const Dims order = memory_order(layout);
  Dims looped;
  Dims reduced;
  // How many kept axes lie inside the innermost reduced one.
  std::size_t inner_rank = 0;
  for (const std::int64_t axis : long_axes(layout.shape, order)) {
    const bool reduces = contains(axes, axis);
    (reduces ? reduced : looped).push_back(axis);
    inner_rank = reduces ? 0 : inner_rank + 1;
  }
  // The positions that argmin and argmax give count in C order, however the elements lie in memory.
  if (ops::gives_position(reduction)) std::ranges::sort(reduced);

  auto node = std::make_unique<graph::Node>();
  node->kind = graph::Step::Kind::reduce;
  node->device = x.device();
  node->reduction = reduction;
  node->extents = select(layout.shape, looped);
  node->reduced = graph::ReducedAxes::of(select(layout.shape, reduced), inner_rank);
  for (const std::int64_t axis : reduced) looped.push_back(axis);
  node->slots[node->arity++] = {.dtype = x.dtype(),
                                .storage = graph::Ref(storage_of(x)),
                                .map = {layout.offset, select(layout.strides, looped)}};
  return make_array(record_or_run(result_dtype(x), std::move(node)), result_layout(x, order));
}

}  // namespace ndfuse
