// Runs a pass with no streamed reduction. Its tiles are independent, so any thread may take any.
#include "devices/cpu/tiles/pass.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// One thread's state for `Pass::share_out`. Tiles are numbered row by row.
class TileRunner {
 public:
  TileRunner(const TileLoop& loop, const Tiling& tiling, Arena& scratch, BlockCache* cache) noexcept
      : tiling_(tiling), worker_(loop, tiling.rows.piece, tiling.cols.piece, scratch, cache) {}

  bool run(Range tiles, PollCounter& polls) noexcept {
    const std::int64_t across = tiling_.cols.count();
    Tile tile = {.rows = tiling_.rows[tiles.begin / across],
                 .cols = tiling_.cols[tiles.begin % across]};
    for (std::int64_t done = 0; done < tiles.count; ++done) {
      Tile next = {.rows = tile.rows, .cols = tiling_.cols.after(tile.cols)};
      if (next.cols.begin == 0) next.rows = tiling_.rows.after(tile.rows);
      worker_.run(tile, next);
      if (polls.should_stop_after(tile.rows.count * tile.cols.count)) return false;
      tile = next;
    }
    return true;
  }

 private:
  const Tiling& tiling_;
  Worker worker_;
};

}  // namespace

void run_tiled(const Pass& pass) {
  const Tiling tiling(pass.program, pass.grid, pass.tile_elements);
  pass.share_out<TileRunner>(tiling.rows.count() * tiling.cols.count(), pass.loop, tiling);
}

}  // namespace ndfuse::devices::cpu
