// Gathers and scatters a tile by cutting it into strided boxes, and those into the 2-D patches that
// the copy kernels take.
#include "devices/cpu/tiles/window.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/tuning.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// Of up to `most` elements, `stride` apart from `address` on, how many start inside `block`.
std::int64_t steps_within(const BlockCache::Decoded& block, const std::byte* address,
                          std::int64_t stride, std::int64_t most) {
  if (stride == 0) return most;
  const std::int64_t room = stride > 0 ? block.end - address - 1 : block.begin - address;
  return std::min((room / stride) + 1, most);
}

/// Copies from a compressed operand, as much at a time as lies in one block.
void decode_patch(Patch to, Patch from, std::int64_t rows, std::int64_t cols, CopyKernel copy,
                  const CompressedBlocks& blocks, BlockCache& cache) {
  if (rows > 1 && from.row_stride != 0 && std::abs(from.row_stride) < std::abs(from.col_stride)) {
    std::swap(rows, cols);
    std::swap(to.row_stride, to.col_stride);
    std::swap(from.row_stride, from.col_stride);
  }
  for (std::int64_t row = 0, height = 0; row < rows; row += height) {
    for (std::int64_t col = 0, width = 0; col < cols; col += width) {
      const std::byte* const first = from.data + (row * from.row_stride) + (col * from.col_stride);
      const BlockCache::Decoded block = cache.holding(blocks, first);
      width = steps_within(block, first, from.col_stride, cols - col);
      height = width < cols ? 1 : steps_within(block, first, from.row_stride, rows - row);
      height =
          steps_within(block, first + ((width - 1) * from.col_stride), from.row_stride, height);
      copy({to.data + (row * to.row_stride) + (col * to.col_stride), to.row_stride, to.col_stride},
           {block.data + (first - block.begin), from.row_stride, from.col_stride}, height, width);
    }
  }
}

}  // namespace

Walk::Walk(const Dims& extents, const Strides& strides, const Dims& axes, std::int64_t item)
    : extents_(select(extents, axes)), strides_(select(strides, axes)) {
  collapse(extents_, std::array{&strides_});
  if (extents_.empty()) {
    extents_.push_back(1);
    strides_.push_back(0);
  }
  for (std::int64_t& stride : strides_) stride *= item;
  if (strides_[0] == 0) period_ = product(extents_) / extents_[0];
}

Window::Window(const ir::Binding& operand, std::int64_t item, Walk rows, Walk cols)
    : operand_(&operand),
      blocks_(operand.blocks),
      item_(item),
      rows_(std::move(rows)),
      cols_(std::move(cols)) {
  if (blocks_ == nullptr) return;
  Dims extents = rows_.extents_;
  Strides strides = rows_.strides_;
  for (const std::int64_t extent : cols_.extents_) extents.push_back(extent);
  for (const std::int64_t stride : cols_.strides_) strides.push_back(stride);
  crossing_ = Crossing::of(operand, extents, strides);
}

/// A block that is strided both in memory and in the tile's buffer.
struct Window::Box {
  struct Axis {
    std::int64_t extent;
    std::int64_t memory_stride;
    std::int64_t tile_stride;
  };

  // Each axis has two or more positions, and their product fits in 64 bits, so 64 axes are enough.
  std::array<Axis, 64> axes;
  std::size_t rank = 0;

  /// The copy kernel takes the last two axes. This makes the last but one the axis that gives it
  /// the best rows: one that is contiguous in memory, or else the longest.
  void choose_rows(std::int64_t item) {
    while (rank < 2) {
      axes[rank] = {.extent = 1, .memory_stride = 0, .tile_stride = 0};
      std::swap(axes[0], axes[rank++]);
    }
    const auto merit = [&](const Axis& axis) {
      return std::pair(axis.memory_stride == item && axis.extent >= 4, axis.extent);
    };
    std::swap(*std::ranges::max_element(axes.data(), axes.data() + rank - 1, {}, merit),
              axes[rank - 2]);
  }

  template <class Move>
  void transfer(std::size_t axis, std::byte* memory, std::byte* buffer, const Move& move) const {
    const Axis& outer = axes[axis];
    if (axis + 2 < rank) {
      for (std::int64_t i = 0; i < outer.extent; ++i) {
        transfer(axis + 1, memory + (i * outer.memory_stride), buffer + (i * outer.tile_stride),
                 move);
      }
      return;
    }
    const Axis& inner = axes[axis + 1];
    const Patch in_memory = {memory, outer.memory_stride, inner.memory_stride};
    const Patch in_tile = {buffer, outer.tile_stride, inner.tile_stride};
    move(in_memory, in_tile, outer.extent, inner.extent);
  }
};

std::int64_t Window::take_block(const Walk& walk, Range range, std::int64_t tile_stride, Box& box) {
  const Dims& extents = walk.extents_;
  std::size_t first = extents.size() - 1;
  std::int64_t inner = 1;
  while (first > 0 && inner * extents[first] <= range.count &&
         range.begin % (inner * extents[first]) == 0) {
    inner *= extents[first--];
  }
  const std::int64_t length =
      std::min(range.count / inner, extents[first] - (range.begin / inner % extents[first]));
  const std::int64_t size = length * inner;
  std::int64_t step = size;
  for (std::size_t axis = first; axis < extents.size(); ++axis) {
    const std::int64_t extent = axis == first ? length : extents[axis];
    step /= extent;
    if (extent > 1) box.axes[box.rank++] = {extent, walk.strides_[axis], step * tile_stride};
  }
  return size;
}

template <class Move>
void Window::transfer(const Tile& tile, Patch buffer, const Move& move) const {
  Box box;
  for (std::int64_t row = 0, height = 0; row < tile.rows.count; row += height) {
    for (std::int64_t col = 0, width = 0; col < tile.cols.count; col += width) {
      const Tile rest = {.rows = {tile.rows.begin + row, tile.rows.count - row},
                         .cols = {tile.cols.begin + col, tile.cols.count - col}};
      box.rank = 0;
      height = take_block(rows_, rest.rows, buffer.row_stride, box);
      width = take_block(cols_, rest.cols, buffer.col_stride, box);
      box.choose_rows(item_);
      box.transfer(0, origin(rest),
                   buffer.data + (row * buffer.row_stride) + (col * buffer.col_stride), move);
    }
  }
}

Rows Window::locate(const Tile& tile, BlockCache& cache) const noexcept {
  const Rows rows = even_rows(tile, item_);
  if (rows.data == nullptr) return {};
  const BlockCache::Decoded block = cache.holding(*blocks_, rows.data);
  const std::byte* const last = rows.data + ((tile.rows.count - 1) * rows.stride);
  if (last < block.begin ||
      std::max<const std::byte*>(rows.data, last) + (tile.cols.count * item_) > block.end)
    return {};
  return {block.data + (rows.data - block.begin), rows.stride};
}

void Window::gather(const Tile& tile, Patch to, CopyKernel copy, BlockCache* cache) const {
  transfer(tile, to, [&](Patch in_memory, Patch in_tile, std::int64_t rows, std::int64_t cols) {
    if (blocks_ == nullptr) return copy(in_tile, in_memory, rows, cols);
    Band* const band = cache->band_for(crossing_);
    if (band == nullptr || !band->copy_out(in_tile, in_memory, rows, cols, copy, *cache))
      decode_patch(in_tile, in_memory, rows, cols, copy, *blocks_, *cache);
  });
}

void Window::scatter(const Tile& tile, Patch from, CopyKernel copy) const {
  transfer(tile, from, copy);
}

Extent Window::reach(const Tile& tile) const noexcept {
  struct Axis {
    std::int64_t count;
    std::int64_t stride;
  };
  std::byte* first = origin(tile);
  const auto ascending = [&](const Walk& walk, Range range) {
    const std::int64_t count = std::min(walk.run_length(range.begin), range.count);
    if (walk.inner_stride() < 0) first += (count - 1) * walk.inner_stride();
    return walk.inner_stride() == 0 || count == 1 ? Axis{1, 0}
                                                  : Axis{count, std::abs(walk.inner_stride())};
  };
  Axis outer = ascending(rows_, tile.rows);
  Axis inner = ascending(cols_, tile.cols);
  if (outer.stride < inner.stride) std::swap(outer, inner);
  const std::int64_t row_bytes = ((inner.count - 1) * inner.stride) + item_;
  if (inner.stride > cache_line) return {};
  if (outer.stride <= row_bytes + cache_line)
    return {{first}, 1, ((outer.count - 1) * outer.stride) + row_bytes};
  return {
      {first, outer.stride},
      outer.count,
      row_bytes + (-reinterpret_cast<std::uintptr_t>(first) % cache_line != 0 ? cache_line : 0)};
}

std::int64_t Window::reach_per_element() const noexcept {
  const std::int64_t step = std::abs(cols_.inner_stride());
  return std::abs(rows_.inner_stride()) == item_ || step > cache_line ? item_
                                                                      : std::max(step, item_);
}

Tile Window::first_like(Tile tile) const noexcept {
  if (rows_.period() != 0) tile.rows.begin %= rows_.period();
  if (cols_.period() != 0) tile.cols.begin %= cols_.period();
  return tile;
}

void Window::write_offsets(const Tile& tile, std::int64_t base, Rows to,
                           const Kernels& kernels) const noexcept {
  const std::int64_t stride = cols_.inner_stride();
  for (std::int64_t row = 0; row < tile.rows.count; ++row) {
    auto* const out = reinterpret_cast<std::int64_t*>(to.data + (row * to.stride));
    const std::int64_t row_offset = base + rows_.offset(tile.rows.begin + row);
    for (std::int64_t col = 0, run = 0; col < tile.cols.count; col += run) {
      run = std::min(cols_.run_length(tile.cols.begin + col), tile.cols.count - col);
      const std::int64_t first = row_offset + cols_.offset(tile.cols.begin + col);
      kernels.count_from(out + col, first, stride, run);
    }
  }
}

}  // namespace ndfuse::devices::cpu
