// Device code by which the 32 threads of a warp, its *lanes*, exchange values. All 32 must call it.
#pragma once

#include <cstdint>

#include "devices/cuda/kernels/grid.hpp"

namespace ndfuse::kernels {

using std::int64_t;

__forceinline__ int own_lane() { return thread_in_block() % warp_threads; }

/// The lanes for which `condition` holds, a bit for each.
__forceinline__ unsigned lanes_where(bool condition) { return __ballot_sync(~0U, condition); }

/// How many of `lanes` are below this one.
__forceinline__ int count_below(unsigned lanes) { return __popc(lanes & ((1U << own_lane()) - 1)); }

/// The `value` of another lane.
template <class T>
__forceinline__ T from_lane(T value, int lane) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (unsigned& word : words) word = __shfl_sync(~0U, word, lane);
  memcpy(static_cast<void*>(&value), words, sizeof value);
  return value;
}

/// The values of the lanes up to this one, combined from left to right.
template <class T, class Combine>
__forceinline__ T scan_lanes(T value, Combine combine) {
#pragma unroll
  for (int distance = 1; distance < warp_threads; distance *= 2) {
    const T earlier = from_lane(value, (own_lane() - distance) & (warp_threads - 1));
    if (own_lane() >= distance) value = combine(earlier, value);
  }
  return value;
}

__forceinline__ int sum_up_to_lane(int count) {
  return scan_lanes(count, [](int a, int b) { return a + b; });
}

}  // namespace ndfuse::kernels
