// The thresholds at which the graph and the back ends change strategy.
#pragma once

#include <cstdint>

namespace ndfuse {

inline constexpr std::int64_t cache_line = 64;

/// The engine's internal limits, in one place. None changes a result's bits. Tests shrink them, so
/// that small arrays take the paths of large ones; nothing else writes them.
struct Tuning {
  /// An op on stored operands with a loop no longer than this runs at once.
  std::int64_t eager_elements = 1024;
  /// An op on up to this many bytes also runs at once if it can be a `Sweep`, since computing it
  /// takes less time than recording it would.
  std::int64_t eager_bytes = std::int64_t{32} << 10U;
  /// The most pending nodes in one expression.
  int expression_nodes = 96;
  /// The most index maps through which one pass computes a node. `y + y.T` reads `y` through two.
  int maps_per_node = 2;
  /// The most pending arrays that one pass is asked to store.
  int roots_per_pass = 8;
  /// An inflated array (a broadcast of far smaller ones) of more than this is stored only if its
  /// own values are asked for. Otherwise each reader computes it again.
  std::int64_t largest_inflated_bytes = std::int64_t{256} << 20U;
  /// Orphans (storage that only pending nodes keep alive) may hold this much before their readers
  /// are evaluated to free them.
  std::int64_t orphan_slack_bytes = std::int64_t{8} << 20U;
  /// The most elements in a CPU tile that a long reduction goes over again. Any other tile may have
  /// twice as many. A tile that has to hold a whole row may be larger still.
  std::int64_t tile_elements = 4096;
  /// A CPU pass with fewer elements is not worth generating code for.
  std::int64_t generated_elements = 2048;
  /// The most executable memory that the cache of generated loops keeps.
  std::int64_t generated_code_bytes = std::int64_t{8} << 20U;
  /// A CPU pass prefetches the next tile of each operand that is at least this large.
  std::int64_t prefetch_bytes = std::int64_t{4} << 20U;
  /// A CPU pass that writes this much to one array bypasses the cache.
  std::int64_t streaming_bytes = std::int64_t{16} << 20U;
  /// The most scores that attention holds at a time on the CPU.
  std::int64_t score_block_bytes = std::int64_t{1} << 20U;
  /// The most scores, or copied windows of a convolution, that a GPU holds at a time.
  std::int64_t window_block_bytes = std::int64_t{64} << 20U;
  /// The size of a compressed array's blocks, once decoded.
  std::int64_t block_bytes = std::int64_t{128} << 10U;
  /// The most that one thread keeps decoded of each compressed operand, to read it again.
  std::int64_t decoded_bytes = std::int64_t{16} << 20U;
  /// A GPU kernel has 32-bit indices if its loop and operands are no longer than this. The rest of
  /// their range is room for partial tiles and idle threads.
  std::int64_t narrow_index_limit = std::int64_t{1} << 28U;
  /// The most thread blocks in a GPU launch. With more work, each block takes several shares.
  std::int64_t most_blocks = std::int64_t{1} << 20U;
  /// The most kernels that stay loaded on each GPU.
  std::int64_t loaded_kernels = 2048;

  /// A cheap op that has nothing to fuse with, as a write has not, is a `Sweep` up to this size.
  constexpr std::int64_t swept_bytes() const noexcept { return 16 * eager_bytes; }
};

inline constinit Tuning tuning;

}  // namespace ndfuse
