// How a pass reads a compressed operand against its order, as a transpose does. Each column would
// decode every block again. So a thread decodes them once for a *band* of neighbouring columns.
#pragma once

#include "core/memory.hpp"
#include "devices/cpu/kernels/kernels.hpp"
#include "ir/program.hpp"

namespace ndfuse::devices::cpu {

class BlockCache;

/// An operand's bytes as a matrix whose columns the loop goes down.
struct Crossing {
  const ir::CompressedBlocks* blocks = nullptr;
  /// The lowest address that is read, and the bytes from there to the end of the last element.
  const std::byte* begin = nullptr;
  std::int64_t bytes = 0;
  /// The bytes of a row, or 0 if the loop follows the operand's order.
  std::int64_t period = 0;
  /// The rows that the loop goes down at a time, and the bytes by which it then moves along them.
  std::int64_t height = 0;
  std::int64_t step = 0;

  /// `extents` and `strides`, which are in bytes, are in the order of the loop.
  static Crossing of(const ir::Binding& operand, const Dims& extents, const Strides& strides);
};

class Band {
 public:
  /// It takes at most a `share` of the rows' bytes, unless they are few, and less if `payer` has no
  /// room for that.
  Band(const Crossing& of, std::int64_t share, ContextState& payer) noexcept;

  /// Copies a patch of the operand. Returns false if the band does not suit it, and may then have
  /// copied a part.
  bool copy_out(Patch to, Patch from, std::int64_t rows, std::int64_t cols, CopyKernel copy,
                BlockCache& cache) noexcept;

  const Crossing* crossing;

 private:
  /// Decodes the band that is around this place.
  void move_to(std::int64_t row, std::int64_t col, BlockCache& cache) noexcept;
  /// Of up to `most` elements, `stride` apart from this place in the band on, how many it has.
  std::int64_t steps_within(std::int64_t row, std::int64_t col, std::int64_t stride,
                            std::int64_t most) const noexcept;

  Buffer memory_;
  std::int64_t height_;
  /// In bytes, as the columns are.
  std::int64_t width_ = 0;
  /// Where it is in the operand. It starts nowhere.
  std::int64_t first_row_ = 0;
  std::int64_t first_col_ = no_limit;
  /// The elements that were copied since it last moved, and how often that was too few.
  std::int64_t served_ = 0;
  int wasted_moves_ = 0;
};

}  // namespace ndfuse::devices::cpu
