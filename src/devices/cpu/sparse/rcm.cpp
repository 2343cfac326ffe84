// The reverse Cuthill-McKee ordering, which narrows a sparse matrix's band. Each component is
// searched breadth first, from the pseudo-peripheral start of A. George and J. W. H. Liu.
#include <span>

#include "devices/cpu/sparse/kernels.hpp"

namespace ndfuse::devices::cpu {
namespace {

class Search {
 public:
  Search(const Csr& graph, std::byte* seen) : graph_(graph), seen_(seen) {}

  /// Writes the component of `root` to `order`, breadth first, and returns its size. The search
  /// starts again from a node of its last level for as long as that makes it deeper.
  std::int64_t from_far_end(std::int64_t root, std::int64_t* order) {
    // The depth seldom grows more than twice, and the bound keeps the time linear.
    constexpr int most_tries = 8;
    Levels levels = from(root, order);
    for (int tries = 0; tries < most_tries; ++tries) {
      const std::int64_t farthest =
          *std::ranges::min_element(order + levels.last_start, order + levels.size, {},
                                    [&](auto node) { return rank_of(node); });
      for (const std::int64_t node : std::span(order, levels.size)) seen_[node] = {};
      const std::int64_t depth = std::exchange(levels, from(farthest, order)).depth;
      if (levels.depth <= depth) break;
    }
    return levels.size;
  }

 private:
  /// What one search found: its nodes, its depth, and where in the order its last level starts.
  struct Levels {
    std::int64_t size = 1;
    std::int64_t depth = 0;
    std::int64_t last_start = 0;
  };

  /// Nodes are taken by ascending degree, and then by number.
  std::pair<std::int64_t, std::int64_t> rank_of(std::int64_t node) const {
    return {graph_.starts[node + 1] - graph_.starts[node], node};
  }

  Levels from(std::int64_t root, std::int64_t* order) {
    Levels levels;
    order[0] = root;
    seen_[root] = std::byte{1};
    for (std::int64_t next = 0, level_end = 1; next < levels.size; ++next) {
      if (next == level_end) {
        ++levels.depth;
        levels.last_start = std::exchange(level_end, levels.size);
      }
      const std::int64_t first_new = levels.size;
      for (std::int64_t at = graph_.starts[order[next]]; at < graph_.starts[order[next] + 1];
           ++at) {
        const std::int64_t node = graph_.indices[at];
        if (std::exchange(seen_[node], std::byte{1}) == std::byte{}) order[levels.size++] = node;
      }
      std::ranges::sort(order + first_new, order + levels.size, {},
                        [&](auto node) { return rank_of(node); });
    }
    return levels;
  }

  Compressed<void, std::int64_t> graph_;
  std::byte* seen_;
};

}  // namespace

void order_by_rcm(const OrderingJob& job, ContextState& payer) {
  const std::int64_t n = job.a.rows;
  const Buffer seen(payer, n);
  std::fill_n(seen.data(), n, std::byte{});
  Search search(job.a, seen.data());
  auto* const order = job.out.as<std::int64_t>();
  for (std::int64_t node = 0, placed = 0; node < n; ++node) {
    if (seen.data()[node] == std::byte{}) placed += search.from_far_end(node, order + placed);
  }
  std::reverse(order, order + n);
}

}  // namespace ndfuse::devices::cpu
