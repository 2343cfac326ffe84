#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "backend/cpu/routine.hpp"

namespace ndfuse::backend::cpu {

/// Fetches the next tile's operands a few cache lines at a time, in step with the work on this one.
/// Otherwise memory would stand idle while dear kernels run.
class Prefetcher {
 public:
  explicit Prefetcher(const Routine& routine) noexcept : routine_(routine) {
    for (const Routine::Call& call : routine.calls) {
      if (call.kind == Routine::Call::Kind::kernel && call.space == Space::tile) cost_ += call.cost;
    }
    for (const int window : routine.prefetched) bytes_ += routine.windows[window].item();
  }

  void aim(const Tile& next) noexcept {
    count_ = 0;
    credit_ = 0;
    if (cost_ == 0) return;
    for (const int index : routine_.prefetched) {
      const Window& window = routine_.windows[index];
      const Rows rows = window.locate(next);
      if (rows.data == nullptr || count_ == streams_.size()) continue;
      streams_[count_++] = {rows, next.rows.count, next.cols.count * window.item(), 0};
    }
  }

  bool is_idle() const noexcept { return count_ == 0; }

  /// How many elements of a kernel of `cost` to run between fetches.
  std::int64_t piece(int cost) const noexcept {
    constexpr std::int64_t burst_bytes = 512;
    return round_up(std::max<std::int64_t>(burst_bytes * cost_ / (bytes_ * cost), 1), 64);
  }

  /// Fetches the share of the next tile that goes with `work` additions.
  void advance(std::int64_t work) noexcept {
    constexpr std::int64_t cache_line = 64;
    const std::int64_t price = cache_line * cost_;
    for (credit_ += work * bytes_; credit_ > 0 && count_ > 0; credit_ -= price) {
      Stream& stream = streams_[count_ - 1];
      __builtin_prefetch(stream.rows.data + stream.done, 0, 2);
      stream.done += cache_line;
      if (stream.done < stream.row_bytes) continue;
      stream.done = 0;
      if (--stream.rows_left == 0) --count_;
      else stream.rows.data += stream.rows.stride;
    }
  }

 private:
  struct Stream {
    Rows rows;
    std::int64_t rows_left;
    std::int64_t row_bytes;
    std::int64_t done;
  };

  const Routine& routine_;
  /// For one element: the kernels' work, and the bytes to fetch.
  std::int64_t cost_ = 0;
  std::int64_t bytes_ = 0;
  std::array<Stream, 8> streams_ = {};
  std::size_t count_ = 0;
  std::int64_t credit_ = 0;
};

}  // namespace ndfuse::backend::cpu
