// The interpreter of a `TileLoop`. Each thread of a pass has one `Worker`, with its own scratch.
#pragma once

#include <cstddef>
#include <cstdint>

#include "devices/cpu/tiles/prefetcher.hpp"
#include "devices/cpu/tiles/tile_loop.hpp"

namespace ndfuse::devices::cpu {

/// Hands out consecutive pieces of a buffer, each on its own cache lines. With no buffer, it only
/// measures.
class Arena {
 public:
  explicit Arena(std::byte* buffer = nullptr) noexcept : buffer_(buffer) {}

  template <class T = std::byte>
  T* take(std::int64_t count) noexcept {
    std::byte* piece = buffer_ != nullptr ? buffer_ + used_ : nullptr;
    // The odd number of lines keeps equal pieces from falling on the same cache sets.
    used_ += round_up(count * static_cast<std::int64_t>(sizeof(T)), 128) + 64;
    return reinterpret_cast<T*>(piece);
  }

  bool only_measures() const noexcept { return buffer_ == nullptr; }
  std::int64_t used() const noexcept { return used_; }

 private:
  std::byte* buffer_;
  std::int64_t used_ = 0;
};

/// Runs a `TileLoop` on one tile after another, on one thread. It allocates nothing.
class Worker {
 public:
  /// No tile may have more than `rows` rows or `cols` columns.
  Worker(const TileLoop& loop, std::int64_t rows, std::int64_t cols, Arena& scratch,
         BlockCache* cache) noexcept;

  /// Makes the loop's calls for `tile`, and prefetches `next`, the tile that is likely to follow.
  void run(const Tile& tile, const Tile& next) noexcept;
  /// Where the last tile's elements of a value are.
  Rows rows_of(int value) const noexcept { return located_[value]; }
  Prefetcher& prefetcher() noexcept { return prefetcher_; }

 private:
  using Call = TileLoop::Call;

  /// The most elements that a value of `space` can have.
  std::int64_t capacity(Space space) const noexcept;
  Rows slot_of(int index) const noexcept;
  /// Whether the tile is too narrow for a generated loop, so that no operand is used where it lies.
  bool is_narrow() const noexcept { return cols_ < loop_.least_width; }
  /// Points each value at its slot, with the row stride that the width of `tile` gives.
  void resize(const Tile& tile) noexcept;
  void place(int value, Rows rows) noexcept;
  bool is_flat(int value, Space space, std::int64_t cols) const noexcept;

  void load(const Call& call, const Tile& tile) noexcept;
  void expand(const Call& call, const Tile& tile) noexcept;
  void run_kernel(const Call& call, const Tile& tile) noexcept;
  void run_generated(const Call& call, const Tile& tile) noexcept;
  void run_grouped(const Call& call, const Tile& tile) noexcept;
  void reduce_rows(const Call& call, std::byte* out, Rows in, std::int64_t rows,
                   std::int64_t cols) noexcept;
  void reduce(const Call& call, const Tile& tile) noexcept;
  void store(const Call& call, const Tile& tile) noexcept;

  const TileLoop& loop_;
  BlockCache* cache_;
  Prefetcher prefetcher_;
  std::int64_t most_rows_;
  std::int64_t most_cols_;
  std::byte** slots_;
  /// For each value, where its elements are in the current tile: in its slot, or in an operand.
  Rows* located_;
  /// For each value that keeps its slot, the tile that the slot holds.
  Tile* held_;
  /// This thread's frame for each generated loop.
  std::byte** frames_;
  /// For each window, whether the current tile is computed straight into it.
  bool* aimed_;
  std::byte* column_scratch_;
  /// The width of the last tile.
  std::int64_t cols_ = 0;
};

}  // namespace ndfuse::devices::cpu
