// `compose` merges the result's axes into *runs*, through each of which the operand steps evenly.
// Each axis of the loop must then lie within one run, and takes its stride from that run.
#include "graph/index_map.hpp"

#include <algorithm>
#include <cstdlib>

namespace ndfuse::graph {

std::optional<std::int64_t> count_slices(const Dims& loop, const IndexMap& map, std::int64_t size) {
  if (covers(loop, map.strides, size)) return 1;
  const std::int64_t read = distinct_size(loop, map.strides);
  if (size % read != 0) return std::nullopt;
  std::int64_t lowest = map.offset;
  for (std::size_t axis = 0; axis < loop.size(); ++axis)
    lowest += std::min<std::int64_t>(map.strides[axis], 0) * (loop[axis] - 1);
  // The stride of the missing axis is the size of the block that the axes inside it fill.
  std::int64_t block = 1;
  for (std::size_t round = 0; round < loop.size(); ++round) {
    for (std::size_t axis = 0; axis < loop.size(); ++axis)
      block *= std::abs(map.strides[axis]) == block ? loop[axis] : 1;
  }
  Dims extents = loop;
  Strides strides = map.strides;
  extents.push_back(size / read);
  strides.push_back(block);
  if (lowest % block != 0 || !covers(extents, strides, size)) return std::nullopt;
  return size / read;
}

std::optional<IndexMap> compose(const Dims& loop, const IndexMap& outer, const Dims& extents,
                                const IndexMap& inner) {
  Dims runs = extents;
  Strides steps = inner.strides;
  collapse(runs, std::array{&steps});
  IndexMap composed = {.offset = inner.offset, .strides = outer.strides};
  if (runs.size() == 1) {
    composed.offset += outer.offset * steps[0];
    for (std::int64_t& stride : composed.strides) stride *= steps[0];
    return composed;
  }
  const Strides run_strides = dense_strides(runs);
  for (std::size_t run = 0; run < runs.size(); ++run) {
    // A step along this run moves `unit` elements in the result, and `steps[run]` in the operand.
    const std::int64_t unit = run_strides[run];
    composed.offset += outer.offset / unit % runs[run] * steps[run];
    for (std::size_t axis = 0; axis < loop.size(); ++axis) {
      const std::int64_t stride = std::abs(outer.strides[axis]);
      if (stride < unit || stride >= unit * runs[run]) continue;
      if (stride % unit != 0 || unit * runs[run] % (stride * loop[axis]) != 0) return std::nullopt;
      composed.strides[axis] = outer.strides[axis] / unit * steps[run];
    }
  }
  return composed;
}

}  // namespace ndfuse::graph
