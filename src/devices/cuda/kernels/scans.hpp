// The steps of running sums and products. Rows are cut into pieces. One step totals each piece, the
// totals are scanned in turn, and a last step scans each piece from the total before it. The order
// of the arithmetic depends on the shape alone. `out` may be `in`.
//
// A `State` is a total in progress, and has a `combine`. `T` is the type of the elements, which for
// a scan of totals is `State` too.
#pragma once

#include "devices/cuda/kernels/packs.hpp"
#include "devices/cuda/kernels/products.hpp"
#include "devices/cuda/kernels/warps.hpp"

namespace ndfuse::kernels {

/// The `State` of sums, and of products of integers. That of other products is `Unbounded`.
template <class T, T (*operation)(T, T)>
struct Total {
  Total() = default;
  __forceinline__ explicit Total(T x) : value(x) {}
  __forceinline__ explicit operator T() const { return value; }
  __forceinline__ static Total combine(Total a, Total b) {
    return Total(operation(a.value, b.value));
  }

  T value = {};
};

/// One thread's piece of the shape (outer, length, inner): up to `piece` elements along the middle
/// axis, at the offsets from `begin` to `end` in steps of `inner`.
struct Piece {
  __forceinline__ Piece(int64_t number, int64_t length, int64_t inner, int64_t piece) {
    const int64_t column = split(number, inner);
    const int64_t row = split(number, (length + piece - 1) / piece) * piece;
    is_first = row == 0;
    begin = (((number * length) + row) * inner) + column;
    end = begin + ((length - row < piece ? length - row : piece) * inner);
  }

  int64_t begin;
  int64_t end;
  bool is_first;
};

template <class State, class T>
void total_by_thread(int64_t i, State* totals, const T* in, int64_t length, int64_t inner,
                     int64_t piece) {
  const Piece own(i, length, inner, piece);
  State total(in[own.begin]);
#pragma unroll 8
  for (int64_t at = own.begin + inner; at < own.end; at += inner)
    total = State::combine(total, State(in[at]));
  totals[i] = total;
}

template <class State, class T>
void scan_by_thread(int64_t i, T* out, const T* in, const State* totals, int64_t length,
                    int64_t inner, int64_t piece) {
  const Piece own(i, length, inner, piece);
  State total = own.is_first ? State() : totals[i - inner];
  for (int64_t at = own.begin; at < own.end; at += scan_pack * inner) {
    const int count =
        own.end - at >= scan_pack * inner ? scan_pack : static_cast<int>((own.end - at) / inner);
    Pack<T, scan_pack> pack = load_strided<scan_pack>(in + at, inner, count);
#pragma unroll
    for (int e = 0; e < scan_pack; ++e) {
      const bool starts = e == 0 && own.is_first && at == own.begin;
      total = starts ? State(pack.at[e]) : State::combine(total, State(pack.at[e]));
      pack.at[e] = static_cast<T>(total);
    }
    store_strided(out + at, inner, count, pack);
  }
}

/// Goes through a warp's piece of a row, each lane taking a pack at a time. Returns the piece's
/// total if its length is a multiple of 512. With an `out`, it writes the running totals.
template <class State, class T>
__forceinline__ State sweep_by_warp(const Piece& own, T* out, const T* in, const State* before) {
  constexpr int loads = sizeof(State) > 8 ? 1 : 4;
  constexpr int64_t stride = warp_threads * scan_pack;
  bool has_carry = before != nullptr;
  State carry = has_carry ? *before : State();
  for (int64_t start = own.begin; start < own.end; start += loads * stride) {
    const int64_t first = start + (own_lane() * scan_pack);
    const auto count = [&](int k) {
      const int64_t left = own.end - first - (k * stride);
      return left < 0 ? 0 : at_most(left, scan_pack);
    };
    Pack<T, scan_pack> packs[loads];
#pragma unroll
    for (int k = 0; k < loads; ++k)
      packs[k] = load_adjacent<scan_pack>(in + first + (k * stride), count(k));
#pragma unroll
    for (int k = 0; k < loads; ++k) {
      State within[scan_pack] = {State(packs[k].at[0])};
#pragma unroll
      for (int e = 1; e < scan_pack; ++e)
        within[e] = State::combine(within[e - 1], State(packs[k].at[e]));
      State through = scan_lanes(within[scan_pack - 1], State::combine);
      if (has_carry) through = State::combine(carry, through);
      if (out != nullptr) {
        const State previous = from_lane(through, (own_lane() - 1) & (warp_threads - 1));
        const State earlier = own_lane() == 0 ? carry : previous;
        const bool starts = !has_carry && own_lane() == 0;
#pragma unroll
        for (int e = 0; e < scan_pack; ++e)
          packs[k].at[e] = static_cast<T>(starts ? within[e] : State::combine(earlier, within[e]));
        store_adjacent(out + first + (k * stride), count(k), packs[k]);
      }
      carry = from_lane(through, warp_threads - 1);
      has_carry = true;
    }
  }
  return carry;
}

/// A row's last piece may be short. Its total is then wrong, but no later piece starts from it.
template <class State, class T>
void total_by_warp(int64_t i, State* totals, const T* in, int64_t length, int64_t /*inner*/,
                   int64_t piece) {
  const int64_t warp = i / warp_threads;
  const auto total = sweep_by_warp<State, T>({warp, length, 1, piece}, nullptr, in, nullptr);
  if (own_lane() == 0) totals[warp] = total;
}

template <class State, class T>
void scan_by_warp(int64_t i, T* out, const T* in, const State* totals, int64_t length,
                  int64_t /*inner*/, int64_t piece) {
  const int64_t warp = i / warp_threads;
  const Piece own(warp, length, 1, piece);
  sweep_by_warp(own, out, in, own.is_first ? nullptr : totals + warp - 1);
}

}  // namespace ndfuse::kernels
