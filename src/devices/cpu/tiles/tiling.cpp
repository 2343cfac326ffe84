// Chooses a pass's row and column axes, the shape of its tiles, and the chunks of a streamed
// reduction.
#include "devices/cpu/tiles/tiling.hpp"

#include <bit>
#include <numeric>

namespace ndfuse::devices::cpu {
namespace {

/// Rows shorter than this would waste too much of the vectors, so the loop is then one long row.
constexpr std::int64_t shortest_row = 32;
/// Tiles keep within the last of several axes if that leaves them at least so many elements.
constexpr std::int64_t least_in_span = 512;
/// Tile widths are multiples of this where they can be, to leave no partial vectors.
constexpr std::int64_t width_unit = 64;

/// The span of a group of axes, in a loop that has so many elements `across` that group.
std::int64_t span_of(const Dims& extents, std::int64_t across) {
  return !extents.empty() && extents.back() * across >= least_in_span ? extents.back()
                                                                      : product(extents);
}

/// Cuts the positions of `extents` into pieces of about `wanted`, none crossing a multiple of
/// `span`.
Partition partition(const Dims& extents, std::int64_t span, std::int64_t wanted) {
  const std::int64_t total = product(extents);
  if (span < total || total <= wanted)
    return {.total = total, .span = span, .piece = std::min(span, wanted)};
  // Whole inner blocks make every tile of a broadcast operand the same, so it is gathered once.
  std::int64_t block = 1;
  for (std::size_t axis = extents.size(); block * extents[--axis] <= wanted;)
    block *= extents[axis];
  if (extents.size() > 1 && std::lcm(block, width_unit) <= wanted)
    block = std::lcm(block, width_unit);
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
      break;
    case ReducedAxes::Style::streamed: {
      const std::size_t batch_rank = program.kept_rank() - program.reduced.inner_rank;
      row_axes = axis_range(0, batch_rank);
      const Streaming shape(program);
      const auto first_column =
          static_cast<std::int64_t>(rank - (shape.is_narrow() ? shape.segment_rank : 0));
      for (const std::int64_t axis : reduced)
        (axis < first_column ? row_axes : col_axes).push_back(axis);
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
  const Dims rows = select(program.extents, row_axes);
  const Dims cols = select(program.extents, col_axes);
  row_span = program.reduced.style == ReducedAxes::Style::columns ? product(rows)
                                                                  : span_of(rows, product(cols));
  col_span = program.reduced.style == ReducedAxes::Style::columns ? span_of(cols, product(rows))
                                                                  : product(cols);
  if (program.reduced.style != ReducedAxes::Style::streamed) return;
  // A tile keeps to one matrix. A wide one may not cut a group of rows.
  const Streaming shape(program);
  row_span = shape.is_narrow() ? std::min(row_span, shape.length / shape.segment) : shape.length;
}

Tiling::Tiling(const Program& program, const Grid& grid, std::int64_t elements) {
  constexpr std::int64_t crosswise_rows = 64;
  const Dims row_extents = select(program.extents, grid.row_axes);
  const Dims col_extents = select(program.extents, grid.col_axes);
  std::int64_t height = 1;
  if (program.reduced.style == ReducedAxes::Style::columns) height = product(row_extents);
  if (grid.crosswise) height = std::min(row_extents.back(), crosswise_rows);
  const std::int64_t width = program.reduced.style == ReducedAxes::Style::rows
                                 ? product(col_extents)
                                 : whole_width(elements / height);
  cols = partition(col_extents, grid.col_span, width);

  if (program.reduced.style != ReducedAxes::Style::columns) {
    height = std::max<std::int64_t>(elements / cols.piece, 1);
  }
  rows = partition(row_extents, grid.row_span, height);
}

Streaming::Streaming(const Program& program) : length(product(program.reduced.extents)) {
  constexpr std::int64_t most_partial_results = 256;
  constexpr std::int64_t nominal_width = 1024;
  constexpr std::int64_t least_chunk_elements = 65536;
  constexpr std::int64_t least_chunk_rows = 256;
  constexpr std::int64_t least_segment = 128;
  const std::size_t batch_rank = program.kept_rank() - program.reduced.inner_rank;
  for (std::size_t axis = 0; axis < program.kept_rank(); ++axis) {
    (axis < batch_rank ? batches : width) *= program.extents[axis];
  }
  const Dims& reduced = program.reduced.extents;
  while (segment_rank < reduced.size() && (width > 1 || segment < least_segment))
    segment *= reduced[reduced.size() - ++segment_rank];
  if (is_narrow()) {
    // Few lanes keep the reads in order, which hardware prefetching needs; many fill the vectors.
    const std::int64_t narrow_lanes =
        std::has_single_bit(static_cast<std::uint64_t>(width)) ? 64 : 256;
    const auto most = static_cast<std::uint64_t>(std::min(narrow_lanes / width, length / 8));
    abreast = static_cast<std::int64_t>(std::bit_floor(most));
  }
  const auto chunks_at = [&](std::int64_t least_elements, std::int64_t least_rows) {
    return std::min({most_partial_results / (batches * ceil_div(width, nominal_width)),
                     length * std::min(width, nominal_width) / least_elements,
                     length / least_rows});
  };
  // Work that fits the cache gets a few shorter chunks, so that threads can share it too.
  const std::int64_t few = chunks_at(least_chunk_elements / 8, least_chunk_rows / 8);
  const std::int64_t wanted_chunks =
      std::max<std::int64_t>(chunks_at(least_chunk_elements, least_chunk_rows),
                             few >= 4 ? 4 : std::min<std::int64_t>(few, 2));
  chunk_length = round_up(ceil_div(length, std::max<std::int64_t>(wanted_chunks, 1)), granule());
}

}  // namespace ndfuse::devices::cpu
