// The copies that make an operand plain, and the binding of arrays to a job.
#include "primitives/job_operands.hpp"

#include "graph/bounds.hpp"
#include "graph/write.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse {

Array plain(const Array& x) { return storage_of(x).is_plain() ? x : cast_copy(x, x.dtype()); }

Array dense(const Array& x) {
  return x.is_contiguous() && storage_of(x).is_plain() ? x : cast_copy(x, x.dtype(), Order::c);
}

Array decoded(const Array& x) {
  if (!storage_of(x).blocks) return x;
  Layout layout = layout_of(x);
  // Decodes all the elements from the lowest address of `x` to the highest. With negative strides,
  // `before` of them lie ahead of its first element.
  const Footprint reach(evaluated_data(x), layout.shape, layout.strides, x.dtype());
  const std::int64_t item = itemsize(x.dtype());
  const std::int64_t before =
      (reinterpret_cast<std::uintptr_t>(evaluated_data(x)) - reach.begin) / item;
  const std::int64_t length = x.size() == 0 ? 0 : (reach.end - reach.begin) / item;
  const Array all = plain(view_of(x, {{length}, {1}, layout.offset - before}));
  layout.offset = before;
  return view_of(all, std::move(layout));
}

Region region_of(const Array& x) {
  if (x.size() == 0) return {};
  graph::evaluate(storage_of(x));
  return storage_of(x).region(layout_of(x).offset, x.size());
}

Region JobOperands::read(const Array& x) {
  options_.touches_exposed = options_.touches_exposed || storage_of(x).is_exposed();
  return region_of(x);
}

Region JobOperands::read_dense(const Array& x) { return read(kept_.at(kept_count_++) = dense(x)); }

Region JobOperands::update(const Array& x) {
  graph::prepare_write(storage_of(x), layout_of(x));
  options_.in_place = true;
  return read(x);
}

void JobOperands::launch(const ir::Job& job) const {
  graph::retry_at_limit([&](bool /*frugal*/) { launch_once(job); });
}

}  // namespace ndfuse
