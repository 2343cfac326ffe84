#pragma once

#include <type_traits>

#include "devices/cuda/kernels/sizes.hpp"

// From a thread's number to its part of the loop.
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

/// Takes the last digit off `number`, which is not negative.
template <class Index>
__forceinline__ Index split(Index& number, Index base) {
  using Unsigned = std::make_unsigned_t<Index>;
  const Index whole = number;
  number = static_cast<Index>(static_cast<Unsigned>(whole) / static_cast<Unsigned>(base));
  return whole - (number * base);
}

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

/// The threads that reduce one chunk of one result: a power of two of them, all in one block.
/// Results vary faster than chunks, and a result's lanes take turns through all of its elements.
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

  __forceinline__ bool leads() const { return lane == 0 && !is_idle; }
  /// An idle team has no elements, but it keeps to the barriers.
  __forceinline__ Index share_of(Index length) const { return is_idle ? 0 : length; }

  int size;
  int lane;
  Index result;
  Index chunk;
  Index turn;
  Index turns;
  bool is_idle;
};

}  // namespace ndfuse::kernels
