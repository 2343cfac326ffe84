// Software prefetching for passes over large operands. Each `Worker` has a `Prefetcher`, and makes
// its calls through `in_pieces`.
#pragma once

#include <array>
#include <cstdint>

#include "core/tuning.hpp"
#include "devices/cpu/tiles/prefetch_trial.hpp"
#include "devices/cpu/tiles/tile_loop.hpp"

namespace ndfuse::devices::cpu {

/// Whether a load is worth prefetching: it is large, and no other load has just brought its cache
/// lines in.
bool comes_from_memory(const Program& program, const Binding& load);

/// Fetches the next tile's operands a few cache lines at a time, in step with the work on this one.
/// Otherwise memory would stand idle during each step that reads only scratch.
class Prefetcher {
 public:
  explicit Prefetcher(const TileLoop& loop) noexcept;

  /// Notes which memory the tile `next` reads, for `in_pieces` to fetch during the current tile.
  void aim(const Tile& next) noexcept;

  /// Runs `part(rows, cols)` over a tile in pieces, and fetches some of the next tile before each.
  /// Fetching it all at once would stall until most of it had arrived. `cost` is the work of one
  /// element, in additions. A piece has a multiple of `unit` columns and of `group` rows, or else
  /// all that are left.
  template <class Part>
  void in_pieces(std::int64_t rows, std::int64_t cols, int cost, Part part, std::int64_t unit = 128,
                 std::int64_t group = 1) noexcept {
    if (count_ == 0 || cost == 0) return part(Range{0, rows}, Range{0, cols});
    const std::int64_t piece = burst_work_ / cost;
    const std::int64_t height = round_up(std::max<std::int64_t>(piece / cols, 1), group);
    const std::int64_t width = cols < 2 * piece ? cols : round_up(piece + 1, unit);
    for (std::int64_t row = 0; row < rows; row += height) {
      for (std::int64_t col = 0; col < cols; col += width) {
        const Tile tile = {{row, std::min(height, rows - row)}, {col, std::min(width, cols - col)}};
        advance(tile.rows.count * tile.cols.count * cost);
        part(tile.rows, tile.cols);
      }
    }
  }

 private:
  /// Fetches the share of the next tile that goes with `work` additions.
  void advance(std::int64_t work) noexcept {
    for (credit_ += work * bytes_; credit_ > 0 && count_ > 0;) {
      Extent& extent = extents_[count_ - 1];
      const std::int64_t lines = std::min(ceil_div(extent.row_bytes - done_, cache_line), 8L);
      for (std::int64_t line = 0; line < lines; ++line, done_ += cache_line)
        __builtin_prefetch(extent.rows.data + done_, 0, 2);
      credit_ -= lines * cache_line * cost_;
      if (done_ < extent.row_bytes) continue;
      done_ = 0;
      if (--extent.count == 0) --count_;
      else extent.rows.data += extent.rows.stride;
    }
  }

  const TileLoop& loop_;
  PrefetchTrial trial_;
  /// For one element: the work of all the loop's calls, in additions, and the bytes to fetch.
  std::int64_t cost_ = 0;
  std::int64_t bytes_ = 0;
  /// The work between two bursts of fetches, in additions.
  std::int64_t burst_work_ = 0;
  /// The memory that is still to fetch, as a stack of `count_` extents.
  std::array<Extent, 12> extents_;
  std::size_t count_ = 0;
  /// The bytes that have been fetched of the top extent's current row.
  std::int64_t done_ = 0;
  /// The bytes that the work so far entitles it to fetch, times `cost_`.
  std::int64_t credit_ = 0;
};

}  // namespace ndfuse::devices::cpu
