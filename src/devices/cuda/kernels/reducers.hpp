// Device code for reductions. A reducer is the state of one in progress: it starts empty, `take`
// adds the first `count` elements of a pack that starts at `position`, and `merge` adds another
// reducer. No atomics are used, so every run gives the same bits.
#pragma once

#include "devices/cuda/kernels/packs.hpp"
#include "devices/cuda/kernels/products.hpp"
#include "devices/cuda/kernels/sizes.hpp"

namespace ndfuse::kernels {

template <class T>
using Terms = Pack<T, reduction_pack>;

/// A sum whose error does not grow with its length. Floats are added in double. Doubles also keep
/// the rounding error of each addition, which Knuth's TwoSum gives exactly.
template <class T>
struct Sum {
  static constexpr bool compensated = std::same_as<T, double>;
  using Wide = std::conditional_t<scalar::Float<T>, double, T>;

  __forceinline__ void take(const Terms<T>& terms, int count, std::int64_t /*position*/) {
    const auto term = [&](int e) { return e < count ? terms.at[e] : T{0}; };
    add(scalar::add(scalar::add(term(0), term(1)), scalar::add(term(2), term(3))));
  }
  __forceinline__ void merge(const Sum& other) {
    add(other.parts[0]);
    if constexpr (compensated) parts[1] += other.parts[1];
  }
  __forceinline__ T result() const {
    // Once the sum has been infinite, its error is NaN.
    if constexpr (compensated) return scalar::isfinite(parts[1]) ? parts[0] + parts[1] : parts[0];
    else return static_cast<T>(parts[0]);
  }

  __forceinline__ void add(Wide term) {
    const Wide before = parts[0];
    parts[0] = scalar::add(before, term);
    if constexpr (compensated) {
      const Wide taken = parts[0] - before;
      parts[1] += (before - (parts[0] - taken)) + (term - taken);
    }
  }

  /// The total, and then if `compensated`, its rounding error.
  Wide parts[compensated ? 2 : 1] = {};
};

template <class Part>
struct ComplexSum {
  using T = std::complex<Part>;

  __forceinline__ void take(const Terms<T>& terms, int count, std::int64_t position) {
    Terms<Part> reals;
    Terms<Part> imags;
#pragma unroll
    for (int e = 0; e < reduction_pack; ++e) {
      reals.at[e] = terms.at[e].real();
      imags.at[e] = terms.at[e].imag();
    }
    real.take(reals, count, position);
    imag.take(imags, count, position);
  }
  __forceinline__ void merge(const ComplexSum& other) {
    real.merge(other.real);
    imag.merge(other.imag);
  }
  __forceinline__ T result() const { return {real.result(), imag.result()}; }

  Sum<Part> real;
  Sum<Part> imag;
};

/// A product of floats or of complex numbers.
template <class T>
struct Product {
  __forceinline__ void take(const Terms<T>& terms, int count, std::int64_t /*position*/) {
#pragma unroll
    for (int e = 0; e < reduction_pack; ++e) {
      if (e < count) merge({Unbounded<T>(terms.at[e])});
    }
  }
  /// Multiplying by a complex 1 would turn an infinity into NaN, so a 1 is passed over.
  __forceinline__ void merge(const Product& other) {
    if (is_one()) total = other.total;
    else if (!other.is_one()) total = Unbounded<T>::combine(total, other.total);
  }
  __forceinline__ T result() const { return static_cast<T>(total); }

  __forceinline__ bool is_one() const { return total.fraction == T{1} && total.exponent == 0; }

  Unbounded<T> total;
};

/// A reduction whose running value is itself an element: an extreme, or a product of integers.
template <class T, T (*combine)(T, T)>
struct Running {
  __forceinline__ void take(const Terms<T>& terms, int count, std::int64_t /*position*/) {
#pragma unroll
    for (int e = 0; e < reduction_pack; ++e) merge({terms.at[e], e < count ? 1 : 0});
  }
  __forceinline__ void merge(const Running& other) {
    if (other.filled == 0) return;
    value = filled != 0 ? combine(value, other.value) : other.value;
    filled = 1;
  }
  __forceinline__ T result() const { return value; }

  T value = {};
  /// Whether `value` holds anything yet. It is an int because `merge_team` moves 32-bit words.
  int filled = 0;
};

/// For argmin and argmax: the position of the first NaN, or else of the first element that no other
/// `precedes`.
template <class T, bool (*precedes)(T, T)>
struct Position {
  __forceinline__ static bool beats(T a, T b) {
    return precedes(a, b) || (scalar::isnan(a) && !scalar::isnan(b));
  }
  __forceinline__ void take(const Terms<T>& terms, int count, std::int64_t first) {
#pragma unroll
    for (int e = 0; e < reduction_pack; ++e) {
      if (e < count && (position < 0 || beats(terms.at[e], value)))
        *this = {terms.at[e], first + e};
    }
  }
  __forceinline__ void merge(const Position& other) {
    if (other.position < 0) return;
    const bool ties_earlier = other.position < position && !beats(value, other.value);
    if (position < 0 || ties_earlier || beats(other.value, value)) *this = other;
  }
  __forceinline__ std::int64_t result() const { return position; }

  T value = {};
  /// -1 until it has taken an element.
  std::int64_t position = -1;
};

/// Merges the reducers of a team's threads, lower lanes first, and leaves the result in each of
/// them. Within a warp it uses shuffles, and between warps, shared memory. All threads of the block
/// must call it.
template <class Reducer>
__forceinline__ void merge_team(Reducer& mine, int team_size) {
  struct Words {
    unsigned at[sizeof(Reducer) / sizeof(unsigned)];
  };
  const int thread = static_cast<int>(threadIdx.x);
  for (int distance = 1; distance < team_size && distance < warp_threads; distance *= 2) {
    Words words;
    memcpy(&words, &mine, sizeof words);
#pragma unroll
    for (unsigned& word : words.at) word = __shfl_xor_sync(~0U, word, distance);
    Reducer other;
    memcpy(static_cast<void*>(&other), &words, sizeof words);
    const bool is_upper = (thread & distance) != 0;
    const Reducer upper = is_upper ? mine : other;
    if (is_upper) mine = other;
    mine.merge(upper);
  }
  if (team_size <= warp_threads) return;

  __shared__ Words of_warps[block_threads / warp_threads];
  if (thread % warp_threads == 0) memcpy(&of_warps[thread / warp_threads], &mine, sizeof mine);
  __syncthreads();
  const int first = (thread & -team_size) / warp_threads;
  mine = {};
  for (int warp = first; warp < first + (team_size / warp_threads); ++warp) {
    Reducer other;
    memcpy(static_cast<void*>(&other), &of_warps[warp], sizeof other);
    mine.merge(other);
  }
  __syncthreads();
}

}  // namespace ndfuse::kernels
