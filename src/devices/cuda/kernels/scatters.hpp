// The steps that write or add runs of values at offsets, of which several may be equal. Atomics are
// used only on integers, whose sums and maxima are the same in any order, so every run gives the
// same bits.
#pragma once

#include "devices/cuda/kernels/warps.hpp"
#include "elementwise/scalar/ordering.hpp"

namespace ndfuse::kernels {

namespace scalar = ops::scalar;

/// The type of CUDA's 64-bit atomics.
using Limb = unsigned long long;

/// `sorted` has the `count` offsets in order, and `order` where each came from. With `adds`, the
/// thread of the first of equal offsets adds all their values in turn. Without it, the thread of
/// the last stores its value.
template <class T>
void scatter_sorted(int64_t i, T* out, const T* values, const int64_t* sorted, const int64_t* order,
                    int64_t count, int64_t run, bool adds) {
  const int64_t within = split(i, run);
  const int64_t offset = sorted[i];
  const auto is_alike = [&](int64_t k) { return k >= 0 && k < count && sorted[k] == offset; };
  if (is_alike(adds ? i - 1 : i + 1)) return;
  T total = adds ? out[offset + within] : values[(order[i] * run) + within];
  for (int64_t k = i; adds && is_alike(k); ++k)
    total = scalar::add_rounded(total, values[(order[k] * run) + within]);
  out[offset + within] = total;
}

/// `winners` has an entry for each run of the destination, from the offset `lowest`. It gets one
/// more than the greatest position at which that run is named.
inline void find_winners(int64_t i, unsigned* winners, const int64_t* offsets, int64_t lowest,
                         int64_t run) {
  int64_t slot = offsets[i] - lowest;
  if (run > 1) slot /= run;
  atomicMax(&winners[slot], static_cast<unsigned>(i + 1));
}

template <class T>
void store_winners(int64_t i, T* out, const unsigned* winners, const T* values,
                   const int64_t* offsets, int64_t lowest, int64_t run) {
  const int64_t within = split(i, run);
  const int64_t winner = int64_t{winners[i]} - 1;
  if (winner >= 0)
    out[(run == 1 ? lowest + i : offsets[winner]) + within] = values[(winner * run) + within];
}

// Long sums of floats are made in fixed point. Each sum has a *scale*, which is the biased exponent
// of its greatest term as a double, or 0 if it has no terms. A term is cut into `limbs<T>` integers
// of `bits` bits below that. The tables of scales and limbs have `size` sums. The limbs have
// several copies if many terms meet in few sums, so that their atomics do not wait for each other.

template <class T>
inline constexpr int limbs = std::same_as<T, double> ? 2 : 1;
inline constexpr int scale_of_infinity = 2047;

/// The sum that term `i` belongs to. The run that is numbered `k` starts at `slots[k] * spacing`.
__forceinline__ int64_t sum_of(int64_t i, const int64_t* slots, int64_t spacing, int64_t lowest,
                               int64_t run) {
  const int64_t within = split(i, run);
  return (slots[i] * spacing) - lowest + within;
}

template <class T>
__forceinline__ double widened(T x) {
  if constexpr (scalar::Half<T>) return static_cast<float>(x);
  else return x;
}

/// Adding -0 changes nothing, so it does not count as a term.
template <class T>
void find_scales(int64_t i, int* scales, const T* values, const int64_t* slots, int64_t spacing,
                 int64_t lowest, int64_t run) {
  const auto bits = std::bit_cast<std::uint64_t>(widened(values[i]));
  const int exponent = static_cast<int>(bits >> 52U) & scale_of_infinity;
  const int own = exponent == 0 && bits != std::uint64_t{1} << 63U ? 1 : exponent;
  int& scale = scales[sum_of(i, slots, spacing, lowest, run)];
  // Scales only grow, so an old value costs at most a needless atomic.
  if (own > scale) atomicMax(&scale, own);
}

/// The limb of a sum with a term that is not finite has the bit 1 for infinity, 2 for its negative,
/// and both for NaN.
template <class T>
void add_terms(int64_t i, Limb* sums, const int* scales, const T* values, const int64_t* slots,
               int64_t spacing, int64_t lowest, int64_t run, int64_t size, int64_t copies,
               int bits) {
  const int64_t sum = sum_of(i, slots, spacing, lowest, run);
  Limb* const own = sums + ((((i / block_threads) & (copies - 1)) * limbs<T> * size) + sum);
  if constexpr (scalar::Integer<T>) {
    atomicAdd(own, static_cast<Limb>(values[i]));
  } else {
    double rest = widened(values[i]);
    const int scale = scales[sum];
    if (scale == scale_of_infinity) {
      if (!scalar::isfinite(rest)) atomicOr(own, Limb{rest > 0 ? 1U : rest < 0 ? 2U : 3U});
      return;
    }
    rest = std::scalbn(rest, bits + 1022 - scale);
#pragma unroll
    for (int k = 0; k < limbs<T>; ++k) {
      const double whole = std::nearbyint(rest);
      if (whole != 0) atomicAdd(own + (k * size), static_cast<Limb>(static_cast<int64_t>(whole)));
      rest = std::scalbn(rest - whole, bits);
    }
  }
}

/// Adds each sum to its element. That is at `lowest + i`, or with `places`, in the run that starts
/// at `places[i / run] * spacing`.
template <class T>
void add_sums(int64_t i, T* out, const Limb* sums, const int* scales, const int64_t* places,
              int64_t spacing, int64_t lowest, int64_t run, int64_t size, int64_t copies,
              int bits) {
  const int scale = scalar::Integer<T> ? 1 : scales[i];
  if (scale == 0) return;
  Limb parts[2] = {};
  Limb flags = 0;
#pragma unroll 8
  for (int64_t copy = 0; copy < copies; ++copy) {
    for (int k = 0; k < limbs<T>; ++k) parts[k] += sums[(((copy * limbs<T>)+k) * size) + i];
    flags |= sums[(copy * limbs<T> * size) + i];
  }
  T& target = out[places == nullptr ? lowest + i : sum_of(i, places, spacing, 0, run)];
  if constexpr (scalar::Integer<T>) {
    // An element in a gap of the destination is not this job's to write.
    if (parts[0] != 0) target = scalar::add(target, static_cast<T>(parts[0]));
  } else {
    const auto real = [](Limb limb) { return static_cast<double>(static_cast<int64_t>(limb)); };
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const double total =
        scale == scale_of_infinity
            ? ((flags & 1U) != 0 ? infinity : 0) - ((flags & 2U) != 0 ? infinity : 0)
            : std::scalbn(real(parts[0]) + std::scalbn(real(parts[1]), -bits), scale - 1022 - bits);
    using Narrow = std::conditional_t<scalar::Half<T>, float, T>;
    target = T(static_cast<Narrow>(widened(target) + total));
  }
}

}  // namespace ndfuse::kernels
