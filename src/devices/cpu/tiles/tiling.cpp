// Chooses a pass's row and column axes, the shape of its tiles, and the chunks of a streamed
// reduction.
#include "devices/cpu/tiles/tiling.hpp"

#include <bit>
#include <numeric>

namespace ndfuse::devices::cpu {
namespace {

/// Rows shorter than this would waste too much of the vectors, so the loop is then one long row.
constexpr std::int64_t shortest_row = 32;
/// With a shorter last axis, tiles that kept to it would spend too long on starting.
constexpr std::int64_t shortest_cut = 96;
/// Tile widths are multiples of this where they can be, to leave no partial vectors.
constexpr std::int64_t width_unit = 64;

/// Cuts the positions of `extents` into pieces of about `wanted`. If the last axis is at least
/// `least` or `wanted` long, no piece crosses its end, since an operand can then more often be used
/// in place.
Partition partition(const Dims& extents, std::int64_t wanted, std::int64_t least) {
  const std::int64_t total = product(extents);
  if (total <= wanted) return {.total = total, .span = total, .piece = total};
  const std::int64_t last = extents.back();
  if (last >= std::min(least, wanted)) {
    return {.total = total, .span = last, .piece = std::min(last, wanted)};
  }
  // Whole inner blocks make every tile of a broadcast operand the same, so it is gathered once.
  std::int64_t block = 1;
  for (std::size_t axis = extents.size(); block * extents[--axis] <= wanted;)
    block *= extents[axis];
  if (std::lcm(block, width_unit) <= wanted) block = std::lcm(block, width_unit);
  return {.total = total, .span = total, .piece = wanted / block * block};
}

std::int64_t whole_width(std::int64_t width) {
  return width < width_unit ? std::max<std::int64_t>(width, 1) : width / width_unit * width_unit;
}

}  // namespace

Grid::Grid(const Program& program) {
  const std::size_t rank = program.extents.size();
  const Dims kept = axis_range(0, program.kept_rank());
  const Dims reduced = axis_range(program.kept_rank(), rank);
  switch (program.reduced.style) {
    case ReducedAxes::Style::rows:
      row_axes = kept;
      col_axes = reduced;
      break;
    case ReducedAxes::Style::columns:
      row_axes = reduced;
      col_axes = kept;
      cuts_at_last_axis = kept.size() > 1 && program.extents[kept.back()] >= shortest_cut;
      break;
    case ReducedAxes::Style::streamed: {
      const std::size_t batch_rank = program.kept_rank() - program.reduced.inner_rank;
      row_axes = axis_range(0, batch_rank);
      Dims& taker = Streaming(program).is_narrow() ? col_axes : row_axes;
      for (const std::int64_t axis : reduced) taker.push_back(axis);
      for (const std::int64_t axis : axis_range(batch_rank, kept.size())) col_axes.push_back(axis);
      break;
    }
    case ReducedAxes::Style::none:
      if (rank < 2 || program.extents.back() < shortest_row) {
        col_axes = kept;
        break;
      }
      row_axes = axis_range(0, rank - 1);
      col_axes = axis_range(rank - 1, rank);
      // That axis becomes the innermost of the rows.
      if (const auto axis = program.crosswise_axis()) {
        std::rotate(row_axes.begin() + *axis, row_axes.begin() + *axis + 1, row_axes.end());
        crosswise = true;
      }
      break;
  }
}

Tiling::Tiling(const Program& program, const Grid& grid, std::int64_t elements) {
  constexpr std::int64_t smallest_tile = 512;
  constexpr std::int64_t crosswise_rows = 64;
  const Dims row_extents = select(program.extents, grid.row_axes);
  const Dims col_extents = select(program.extents, grid.col_axes);
  std::int64_t height = 1;
  if (program.reduced.style == ReducedAxes::Style::columns) height = product(row_extents);
  if (grid.crosswise) height = std::min(row_extents.back(), crosswise_rows);
  const std::int64_t width = program.reduced.style == ReducedAxes::Style::rows
                                 ? product(col_extents)
                                 : whole_width(elements / height);
  cols = partition(col_extents, width, ceil_div(smallest_tile, height));
  if (grid.cuts_at_last_axis)
    cols = {cols.total, col_extents.back(), std::min(col_extents.back(), width)};
  if (program.reduced.style != ReducedAxes::Style::columns) {
    height = std::max<std::int64_t>(elements / cols.piece, 1);
  }
  rows = partition(row_extents, height, ceil_div(smallest_tile, cols.piece));
}

Streaming::Streaming(const Program& program) : length(product(program.reduced.extents)) {
  constexpr std::int64_t most_partial_results = 256;
  constexpr std::int64_t nominal_width = 1024;
  constexpr std::int64_t least_chunk_elements = 65536;
  constexpr std::int64_t least_chunk_rows = 256;
  const std::size_t batch_rank = program.kept_rank() - program.reduced.inner_rank;
  for (std::size_t axis = 0; axis < program.kept_rank(); ++axis) {
    (axis < batch_rank ? batches : width) *= program.extents[axis];
  }
  if (is_narrow()) {
    // Few lanes keep the reads in order, which hardware prefetching needs; many fill the vectors.
    const std::int64_t narrow_lanes =
        std::has_single_bit(static_cast<std::uint64_t>(width)) ? 64 : 256;
    const auto most = static_cast<std::uint64_t>(std::min(narrow_lanes / width, length / 8));
    abreast = static_cast<std::int64_t>(std::bit_floor(most));
  }
  const std::int64_t wanted_chunks = std::min(
      {most_partial_results / (batches * ceil_div(width, nominal_width)),
       length * std::min(width, nominal_width) / least_chunk_elements, length / least_chunk_rows});
  chunk_length = round_up(ceil_div(length, std::max<std::int64_t>(wanted_chunks, 1)), granule());
}

}  // namespace ndfuse::devices::cpu
