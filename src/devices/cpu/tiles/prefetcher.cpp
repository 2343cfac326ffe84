// Chooses the loads that are worth prefetching, and finds their memory in the next tile.
#include "devices/cpu/tiles/prefetcher.hpp"

#include <algorithm>
#include <utility>

namespace ndfuse::devices::cpu {

bool comes_from_memory(const Program& program, const Binding& load) {
  constexpr std::int64_t cached_bytes = std::int64_t{512} << 10U;
  const std::int64_t size = distinct_size(program.extents, load.strides);
  const std::int64_t bytes = size * itemsize(load.dtype);
  if (bytes < tuning.prefetch_bytes || size < product(program.extents) / 16) return false;
  // A pass that fits the last-level cache is only slowed by prefetching.
  std::int64_t total = 0;
  for (const auto* operands : {&program.inputs, &program.stores}) {
    for (const Binding& x : *operands) {
      if (x.data != nullptr) total += distinct_size(program.extents, x.strides) * itemsize(x.dtype);
    }
  }
  if (total <= 4 * tuning.prefetch_bytes) return false;
  // In a stencil, such as `x[:-1] + x[1:]`, the load at the highest address goes ahead, and leaves
  // its cache lines for the others.
  const Footprint reach = load.footprint(program.extents);
  const bool is_dense = std::cmp_less(reach.end - reach.begin, bytes + (bytes / 4));
  return std::ranges::none_of(program.inputs, [&](const Binding& other) {
    return other.strides == load.strides && other.data > load.data &&
           other.data - load.data < (is_dense ? cached_bytes : 64);
  });
}

Prefetcher::Prefetcher(const TileLoop& loop) noexcept : loop_(loop) {
  constexpr std::int64_t burst_bytes = 1024;
  if (loop.prefetched.empty()) return;
  for (const TileLoop::Call& call : loop.calls) {
    if (call.space == Space::tile) cost_ += call.cost;
  }
  cost_ += std::ranges::count_if(loop.streams, &TileLoop::Stream::by_elements);
  for (const int window : loop.prefetched) bytes_ += loop.windows[window].reach_per_element();
  burst_work_ = std::max<std::int64_t>(burst_bytes * cost_ / bytes_, 1);
}

void Prefetcher::aim(const Tile& next) noexcept {
  count_ = 0;
  credit_ = 0;
  done_ = 0;
  if (cost_ == 0 || !trial_.wants(next.rows.count * next.cols.count * bytes_)) return;
  for (const int index : loop_.prefetched) {
    const Window& window = loop_.windows[index];
    Tile rest = next;
    while (rest.cols.count > 0 && count_ < extents_.size()) {
      extents_[count_] = window.reach(rest);
      if (extents_[count_].count == 0) break;
      ++count_;
      const std::int64_t run = window.cols().run_length(rest.cols.begin);
      rest.cols = {rest.cols.begin + run, rest.cols.count - run};
    }
  }
  std::reverse(extents_.begin(), extents_.begin() + count_);
}

}  // namespace ndfuse::devices::cpu
