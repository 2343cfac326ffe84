// Cuts matrix products into blocks for threads to take, both for gemm and for ndfuse's own product.
#include "devices/cpu/dense/routines.hpp"

namespace ndfuse::devices::cpu {

ProductBlocks::ProductBlocks(const DenseJob& job, int threads, std::int64_t most_side)
    : job_(job),
      down_(ceil_div(job.out.rows, most_side)),
      across_(ceil_div(job.out.cols, most_side)) {
  constexpr std::int64_t grain = 16;
  // Each block packs its own operands, so blocks are few and square: just enough for equal shares.
  const auto shares_well = [&] { return count() % threads == 0 || count() >= 8 * threads; };
  while (!shares_well()) {
    const std::int64_t height = job.out.rows / down_;
    const std::int64_t width = job.out.cols / across_;
    if (std::max(height, width) < 2 * grain) break;
    ++(height > width ? down_ : across_);
  }
  height_ = std::min(round_up(ceil_div(job.out.rows, down_), grain), job.out.rows);
  width_ = std::min(round_up(ceil_div(job.out.cols, across_), grain), job.out.cols);
  down_ = ceil_div(job.out.rows, height_);
  across_ = ceil_div(job.out.cols, width_);
}

std::int64_t ProductBlocks::turn() const noexcept {
  return down_ * across_ > 1 ? 1 : ceil_div(Team::turn_for(height_ * width_) * 4, job_.a.cols);
}

DenseJob ProductBlocks::operator[](std::int64_t index) const noexcept {
  DenseJob part = job_.only(index / (down_ * across_));
  const std::int64_t row = index / across_ % down_ * height_;
  const std::int64_t col = index % across_ * width_;
  const std::int64_t height = std::min(height_, job_.out.rows - row);
  const std::int64_t width = std::min(width_, job_.out.cols - col);
  part.a = part.a.block(row, 0, height, part.a.cols);
  part.b = part.b.block(0, col, part.b.rows, width);
  part.out = part.out.block(row, col, height, width);
  return part;
}

}  // namespace ndfuse::devices::cpu
