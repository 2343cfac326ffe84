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

Region region_of(const Array& x) {
  if (x.size() == 0) return {};
  require_untraced("a function that has no gradient", x);
  graph::evaluate(storage_of(x));
  return storage_of(x).region(layout_of(x).offset, x.size());
}

Region JobOperands::as_is(const Array& x) {
  options_.touches_exposed = options_.touches_exposed || storage_of(x).is_exposed();
  return region_of(x);
}

Region JobOperands::as_dense(const Array& x) { return as_is(kept_.at(kept_count_++) = dense(x)); }

Region JobOperands::update(const Array& x) {
  graph::prepare_write(storage_of(x), layout_of(x));
  options_.in_place = true;
  return as_is(x);
}

void JobOperands::launch(const ir::Job& job) const {
  graph::retry_at_limit([&](bool /*frugal*/) { launch_once(job); });
}

}  // namespace ndfuse
