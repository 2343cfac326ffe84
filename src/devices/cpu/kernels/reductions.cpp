// The kernels of the reductions, in all three styles. The order of their arithmetic depends only on
// the lengths that they are given.
#include "devices/cpu/kernels/dispatch.hpp"
#include "elementwise/bodies.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/kernels/reductions.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::devices::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
namespace scalar = ops::scalar;
using ops::Reduction;

template <class T>
HWY_INLINE T* typed(std::byte* data) {
  return reinterpret_cast<T*>(data);
}

template <class T>
HWY_INLINE const T* row_of(Rows in, std::int64_t row) {
  return typed<T>(in.data + (row * in.stride));
}

template <Reduction reduction, class T>
constexpr T identity() {
  if constexpr (reduction == Reduction::sum || reduction == Reduction::prod) {
    return T(reduction == Reduction::sum ? 0 : 1);
  } else if constexpr (scalar::Complex<T>) {
    constexpr auto part = identity<reduction, typename T::value_type>();
    return {part, part};
  } else if constexpr (scalar::Float<T>) {
    return reduction == Reduction::min ? scalar::infinity<T> : -scalar::infinity<T>;
  } else {
    return reduction == Reduction::min ? hwy::HighestValue<T>() : hwy::LowestValue<T>();
  }
}

template <Reduction reduction, class T>
HWY_INLINE T combine(T a, T b) {
  if constexpr (reduction == Reduction::sum) return scalar::add(a, b);
  else if constexpr (reduction == Reduction::prod) return scalar::multiply(a, b);
  else if constexpr (reduction == Reduction::min) return scalar::minimum(a, b);
  else return scalar::maximum(a, b);
}

template <Reduction reduction, class V>
HWY_INLINE V better(V a, V b) {
  return reduction == Reduction::min ? hn::Min(a, b) : hn::Max(a, b);
}

#include "devices/cpu/kernels/column_reductions.inc"
#include "devices/cpu/kernels/row_reductions.inc"

template <class T, class Policy>
HWY_FLATTEN void take_singly(Lanes lane, const std::byte* in, std::int64_t count) {
  for (const T x : std::span(reinterpret_cast<const T*>(in), count)) Policy::take(lane, 0, x);
}

/// The kernels of a reduction whose running result is a single element of type `T`.
template <Reduction reduction, class T>
struct Plain {
  static HWY_INLINE void take(Lanes lanes, std::int64_t i, T x) {
    typed<T>(lanes.value)[i] = combine<reduction>(typed<T>(lanes.value)[i], x);
  }
  static void start(Lanes lanes, std::int64_t count, std::int64_t /*first_row*/) {
    std::fill_n(typed<T>(lanes.value), count, identity<reduction, T>());
  }
  static void merge(Lanes into, Lanes from, std::int64_t count) {
    accumulate_groups<reduction, T, Plain>(into, {.data = from.value}, 1, count, 0);
  }
  static void finish(std::byte* out, Lanes lanes, std::int64_t count) {
    std::memcpy(out, lanes.value, count * sizeof(T));
  }
  /// Floats go by runs of a fixed length, so that which of 0 and -0 wins does not depend on the
  /// tiles.
  static void take_run(Lanes lane, const std::byte* in, std::int64_t count,
                       std::int64_t /*first*/) {
    const std::int64_t run = scalar::Float<T> ? short_row_bytes / sizeof(T) : count;
    for (std::int64_t done = 0; done < count; done += run)
      take(lane, 0, reduce_row<reduction, T>(in + (done * sizeof(T)), std::min(run, count - done)));
  }
  static void each_row(std::byte* out, Rows in, std::int64_t rows, std::int64_t cols) {
    reduce_rows<reduction>(typed<T>(out), in, rows, cols);
  }
  static void each_column(std::byte* out, std::byte* /*scratch*/, Rows in, std::int64_t rows,
                          std::int64_t cols) {
    std::memcpy(out, in.data, cols * sizeof(T));
    in.data += in.stride;
    accumulate_groups<reduction, T, Plain>({.value = out}, in, rows - 1, cols, 0);
  }
  static ReduceKernels kernels() {
    ReduceKernels own = {
        .value_size = sizeof(T),
        .start = start,
        .accumulate = accumulate_groups<reduction, T, Plain>,
        .take_groups = accumulate_groups<reduction, T, Plain>,
        .merge = merge,
        .finish = finish,
        .take_run = scalar::Complex<T> || reduction == Reduction::prod ? nullptr : take_run,
        .each_row = each_row,
        .each_column = each_column};
    // Only products of floats depend on how they are grouped, as sums of floats have `LongSum`.
    if constexpr (scalar::Float<T> && reduction == Reduction::prod)
      own.take_groups = accumulate_singly<T, Plain>;
    if constexpr (scalar::Float<T> && reduction != Reduction::prod) {
      own.finish_runs = finish_runs<reduction, T>;
      own.take_singly = take_singly<T, Plain>;
    }
    return own;
  }
};

/// A streamed sum of floats, whose error does not grow with its length: float32 runs in float64,
/// and float64 keeps the rounding error of each addition. `parts` is 2 for complex numbers, and
/// otherwise 1.
template <class T, std::int64_t parts>
struct LongSum {
  static constexpr bool compensated = sizeof(T) == 8;

  static HWY_INLINE void take(Lanes lanes, std::int64_t i, double x) {
    const double before = typed<double>(lanes.value)[i];
    const double after = before + x;
    typed<double>(lanes.value)[i] = after;
    if constexpr (compensated) {
      const double taken = after - before;
      typed<double>(lanes.extra)[i] += (before - (after - taken)) + (x - taken);
    }
  }
  static void start(Lanes lanes, std::int64_t count, std::int64_t /*first_row*/) {
    std::fill_n(typed<double>(lanes.value), count * parts, 0.0);
    if constexpr (compensated) std::fill_n(typed<double>(lanes.extra), count * parts, 0.0);
  }
  static void accumulate(Lanes lanes, Rows in, std::int64_t rows, std::int64_t count,
                         std::int64_t first_row) {
    accumulate_groups<Reduction::sum, T, LongSum<T, 1>>(lanes, in, rows, count * parts, first_row);
  }
  static void merge(Lanes into, Lanes from, std::int64_t count) {
    NDFUSE_INDEPENDENT
    for (std::int64_t i = 0; i < count * parts; ++i) {
      take(into, i, typed<double>(from.value)[i]);
      if constexpr (compensated) typed<double>(into.extra)[i] += typed<double>(from.extra)[i];
    }
  }
  static void finish(std::byte* out, Lanes lanes, std::int64_t count) {
    for (std::int64_t i = 0; i < count * parts; ++i) {
      // Once the sum has been infinite, its error is NaN.
      const double error = compensated ? typed<double>(lanes.extra)[i] : 0;
      typed<T>(out)[i] =
          static_cast<T>(typed<double>(lanes.value)[i] + (scalar::isfinite(error) ? error : 0));
    }
  }
  /// `plain`, with its kernels for the streamed style replaced by these.
  static ReduceKernels over(ReduceKernels plain) {
    plain.value_size = 8 * parts;
    plain.extra_size = compensated ? 8 * parts : 0;
    plain.start = start;
    plain.accumulate = accumulate;
    plain.take_groups = parts == 1 ? accumulate_singly<T, LongSum<T, 1>> : nullptr;
    plain.merge = merge;
    plain.take_run = nullptr;
    plain.take_singly = parts == 1 ? take_singly<T, LongSum<T, 1>> : nullptr;
    plain.finish = finish;
    return plain;
  }
};

/// The kernels of argmin and argmax: the position of the first NaN, or else of the first `extreme`.
template <Reduction extreme, class T>
struct Position {
  static HWY_INLINE bool beats(T x, T best) {
    const bool ordered = extreme == Reduction::min ? scalar::less(x, best) : scalar::less(best, x);
    const bool is_nan = scalar::isnan(x);
    const bool is_first = !scalar::isnan(best);
    return ordered | (is_nan & is_first);
  }
  static void start(Lanes lanes, std::int64_t count, std::int64_t first_row) {
    Plain<extreme, T>::start(lanes, count, first_row);
    std::fill_n(typed<std::int64_t>(lanes.extra), count, first_row);
  }
  static HWY_FLATTEN void accumulate(Lanes lanes, Rows in, std::int64_t rows, std::int64_t count,
                                     std::int64_t first_row) {
    T* best = typed<T>(lanes.value);
    auto* where = typed<std::int64_t>(lanes.extra);
    for (std::int64_t row = 0; row < rows; ++row) {
      const T* x = row_of<T>(in, row);
      NDFUSE_INDEPENDENT
      for (std::int64_t i = 0; i < count; ++i) {
        // Arithmetic, not a condition, or the compiler makes masked stores, which are slow.
        const std::int64_t wins = beats(x[i], best[i]) ? -1 : 0;
        where[i] ^= (where[i] ^ (first_row + row)) & wins;
        best[i] = combine<extreme>(best[i], x[i]);
      }
    }
  }
  static void merge(Lanes into, Lanes from, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) {
      T& best = typed<T>(into.value)[i];
      std::int64_t& where = typed<std::int64_t>(into.extra)[i];
      const T other = typed<T>(from.value)[i];
      const std::int64_t elsewhere = typed<std::int64_t>(from.extra)[i];
      if (beats(other, best) || (!beats(best, other) && elsewhere < where)) {
        best = other;
        where = elsewhere;
      }
    }
  }
  static void finish(std::byte* out, Lanes lanes, std::int64_t count) {
    std::memcpy(out, lanes.extra, count * sizeof(std::int64_t));
  }
  static HWY_INLINE std::int64_t find(const T* in, std::int64_t count, T best) {
    std::int64_t i = 0;
    if constexpr (!scalar::Complex<T>) {
      const hn::ScalableTag<T> d;
      constexpr std::int64_t lanes = hn::MaxLanes(d);
      for (; !scalar::isnan(best) && i + lanes <= count; i += lanes) {
        const auto lane = hn::FindFirstTrue(d, hn::Eq(hn::LoadU(d, in + i), hn::Set(d, best)));
        if (lane >= 0) return i + lane;
      }
    } else if (!scalar::isnan(best)) {
      using Part = T::value_type;
      const hn::ScalableTag<Part> d;
      constexpr std::int64_t step = hn::MaxLanes(d) / 2;
      const auto* const parts = reinterpret_cast<const Part*>(in);
      while (i + step <= count &&
             hn::AllFalse(d, hn::LoadU(d, parts + (2 * i)) == hn::Set(d, best.real())))
        i += step;
    }
    while (i + 1 < count && in[i] != best && !scalar::isnan(in[i])) ++i;
    return i;
  }
  static void take_run(Lanes lane, const std::byte* in, std::int64_t count, std::int64_t first) {
    const T best = reduce_row<extreme, T>(in, count);
    if (!beats(best, *typed<T>(lane.value))) return;
    *typed<T>(lane.value) = best;
    *typed<std::int64_t>(lane.extra) = first + find(reinterpret_cast<const T*>(in), count, best);
  }
  /// `each_row` for rows of up to 64 elements that fill a vector. No branch depends on where the
  /// extreme is, since that would be mispredicted for most rows. A row's last vector overlaps.
  static void each_short_row(std::int64_t* out, Rows in, std::int64_t rows, std::int64_t cols) {
    using D = hn::ScalableTag<T>;
    using Extreme = RowExtreme<extreme, D>;
    constexpr std::int64_t lanes = hn::MaxLanes(D());
    constexpr std::int64_t group = 64;
    const std::int64_t last = cols - lanes;
    T best[group];
    for (std::int64_t first = 0; first < rows; first += group) {
      const std::int64_t count = std::min(group, rows - first);
      RowTotals<D, Extreme> totals(best);
      for (std::int64_t row = 0; row < count; ++row) {
        const T* const x = row_of<T>(in, first + row);
        Extreme seen;
        for (std::int64_t i = 0; i < cols; i += 2 * lanes)
          seen.take(hn::LoadU(D(), x + std::min(i, last)),
                    hn::LoadU(D(), x + std::min(i + lanes, last)));
        totals.add(seen.lanes());
      }
      totals.finish();
      for (std::int64_t row = 0; row < count; ++row) {
        const T* const x = row_of<T>(in, first + row);
        const auto wanted = hn::Set(D(), best[row]);
        std::uint64_t equal = hn::BitsFromMask(D(), hn::Eq(hn::LoadU(D(), x + last), wanted))
                              << last;
        for (std::int64_t i = 0; i < last; i += lanes)
          equal |= hn::BitsFromMask(D(), hn::Eq(hn::LoadU(D(), x + i), wanted)) << i;
        out[first + row] =
            HWY_LIKELY(equal != 0) ? std::countr_zero(equal) : find(x, cols, best[row]);
      }
    }
  }
  static void each_row(std::byte* out, Rows in, std::int64_t rows, std::int64_t cols) {
    if constexpr (!scalar::Complex<T>) {
      if (cols <= 64 && std::cmp_greater_equal(cols, hn::MaxLanes(hn::ScalableTag<T>())))
        return each_short_row(typed<std::int64_t>(out), in, rows, cols);
    }
    constexpr std::int64_t group = 64;
    T best[group];
    for (std::int64_t first = 0; first < rows; first += group) {
      const std::int64_t count = std::min(group, rows - first);
      reduce_rows<extreme>(best, {in.data + (first * in.stride), in.stride}, count, cols);
      for (std::int64_t row = 0; row < count; ++row)
        typed<std::int64_t>(out)[first + row] = find(row_of<T>(in, first + row), cols, best[row]);
    }
  }
  static void each_column(std::byte* out, std::byte* scratch, Rows in, std::int64_t rows,
                          std::int64_t cols) {
    start({.value = scratch, .extra = out}, cols, 0);
    accumulate({.value = scratch, .extra = out}, in, rows, cols, 0);
  }
  static ReduceKernels kernels() {
    return {.value_size = sizeof(T),
            .extra_size = sizeof(std::int64_t),
            .start = start,
            .accumulate = accumulate,
            .merge = merge,
            .finish = finish,
            .take_run = take_run,
            .each_row = each_row,
            .each_column = each_column};
  }
};

/// A sum of 64 bits that reads narrower integers as they are.
template <class T>
struct WideningSum {
  static HWY_INLINE std::uint64_t total(const T* in, std::int64_t count) {
    // The sum of `run` elements fits in a `Part`, of which a vector holds more than of 64-bit sums.
    using Part = std::conditional_t<sizeof(T) == 1, std::int16_t,
                                    std::conditional_t<sizeof(T) == 2, std::int32_t, std::int64_t>>;
    constexpr std::int64_t run = sizeof(T) == 1 ? 128 : 16384;
    std::uint64_t sum = 0;
    std::int64_t done = 0;
    if constexpr (std::same_as<T, std::uint8_t>) {
      const hn::ScalableTag<T> d;
      const hn::Repartition<std::uint64_t, decltype(d)> wide;
      auto sums = hn::Zero(wide);
      for (; done + std::int64_t{hn::MaxLanes(d)} <= count; done += hn::MaxLanes(d))
        sums = hn::Add(sums, hn::SumsOf8(hn::LoadU(d, in + done)));
      sum = hn::ReduceSum(wide, sums);
    }
    for (; done < count; done += run) {
      Part part = 0;
      for (const T x : std::span(in + done, std::min(run, count - done))) part += x;
      sum += part;
    }
    return sum;
  }
  static ReduceKernels kernels() {
    ReduceKernels own = Plain<Reduction::sum, std::uint64_t>::kernels();
    own.accumulate = nullptr;
    own.each_column = nullptr;
    own.take_run = take_run;
    own.each_row = each_row;
    return own;
  }
  static void take_run(Lanes lane, const std::byte* in, std::int64_t count,
                       std::int64_t /*first*/) {
    *typed<std::uint64_t>(lane.value) += total(reinterpret_cast<const T*>(in), count);
  }
  static void each_row(std::byte* out, Rows in, std::int64_t rows, std::int64_t cols) {
    for (std::int64_t row = 0; row < rows; ++row)
      typed<std::uint64_t>(out)[row] = total(row_of<T>(in, row), cols);
  }
};

template <Reduction reduction, DType dtype>
ReduceKernels kernels_for() {
  using T = Native<dtype>;
  if constexpr (reduction == Reduction::argmin) {
    return Position<Reduction::min, T>::kernels();
  } else if constexpr (reduction == Reduction::argmax) {
    return Position<Reduction::max, T>::kernels();
  } else if constexpr (reduction == Reduction::sum && is_inexact(dtype)) {
    using Sum = LongSum<Native<real_part(dtype)>, is_complex(dtype) ? 2 : 1>;
    return Sum::over(Plain<reduction, T>::kernels());
  } else if constexpr (dtype == int64 && reduction <= Reduction::prod) {
    return Plain<reduction, std::uint64_t>::kernels();
  } else {
    return Plain<reduction, T>::kernels();
  }
}

}  // namespace

void install_reductions(Kernels& kernels) {
  for_each_value<Reduction, ops::reduction_count>([&](auto reduction_tag) {
    for_each_dtype([&](auto dtype_tag) {
      constexpr Reduction reduction = decltype(reduction_tag)::value;
      constexpr DType dtype = decltype(dtype_tag)::value;
      if constexpr (reduction == Reduction::sum && !is_inexact(dtype) && itemsize(dtype) < 8)
        kernels.widening_sums[index_of(dtype)] = WideningSum<Native<dtype>>::kernels();
      if constexpr (ops::has_kernel(reduction, dtype)) {
        kernels.reductions[static_cast<std::size_t>(reduction)][index_of(dtype)] =
            kernels_for<reduction, dtype>();
      }
    });
  });
}

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_reductions)
#endif
