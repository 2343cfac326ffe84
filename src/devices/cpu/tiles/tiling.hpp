// The geometry of a pass: how its loop is seen as a matrix, and how that is cut into tiles.
#pragma once

#include <algorithm>
#include <cstdint>

#include "devices/cpu/tiles/window.hpp"
#include "ir/program.hpp"

namespace ndfuse::devices::cpu {

/// A program's loop, seen as a matrix. Each axis of the loop belongs to the rows or to the columns,
/// and each group of axes is counted through in C order.
struct Grid {
  Dims row_axes;
  Dims col_axes;
  /// Whether some operand's elements are closest along a row axis, as a transposed one's are, so
  /// that tiles should be square.
  bool crosswise = false;
  /// No tile crosses a multiple of these, so an operand that is evenly spaced within them is so in
  /// every tile.
  std::int64_t row_span = 1;
  std::int64_t col_span = 1;

  explicit Grid(const Program& program);
};

/// Cuts `total` positions into pieces of at most `piece`, none crossing a multiple of `span`.
struct Partition {
  std::int64_t total = 1;
  std::int64_t span = 1;
  std::int64_t piece = 1;

  std::int64_t count() const noexcept { return total / span * ceil_div(span, piece); }
  Range operator[](std::int64_t index) const noexcept {
    const std::int64_t per_span = ceil_div(span, piece);
    const std::int64_t within = index % per_span * piece;
    return {.begin = (index / per_span * span) + within, .count = std::min(piece, span - within)};
  }
  /// The piece after `range`, wrapping to the first. Unlike `[]` it rarely divides.
  Range after(Range range) const noexcept {
    const std::int64_t begin = range.begin + range.count == total ? 0 : range.begin + range.count;
    const std::int64_t within = span == total ? begin : begin % span;
    return {.begin = begin, .count = std::min(piece, span - within)};
  }
};

/// The tiles of a program with no streamed reduction.
struct Tiling {
  Partition rows;
  Partition cols;

  /// Tiles of about `elements`.
  Tiling(const Program& program, const Grid& grid, std::int64_t elements);
};

/// The shape of a streamed reduction: `batches` matrices of `length` rows and `width` columns, each
/// reduced down its columns. All of it follows from the extents and the reduced axes, never from
/// the threads or the tile size, and so does the order of summation.
struct Streaming {
  std::int64_t batches = 1;
  std::int64_t length = 1;
  std::int64_t width = 1;
  /// To fill the vectors, this many consecutive rows of a narrow matrix are read as one row.
  std::int64_t abreast = 1;
  /// A matrix of one column is cut into *segments* of so many rows, which are its `segment_rank`
  /// innermost reduced axes. Runs start anew with each segment, so a tile can be several whole
  /// segments, wherever each lies. Any other matrix is one segment.
  std::int64_t segment = 1;
  std::size_t segment_rank = 0;
  /// The usual rows in a chunk. Threads reduce chunks separately, and their results are merged in
  /// order.
  std::int64_t chunk_length = 1;

  explicit Streaming(const Program& program);

  /// Tiles and chunks cut a segment at multiples of this many rows, so they split neither a group
  /// of `ReduceKernels::row_group` nor a run of `short_row_bytes`. A split would change the
  /// rounding.
  std::int64_t granule() const noexcept {
    return width == 1 ? short_row_bytes / itemsize(float32) : abreast * ReduceKernels::row_group;
  }
  bool is_narrow() const noexcept { return width < 64; }
  std::int64_t chunks() const noexcept { return ceil_div(length, chunk_length); }
  /// The first row of a chunk, or for the one after the last, `length`.
  std::int64_t start_of(std::int64_t chunk) const noexcept {
    const std::int64_t row = chunk * chunk_length;
    return row >= length ? length : row - (row % segment % granule());
  }
};

}  // namespace ndfuse::devices::cpu
