// The steps that read elements by offsets, indices or a mask, and that search a sorted table.
#pragma once

#include "devices/cuda/kernels/packs.hpp"
#include "devices/cuda/kernels/warps.hpp"
#include "elementwise/scalar/ordering.hpp"

namespace ndfuse::kernels {

namespace scalar = ops::scalar;

/// Any element, or several adjacent ones, for the steps that only move them.
template <int bytes>
using Word = Pack<std::make_unsigned_t<std::conditional_t<
                      bytes <= 2, std::conditional_t<bytes == 1, std::int8_t, std::int16_t>, int>>,
                  bytes <= 2 ? 1 : bytes / 4>;

template <class T>
void gather(int64_t i, T* out, const T* source, const int64_t* offsets, int64_t run) {
  int64_t pick = i;
  const int64_t within = split(pick, run);
  out[i] = source[offsets[pick] + within];
}

/// Gathers by the indices along up to three axes, of which the later may be null. It sets `strayed`
/// if one is out of range.
template <class T>
void pick(int64_t i, T* out, int* strayed, const T* source, const int64_t* first,
          const int64_t* second, const int64_t* third, int64_t run, int64_t first_extent,
          int64_t first_stride, int64_t second_extent, int64_t second_stride, int64_t third_extent,
          int64_t third_stride) {
  int64_t number = i;
  int64_t offset = split(number, run);
  const auto take = [&](const int64_t* indices, int64_t extent, int64_t stride) {
    if (indices == nullptr) return true;
    const int64_t index = indices[number];
    if (index < -extent || index >= extent) return false;
    offset += (index < 0 ? index + extent : index) * stride;
    return true;
  };
  if (take(first, first_extent, first_stride) && take(second, second_extent, second_stride) &&
      take(third, third_extent, third_stride))
    out[i] = source[offset];
  else *strayed = 1;
}

/// Each warp counts the true elements in its `mask_piece` of the mask.
inline void count_true(int64_t i, int64_t* counts, const std::uint8_t* mask, int64_t length) {
  constexpr int pack = 16;
  const int64_t begin = i / warp_threads * mask_piece;
  int count = 0;
#pragma unroll
  for (int k = 0; k < mask_piece / warp_threads / pack; ++k) {
    const int64_t at = begin + (((k * warp_threads) + own_lane()) * pack);
    const auto bytes = load_adjacent<pack>(mask + at, at < length ? at_most(length - at, pack) : 0);
    for (const std::uint8_t byte : bytes.at) count += byte;
  }
  count = sum_up_to_lane(count);
  if (own_lane() == warp_threads - 1) counts[i / warp_threads] = count;
}

/// Each warp keeps the values of its piece at which the mask is true, or if there are no values,
/// the positions. `counts` are the running counts of the pieces.
template <class T>
void compress(int64_t i, T* out, const T* values, const std::uint8_t* mask, const int64_t* counts,
              int64_t length) {
  constexpr int loads = 8;
  const int64_t piece = i / warp_threads;
  int64_t place = piece == 0 ? 0 : counts[piece - 1];
  const int64_t end = counts[piece];
  for (int64_t first = (piece * mask_piece) + own_lane(); place < end;
       first += loads * warp_threads) {
    bool keeps[loads];
    T kept[loads] = {};
#pragma unroll
    for (int k = 0; k < loads; ++k) {
      const int64_t at = first + (k * warp_threads);
      keeps[k] = at < length && mask[at] != 0;
    }
#pragma unroll
    for (int k = 0; k < loads; ++k) {
      const int64_t at = first + (k * warp_threads);
      if constexpr (sizeof(T) == sizeof at) memcpy(&kept[k], &at, sizeof at);
      if (keeps[k] && values != nullptr) kept[k] = values[at];
    }
#pragma unroll
    for (int k = 0; k < loads; ++k) {
      const unsigned lanes = lanes_where(keeps[k]);
      if (keeps[k]) out[place + count_below(lanes)] = kept[k];
      place += __popc(lanes);
    }
  }
}

template <class T>
void search(int64_t i, int64_t* out, const T* sorted, const T* needles, int64_t length,
            bool after_equals) {
  out[i] = scalar::insertion_point(sorted, length, needles[i], after_equals);
}

inline void interpolate(int64_t i, double* points, const double* values, const double* knots,
                        int64_t length) {
  points[i] = scalar::interpolated(knots, values, length, points[i]);
}

}  // namespace ndfuse::kernels
