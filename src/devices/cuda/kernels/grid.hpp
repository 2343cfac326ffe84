// Device code that generated kernels use to turn a thread's number into its part of the loop.
#pragma once

#include <type_traits>

#include "devices/cuda/kernels/sizes.hpp"

namespace ndfuse::kernels {

template <class Index>
__forceinline__ Index block_start() {
  return static_cast<Index>(blockIdx.x) * block_threads;
}

template <class Index>
__forceinline__ Index grid_threads() {
  return static_cast<Index>(gridDim.x) * block_threads;
}

__forceinline__ int thread_in_block() { return static_cast<int>(threadIdx.x); }

/// Returns `number % base`, and divides `number` by `base`. `number` must not be negative.
template <class Index>
__forceinline__ Index split(Index& number, Index base) {
  using Unsigned = std::make_unsigned_t<Index>;
  const Index whole = number;
  number = static_cast<Index>(static_cast<Unsigned>(whole) / static_cast<Unsigned>(base));
  return whole - (number * base);
}

/// `split` with a base of `1 << bits`.
template <class Index>
__forceinline__ Index split_bits(Index& number, int bits) {
  const Index low = number & ((Index{1} << bits) - 1);
  number >>= bits;
  return low;
}

template <class Index>
__forceinline__ int at_most(Index count, int limit) {
  return count < limit ? static_cast<int>(count) : limit;
}

/// The threads that reduce one chunk of one result. Their number is a power of two, they are all in
/// one block, and each is called a *lane*. Neighbouring teams have neighbouring results. A chunk is
/// not contiguous: all the lanes of all a result's teams take its packs in rotation.
template <class Index>
struct Team {
  __forceinline__ Team(Index thread, Index results, Index chunks, int lane_bits)
      : size(1 << lane_bits), lane(static_cast<int>(split_bits(thread, lane_bits))) {
    result = split(thread, results);
    chunk = thread;
    is_idle = chunk >= chunks;
    turn = (chunk * size) + lane;
    turns = chunks * size;
  }

  /// Whether this is the one thread that stores the team's result.
  __forceinline__ bool leads() const { return lane == 0 && !is_idle; }
  /// `length`, or 0 for an idle team, which has no elements but must still reach the barriers.
  __forceinline__ Index share_of(Index length) const { return is_idle ? 0 : length; }

  int size;
  int lane;
  Index result;
  Index chunk;
  /// This thread takes the packs `turn`, `turn + turns`, `turn + 2 * turns`, ...
  Index turn;
  Index turns;
  /// Whether the team only fills up the last block, and has no result.
  bool is_idle;
};

}  // namespace ndfuse::kernels
