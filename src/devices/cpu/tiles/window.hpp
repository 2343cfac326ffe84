// How a pass reaches an operand's memory, whatever its strides. A `Worker` uses a tile in place
// where it can, and otherwise gathers it into scratch or scatters it from there.
#pragma once

#include <cstdint>

#include "core/layout.hpp"
#include "devices/cpu/block_cache.hpp"
#include "devices/cpu/kernels/kernels.hpp"

namespace ndfuse::devices::cpu {

/// A rectangle of the loop, seen as a matrix whose rows and columns are each a group of axes.
struct Tile {
  Range rows;
  Range cols;

  friend bool operator==(const Tile&, const Tile&) = default;
};

/// Evenly spaced runs of bytes.
struct Extent {
  Rows rows;
  std::int64_t count = 0;
  std::int64_t row_bytes = 0;
};

/// How one operand steps along a group of axes: the rows or the columns of the `Grid`. A position
/// counts through those axes in C order.
class Walk {
 public:
  Walk(const Dims& extents, const Strides& strides, const Dims& axes, std::int64_t item);

  /// The stride of the innermost axis. Strides and offsets are in bytes.
  std::int64_t inner_stride() const noexcept { return strides_.back(); }
  /// Whether all positions are evenly spaced.
  bool is_even() const noexcept { return extents_.size() == 1; }
  /// Whether every position is the same element, as when the operand is broadcast.
  bool stands_still() const noexcept { return is_even() && strides_[0] == 0; }
  /// After how many positions the offsets repeat, or 0 if they never do.
  std::int64_t period() const noexcept { return period_; }
  /// How many positions from `position` on are evenly spaced.
  std::int64_t run_length(std::int64_t position) const noexcept {
    return extents_.back() - (is_even() ? position : position % extents_.back());
  }
  std::int64_t offset(std::int64_t position) const noexcept {
    std::int64_t total = 0;
    for (std::size_t axis = extents_.size() - 1; axis > 0; --axis) {
      total += position % extents_[axis] * strides_[axis];
      position /= extents_[axis];
    }
    return total + (position * strides_[0]);
  }

 private:
  friend class Window;

  Dims extents_;
  Strides strides_;
  std::int64_t period_ = 0;
};

/// One operand's memory, addressed by tiles.
class Window {
 public:
  /// `operand` must outlive the window, and may get another address between passes.
  Window(const ir::Binding& operand, std::int64_t item, Walk rows, Walk cols);

  const Walk& rows() const noexcept { return rows_; }
  const Walk& cols() const noexcept { return cols_; }
  std::int64_t item() const noexcept { return item_; }

  /// Where the tile lies, if it is not compressed, its rows are evenly spaced, and its columns are
  /// `pitch` bytes apart. Otherwise the result's `data` is null.
  Rows locate(const Tile& tile, std::int64_t pitch) const noexcept {
    return blocks_ == nullptr ? even_rows(tile, pitch) : Rows{};
  }
  /// `locate` for a compressed operand, whose tile must also lie within one decoded block. The
  /// result is valid until the operand is next read.
  Rows locate(const Tile& tile, BlockCache& cache) const noexcept;

  std::byte* origin(const Tile& tile) const noexcept {
    return operand_->data + rows_.offset(tile.rows.begin) + cols_.offset(tile.cols.begin);
  }

  /// The memory to prefetch for the tile, or for as much of its start as is evenly spaced. Empty if
  /// its elements are more than a cache line apart.
  Extent reach(const Tile& tile) const noexcept;
  /// The bytes that come from memory with each element.
  std::int64_t reach_per_element() const noexcept;

  /// The first tile that holds the same elements as `tile`. The tiles of a broadcast operand
  /// repeat, so this tells a worker that it has gathered those elements already.
  Tile first_like(Tile tile) const noexcept;

  /// Copies the tile's elements to `to`. `cache` may be null unless the operand is compressed.
  void gather(const Tile& tile, Patch to, CopyKernel copy, BlockCache* cache) const;
  void scatter(const Tile& tile, Patch from, CopyKernel copy) const;

  /// For a position step: writes `base` plus each element's offset.
  void write_offsets(const Tile& tile, std::int64_t base, Rows to,
                     const Kernels& kernels) const noexcept;

 private:
  struct Box;

  Rows even_rows(const Tile& tile, std::int64_t pitch) const noexcept {
    const bool is_spaced =
        tile.cols.count == 1 ||
        (cols_.inner_stride() == pitch && cols_.run_length(tile.cols.begin) >= tile.cols.count);
    if (!is_spaced || rows_.run_length(tile.rows.begin) < tile.rows.count) return {};
    return {.data = origin(tile), .stride = rows_.inner_stride()};
  }

  /// Finds the largest strided block of `walk` at the start of `range`, adds its axes to `box`, and
  /// returns how many positions it has.
  static std::int64_t take_block(const Walk& walk, Range range, std::int64_t tile_stride, Box& box);
  /// Calls `move(in_memory, in_tile, rows, cols)` for patches that make up the tile.
  template <class Move>
  void transfer(const Tile& tile, Patch buffer, const Move& move) const;

  const ir::Binding* operand_;
  const CompressedBlocks* blocks_;
  std::int64_t item_;
  Walk rows_;
  Walk cols_;
  Crossing crossing_;
};

}  // namespace ndfuse::devices::cpu
