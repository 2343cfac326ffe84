// A band has the same few columns of many rows. It moves when a read falls outside it.
#include "devices/cpu/band.hpp"

#include <numeric>

#include "devices/cpu/block_cache.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// A band starts and ends between elements of any dtype.
constexpr std::int64_t width_unit = sizeof(Cell);

}  // namespace

Crossing Crossing::of(const ir::Binding& operand, const Dims& extents, const Strides& strides) {
  Crossing made = {operand.blocks, operand.data, itemsize(operand.dtype)};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    made.begin += (extents[axis] - 1) * std::min<std::int64_t>(strides[axis], 0);
    made.bytes += (extents[axis] - 1) * std::abs(strides[axis]);
  }
  // The outermost axis that has longer strides inside it runs along the rows, and those run down.
  for (std::size_t outer = 0; outer < extents.size() && made.period == 0; ++outer) {
    made.step = std::abs(strides[outer]);
    std::int64_t reach = 0;
    for (std::size_t inner = outer + 1; inner < extents.size() && made.step != 0; ++inner) {
      if (std::abs(strides[inner]) <= made.step) continue;
      made.period = std::gcd(made.period, strides[inner]);
      reach += (extents[inner] - 1) * std::abs(strides[inner]);
    }
    if (made.period != 0) made.height = (reach / made.period) + 1;
  }
  return made;
}

Band::Band(const Crossing& of, std::int64_t share, ContextState& payer) noexcept
    : crossing(&of), height_(std::min(2 * of.height, ceil_div(of.bytes, of.period))) {
  std::int64_t width = std::max(of.period / share, tuning.decoded_bytes / height_);
  for (width = std::min(width, of.period); width >= width_unit && width_ == 0; width /= 2) {
    try {
      memory_ = Buffer(payer, height_ * round_up(width, width_unit));
      width_ = round_up(width, width_unit);
    } catch (const std::exception&) {
      continue;
    }
  }
}

void Band::move_to(std::int64_t row, std::int64_t col, BlockCache& cache) noexcept {
  const bool is_first = first_col_ == no_limit;
  if (!is_first && std::exchange(served_, 0) < memory_.bytes() / 256) ++wasted_moves_;
  // A quarter stays behind, for the tiles that lie across the old edge.
  const std::int64_t behind = !is_first && col < first_col_ ? width_ - (width_ / 4) : width_ / 4;
  first_col_ = std::max<std::int64_t>(std::min(col - behind, crossing->period - width_), 0);
  first_col_ = round_up(first_col_, width_unit);
  first_row_ = std::clamp<std::int64_t>(row - crossing->height, 0,
                                        ceil_div(crossing->bytes, crossing->period) - height_);
  for (std::int64_t i = 0; i < height_; ++i) {
    const std::int64_t start = ((first_row_ + i) * crossing->period) + first_col_;
    const std::byte* const end = crossing->begin + std::min(start + width_, crossing->bytes);
    std::byte* to = memory_.data() + (i * width_);
    for (const std::byte* at = crossing->begin + start; at < end;) {
      const BlockCache::Decoded block = cache.holding(*crossing->blocks, at);
      to = std::copy_n(block.data + (at - block.begin), std::min(end, block.end) - at, to);
      at = block.end;
    }
  }
}

std::int64_t Band::steps_within(std::int64_t row, std::int64_t col, std::int64_t stride,
                                std::int64_t most) const noexcept {
  if (stride == 0) return most;
  const bool goes_down = stride % crossing->period == 0;
  const std::int64_t place = goes_down ? row : col;
  const std::int64_t room = stride < 0 ? place : (goes_down ? height_ : width_) - 1 - place;
  return std::min((room / std::abs(goes_down ? stride / crossing->period : stride)) + 1, most);
}

bool Band::copy_out(Patch to, Patch from, std::int64_t rows, std::int64_t cols, CopyKernel copy,
                    BlockCache& cache) noexcept {
  constexpr int most_wasted = 4;
  const std::int64_t period = crossing->period;
  const auto goes_down = [&](std::int64_t stride) { return stride % period == 0; };
  const auto along = [&](std::int64_t stride, std::int64_t count) {
    return goes_down(stride) ? 0 : std::abs(stride) * count;
  };
  const auto in_band = [&](std::int64_t stride) {
    return goes_down(stride) ? stride / period * width_ : stride;
  };
  const std::int64_t reach = along(from.row_stride, rows) + along(from.col_stride, cols);
  if (width_ < std::min(4 * std::max({reach, crossing->step, width_unit}), period)) return false;
  const bool is_box = goes_down(from.row_stride) != goes_down(from.col_stride);
  for (std::int64_t i = 0, height = 0; i < rows; i += height) {
    for (std::int64_t j = 0, width = 0; j < cols; j += width) {
      const auto [row, col] = std::div(
          from.data + (i * from.row_stride) + (j * from.col_stride) - crossing->begin, period);
      if (row < first_row_ || row >= first_row_ + height_ || col < first_col_ ||
          col >= first_col_ + width_) {
        if (wasted_moves_ >= most_wasted) return false;
        move_to(row, col, cache);
      }
      const std::int64_t down = row - first_row_;
      const std::int64_t across = col - first_col_;
      width = steps_within(down, across, from.col_stride, cols - j);
      height = is_box && width == cols ? steps_within(down, across, from.row_stride, rows - i) : 1;
      copy({to.data + (i * to.row_stride) + (j * to.col_stride), to.row_stride, to.col_stride},
           {memory_.data() + (down * width_) + across, in_band(from.row_stride),
            in_band(from.col_stride)},
           height, width);
      served_ += height * width;
    }
  }
  return true;
}

}  // namespace ndfuse::devices::cpu
