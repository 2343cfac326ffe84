// Binds the operands of gathers and scatters, which are the two jobs that take any strides.
#include "primitives/indexing.hpp"

#include "ndfuse/manipulation.hpp"
#include "ndfuse/sorting.hpp"

namespace ndfuse {

// A compressed source is not decoded first, since a few elements may be wanted of a huge array.
ir::GatherJob Gather::job(JobOperands& bind, Region out, const Array& source,
                          const Array& offsets) const {
  ir::GatherJob job = {source.dtype(),
                       offsets.size(),
                       run,
                       out,
                       bind.as_is(source),
                       bind.as_dense(offsets),
                       storage_of(source).blocks.get()};
  if (job.blocks != nullptr) job.order = bind.as_dense(argsort(reshape(offsets, {-1})));
  return job;
}

Array gather(const Array& source, const Array& offsets, const Shape& shape, std::int64_t run) {
  Array out = as_dtype(invoke(Gather{shape, run}, source, offsets), source.dtype());
  evaluated_data(out);
  return out;
}

void Scatter::run(const Array& destination, const Array& values, const Array& offsets) const {
  if (offsets.size() == 0 || length == 0 || destination.size() == 0) return;
  JobOperands bind(destination.device());
  const auto apart = [&](const Array& x) {
    const bool may_overlap = &storage_of(x) == &storage_of(destination) ||
                             (storage_of(x).is_exposed() && storage_of(destination).is_exposed());
    return bind.as_dense(may_overlap ? cast_copy(x, x.dtype(), Order::c) : x);
  };
  ir::ScatterJob job = {destination.dtype(), adds,          offsets.size(), length, {},
                        apart(values),       apart(offsets)};
  job.out = bind.update(destination);
  const Layout& layout = layout_of(destination);
  job.span = 1;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    const std::int64_t reach = (layout.shape[axis] - 1) * layout.strides[axis];
    job.lowest += std::min<std::int64_t>(reach, 0);
    job.span += std::abs(reach);
  }
  bind.launch(job);
}

}  // namespace ndfuse
