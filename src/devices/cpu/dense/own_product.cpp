// ndfuse's own matrix product, by Goto's algorithm: blocks of the operands that fit the caches are
// packed, whatever their strides, and a `TileKernel` multiplies the packed blocks.
#include <cstring>

#include "devices/cpu/dense/routines.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// Writes `(-im, re)` under each `(re, im)` in the even rows of a panel of `b`. An element `x + yi`
/// of `a` then adds `x` times the even row and `y` times the odd one, which is the complex product.
template <class Real>
void add_turned_rows(std::byte* panel, std::int64_t depth, std::int64_t width) {
  auto* row = reinterpret_cast<Real*>(panel);
  for (std::int64_t step = 0; step < depth; ++step, row += 2 * width) {
    for (std::int64_t i = 0; i < width; i += 2) {
      row[width + i] = -row[i + 1];
      row[width + i + 1] = row[i];
    }
  }
}

/// Views each two adjacent int16 of a row as one 4-byte element.
Matrices in_pairs(const Matrices& x) {
  return {x.data, nullptr, 4, x.rows, x.cols / 2, x.row_stride / 2, 1, x.batch_stride / 2};
}

/// Packs and multiplies the operands of one block of a product at a time. A complex product runs as
/// a real one of twice the depth and width.
class Multiplier {
 public:
  Multiplier(const DenseJob& job, const Kernels& kernels, const TileKernel& tile,
             const ProductBlocks& blocks)
      : kernels_(kernels),
        tile_(tile),
        item_(itemsize(job.dtype)),
        part_(itemsize(real_part(job.dtype))),
        parts_(item_ / part_),
        tile_width_(tile_.cols / parts_),
        // This fixes the order of the sums, so it depends on the dtype and shape alone.
        depth_(ceil_div(job.a.cols, ceil_div(job.a.cols, panel_row_bytes / item_))),
        width_(round_up(std::min(blocks.width(), cached_bytes / (depth_ * item_ * parts_)),
                        tile_width_)),
        packed_b_bytes_(depth_ * width_ * item_ * parts_),
        packed_a_bytes_(depth_ * round_up(blocks.height(), tile_.rows) * item_) {}

  std::int64_t scratch_bytes() const noexcept { return packed_b_bytes_ + packed_a_bytes_; }

  void run(const DenseJob& job, std::byte* scratch, const Team& team) const {
    std::byte* const packed_a = scratch + packed_b_bytes_;
    for (std::int64_t step = 0; step < job.a.cols; step += depth_) {
      if (step > 0 && team.should_stop()) return;
      const std::int64_t depth = std::min(depth_, job.a.cols - step);
      pack_rows(packed_a, job.a.block(0, step, job.a.rows, depth));
      for (std::int64_t col = 0; col < job.out.cols; col += width_) {
        const std::int64_t width = std::min(width_, job.out.cols - col);
        pack_columns(scratch, job.b.block(step, col, depth, width));
        multiply(packed_a, scratch, depth, job.out.block(0, col, job.out.rows, width), step > 0);
      }
    }
  }

 private:
  /// These keep a packed panel of `a`'s rows in the first-level cache, and a packed block of `b`'s
  /// columns in the second.
  static constexpr std::int64_t panel_row_bytes = 2048;
  static constexpr std::int64_t cached_bytes = std::int64_t{384} << 10U;

  void pack_rows(std::byte* to, const Matrices& a) const {
    const std::int64_t line = tile_.rows * part_;
    for (std::int64_t row = 0; row < a.rows; row += tile_.rows, to += a.cols * parts_ * line) {
      const std::int64_t height = std::min(tile_.rows, a.rows - row);
      if (height < tile_.rows) std::memset(to, 0, a.cols * parts_ * line);
      for (std::int64_t part = 0; part < parts_; ++part) {
        kernels_.copy(part_)(
            {to + (part * line), parts_ * line, part_},
            {a.at(row, 0) + (part * part_), a.col_stride * item_, a.row_stride * item_}, a.cols,
            height);
      }
    }
  }

  void pack_columns(std::byte* to, const Matrices& b) const {
    const std::int64_t line = tile_.cols * item_;
    for (std::int64_t col = 0; col < b.cols; col += tile_width_, to += b.rows * line) {
      const std::int64_t width = std::min(tile_width_, b.cols - col);
      if (width < tile_width_) std::memset(to, 0, b.rows * line);
      kernels_.copy(item_)({to, line, item_},
                           {b.at(0, col), b.row_stride * item_, b.col_stride * item_}, b.rows,
                           width);
      if (parts_ == 2)
        (part_ == 4 ? add_turned_rows<float> : add_turned_rows<double>)(to, b.rows, tile_.cols);
    }
  }

  void multiply(const std::byte* a, const std::byte* b, std::int64_t depth, const Matrices& out,
                bool adds) const {
    for (std::int64_t row = 0; row < out.rows; row += tile_.rows) {
      for (std::int64_t col = 0; col < out.cols; col += tile_width_) {
        tile_.multiply(
            depth * parts_, a + (row * depth * item_), b + (col * depth * item_ * parts_),
            {out.at(row, col), out.row_stride * item_}, std::min(tile_.rows, out.rows - row),
            std::min(tile_width_, out.cols - col) * parts_, adds);
      }
    }
  }

  const Kernels& kernels_;
  const TileKernel& tile_;
  std::int64_t item_;
  std::int64_t part_;
  std::int64_t parts_;
  std::int64_t tile_width_;
  std::int64_t depth_;
  std::int64_t width_;
  std::int64_t packed_b_bytes_;
  std::int64_t packed_a_bytes_;
};

}  // namespace

void run_own_product(const DenseJob& given, const Kernels& kernels, const Team& team) {
  DenseJob job = given;
  const bool is_paired = job.a.item == 2;
  if (is_paired) {
    job.a = in_pairs(job.a);
    job.b = in_pairs(job.b.transposed()).transposed();
  }
  const ProductBlocks blocks(job, team.threads, 2048);
  const Multiplier multiplier(
      job, kernels,
      is_paired ? kernels.products->paired : kernels.products->tiles[index_of(job.dtype)], blocks);
  const Scratch scratch(team.execution.payer, team.threads, multiplier.scratch_bytes());
  team.share_out(blocks.count(), blocks.turn(),
                 [&](int worker, std::int64_t begin, std::int64_t end) {
                   for (std::int64_t i = begin; i < end; ++i)
                     multiplier.run(blocks[i], scratch.of(worker), team);
                 });
}

}  // namespace ndfuse::devices::cpu
