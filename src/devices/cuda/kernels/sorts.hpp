// The steps of stable sorts. A block sorts short rows in its shared memory. Long rows take a radix
// sort, with three steps for each byte of the key: count, scan and move. The elements themselves
// are moved, so zeros keep their signs and NaNs their bits.
#pragma once

#include "devices/cuda/kernels/warps.hpp"
#include "elementwise/scalar/ordering.hpp"

namespace ndfuse::kernels {

namespace scalar = ops::scalar;

/// Each block sorts `short_sort_tile >> bits` rows of at most `1 << bits` elements by a bitonic
/// network. Ties go by position. Either of `out` and `positions` may be null.
template <class T>
void sort_short_rows(int64_t i, T* out, int64_t* positions, const T* in, int64_t rows,
                     int64_t length, int bits, bool descending) {
  using Key = scalar::SortKey<T>;
  __shared__ Key keys[short_sort_tile];
  __shared__ std::uint16_t places[short_sort_tile];
  const int padded = 1 << bits;
  const int64_t first_row = i / block_threads * (short_sort_tile >> bits);
  const int size = at_most(rows - first_row, short_sort_tile >> bits) << bits;
  const auto start_of = [&](int k) { return (first_row + (k >> bits)) * length; };
  for (int k = thread_in_block(); k < size; k += block_threads) {
    const int place = k & (padded - 1);
    keys[k] = place < length ? scalar::sort_key(in[start_of(k) + place], descending)
                             : std::numeric_limits<Key>::max();
    places[k] = place;
  }
  __syncthreads();
  for (int run = 2; run <= padded; run *= 2) {
    for (int gap = run / 2; gap > 0; gap /= 2) {
      for (int pair = thread_in_block(); pair < size / 2; pair += block_threads) {
        const int low = (2 * pair) - (pair & (gap - 1));
        const int high = gap == run / 2 ? low ^ (run - 1) : low + gap;
        const Key a = keys[low];
        const Key b = keys[high];
        if (a < b) continue;
        const std::uint16_t of_a = places[low];
        const std::uint16_t of_b = places[high];
        if (a == b && of_a < of_b) continue;
        keys[low] = b;
        keys[high] = a;
        places[low] = of_b;
        places[high] = of_a;
      }
      __syncthreads();
    }
  }
  for (int k = thread_in_block(); k < size; k += block_threads) {
    const int place = k & (padded - 1);
    if (place >= length) continue;
    if (out != nullptr) out[start_of(k) + place] = in[start_of(k) + places[k]];
    if (positions != nullptr) positions[start_of(k) + place] = places[k];
  }
  __syncthreads();
}

/// One block's share of a radix pass: `size` elements of a row, from its element `first`.
struct RadixTile {
  __forceinline__ RadixTile(int64_t i, int64_t length)
      : row(i / block_threads),
        tiles((length + radix_tile - 1) / radix_tile),
        number(split(row, tiles)),
        first(number * radix_tile),
        size(at_most(length - first, radix_tile)) {}

  /// The counts have the shape (rows, digits, tiles), so their scan follows the sorted order.
  __forceinline__ int64_t count_of(int digit) const {
    return (((row * radix_digits) + digit) * tiles) + number;
  }

  int64_t row;
  int64_t tiles;
  int64_t number;
  int64_t first;
  int size;
};

template <class T>
__forceinline__ int digit_of(T x, int shift, bool descending) {
  return static_cast<int>(scalar::sort_key(x, descending) >> shift) & (radix_digits - 1);
}

static_assert(radix_digits == block_threads, "thread d looks after digit d");
inline constexpr int radix_items = radix_tile / block_threads;

/// Each block counts the digits of its tile.
template <class T>
void count_digits(int64_t i, int64_t* counts, const T* in, int64_t length, int shift,
                  bool descending) {
  __shared__ unsigned found[radix_digits];
  const RadixTile tile(i, length);
  const int thread = thread_in_block();
  const T* const own = in + (tile.row * length) + tile.first + thread;
  T items[radix_items];
#pragma unroll
  for (int k = 0; k < radix_items; ++k) {
    if ((k * block_threads) + thread < tile.size) items[k] = own[k * block_threads];
  }
  found[thread] = 0;
  __syncthreads();
#pragma unroll
  for (int k = 0; k < radix_items; ++k) {
    if ((k * block_threads) + thread < tile.size)
      atomicAdd(&found[digit_of(items[k], shift, descending)], 1U);
  }
  __syncthreads();
  counts[tile.count_of(thread)] = found[thread];
}

/// How many of this warp's earlier elements have `digit`. `seen` has those of the earlier calls.
__forceinline__ int rank_in_warp(int digit, bool exists, std::uint16_t* seen) {
  unsigned alike = lanes_where(exists);
#pragma unroll
  for (int bit = 1; bit < radix_digits; bit *= 2) {
    const unsigned set = lanes_where((digit & bit) != 0);
    alike &= (digit & bit) != 0 ? set : ~set;
  }
  const int earlier = seen[digit];
  __syncwarp();
  if (exists && count_below(alike) == 0) seen[digit] = earlier + __popc(alike);
  __syncwarp();
  return earlier + count_below(alike);
}

/// Each block orders its tile by one digit in shared memory, so that it can write runs of adjacent
/// elements. `ends` is the scan of the counts. With `moved`, each element's position goes with it:
/// that in `positions`, or if that is null, its present one. `out` may then be null.
template <class T>
void move_by_digit(int64_t i, T* out, int64_t* moved, const T* in, const int64_t* positions,
                   const int64_t* ends, int64_t length, int shift, bool descending) {
  constexpr int warps = block_threads / warp_threads;
  using Bits = std::make_unsigned_t<T>;
  __shared__ Bits staged[radix_tile];
  __shared__ std::uint16_t sources[radix_tile];
  __shared__ std::uint16_t starts[warps][radix_digits];
  __shared__ int64_t shifts[radix_digits];
  __shared__ int warp_totals[warps];
  const RadixTile tile(i, length);
  const int thread = thread_in_block();
  const int warp = thread / warp_threads;
  const int64_t row = tile.row * length;
  const auto source_of = [&](int k) {
    return (((warp * radix_items) + k) * warp_threads) + own_lane();
  };

  T items[radix_items] = {};
#pragma unroll
  for (int k = 0; k < radix_items; ++k) {
    if (source_of(k) < tile.size) items[k] = in[row + tile.first + source_of(k)];
  }
  const int64_t end = ends[tile.count_of(thread)];
  for (auto& of_warp : starts) of_warp[thread] = 0;
  __syncthreads();
  int ranks[radix_items];
#pragma unroll
  for (int k = 0; k < radix_items; ++k) {
    const int digit = digit_of(items[k], shift, descending);
    ranks[k] = rank_in_warp(digit, source_of(k) < tile.size, starts[warp]);
  }
  __syncthreads();

  int count = 0;
  for (const auto& of_warp : starts) count += of_warp[thread];
  int local_end = sum_up_to_lane(count);
  if (own_lane() == warp_threads - 1) warp_totals[warp] = local_end;
  __syncthreads();
  for (int earlier = 0; earlier < warp; ++earlier) local_end += warp_totals[earlier];
  shifts[thread] = row + end - local_end;
  int start = local_end - count;
  for (auto& of_warp : starts) {
    const int own = of_warp[thread];
    of_warp[thread] = start;
    start += own;
  }
  __syncthreads();

#pragma unroll
  for (int k = 0; k < radix_items; ++k) {
    if (source_of(k) >= tile.size) continue;
    const int place = starts[warp][digit_of(items[k], shift, descending)] + ranks[k];
    staged[place] = std::bit_cast<Bits>(items[k]);
    if (moved != nullptr) sources[place] = source_of(k);
  }
  __syncthreads();
#pragma unroll 4
  for (int k = thread; k < tile.size; k += block_threads) {
    const T item = std::bit_cast<T>(staged[k]);
    const int64_t place = shifts[digit_of(item, shift, descending)] + k;
    if (out != nullptr) out[place] = item;
    if (moved == nullptr) continue;
    const int64_t source = tile.first + sources[k];
    moved[place] = positions == nullptr ? source : positions[row + source];
  }
  __syncthreads();
}

}  // namespace ndfuse::kernels
