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

/// Reading a group's rows side by side within one page defeats the hardware prefetcher, so their
/// cache lines are first read in order.
HWY_INLINE void touch_in_order(const void* first, std::int64_t stride, std::int64_t row_bytes) {
  constexpr std::int64_t page = 4096;
  if (stride >= page || stride != row_bytes) return;
  for (std::int64_t at = 0; at < ReduceKernels::row_group * stride; at += cache_line) {
    [[maybe_unused]] const char touched = static_cast<const volatile char*>(first)[at];
  }
}

template <Reduction reduction, class V>
HWY_INLINE V better(V a, V b) {
  return reduction == Reduction::min ? hn::Min(a, b) : hn::Max(a, b);
}

/// Takes a group of rows of floats into their columns' extremes. It is written out in vectors, as
/// the compiler makes a tangle of masks from the tests for NaN.
template <Reduction reduction, class T>
HWY_INLINE void take_extremes(T* best, std::array<const T*, 4> rows, std::int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  const auto with_group = [&](const auto& load) HWY_ATTR {
    const auto a = load(rows[0]);
    const auto b = load(rows[1]);
    const auto c = load(rows[2]);
    const auto e = load(rows[3]);
    const auto before = load(best);
    const auto nan =
        hn::Or(hn::Or(hn::IsEitherNaN(a, b), hn::IsEitherNaN(c, e)), hn::IsNaN(before));
    const auto group = better<reduction>(better<reduction>(a, b), better<reduction>(c, e));
    return hn::IfThenElse(nan, hn::NaN(d), better<reduction>(before, group));
  };
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes)
    hn::StoreU(with_group([&](const T* row) HWY_ATTR { return hn::LoadU(d, row + i); }), d,
               best + i);
  if (i == count) return;
  const auto rest = [&](const T* row) HWY_ATTR { return hn::LoadN(d, row + i, count - i); };
  hn::StoreN(with_group(rest), d, best + i, count - i);
}

/// Reduces each column into its lane. Each group of four rows is combined pairwise, and
/// `Policy::take` adds the outcome to the lane.
template <Reduction reduction, class T, class Policy>
HWY_FLATTEN void accumulate_groups(Lanes lanes, Rows in, std::int64_t rows, std::int64_t count,
                                   std::int64_t /*first_row*/) {
  std::int64_t row = 0;
  for (; row + ReduceKernels::row_group <= rows; row += ReduceKernels::row_group) {
    const T* a = row_of<T>(in, row);
    const T* b = row_of<T>(in, row + 1);
    const T* c = row_of<T>(in, row + 2);
    const T* d = row_of<T>(in, row + 3);
    touch_in_order(a, in.stride, count * static_cast<std::int64_t>(sizeof(T)));
    if constexpr (scalar::Float<T> &&
                  (reduction == Reduction::min || reduction == Reduction::max)) {
      take_extremes<reduction>(typed<T>(lanes.value), {a, b, c, d}, count);
    } else {
      NDFUSE_INDEPENDENT
      for (std::int64_t i = 0; i < count; ++i) {
        Policy::take(
            lanes, i,
            combine<reduction>(combine<reduction>(a[i], b[i]), combine<reduction>(c[i], d[i])));
      }
    }
  }
  for (; row < rows; ++row) {
    const T* a = row_of<T>(in, row);
    NDFUSE_INDEPENDENT
    for (std::int64_t i = 0; i < count; ++i) Policy::take(lanes, i, a[i]);
  }
}

template <class T, class Policy>
HWY_FLATTEN void take_singly(Lanes lane, const std::byte* in, std::int64_t count) {
  for (const T x : std::span(reinterpret_cast<const T*>(in), count)) Policy::take(lane, 0, x);
}

/// Reduces one row by halves, so that rounding errors grow with the logarithm of its length.
template <Reduction reduction, class T>
T reduce_pairwise(const T* in, std::int64_t count) {
  if (count > 8) {
    const std::int64_t half = count / 2;
    const T first = reduce_pairwise<reduction>(in, half);
    return combine<reduction>(first, reduce_pairwise<reduction>(in + half, count - half));
  }
  T result = in[0];
  for (std::int64_t i = 1; i < count; ++i) result = combine<reduction>(result, in[i]);
  return result;
}

/// The order in which a short row is summed. The sinks of generated loops follow it too, so that it
/// does not matter which of the two a row reaches.
template <class D>
struct RowSum {
  using V = hn::Vec<D>;

  HWY_INLINE RowSum() : even(hn::Zero(D())), odd(even) {}

  /// Callers pass whole vectors in pairs while two are left, and then singly, with zeros past the
  /// row's end.
  HWY_INLINE void take(V a, V b) {
    const V added = even + (a + b);
    even = odd;
    odd = added;
  }
  HWY_INLINE void take(V a) { even = even + a; }
  HWY_INLINE V lanes() const { return even + odd; }

  V even;
  V odd;
};

/// Combines the lanes of each row's vector into one result, in pairs of neighbours, and writes the
/// results to `out` in order. It holds as many rows as a vector has lanes, so that they share the
/// shuffles. A row's result does not depend on the others.
template <class D, class Combine>
class RowTotals {
 public:
  using V = hn::Vec<D>;
  using T = hn::TFromD<D>;

  // NOLINTNEXTLINE(*-member-init): each is written before it is read
  HWY_INLINE explicit RowTotals(T* out) : out_(out) {}

  HWY_INLINE void add(V row) {
    held_[count_++] = row;
    if (count_ < lanes) return;
    count_ = 0;
    add_group(held_);
  }

  /// Adds as many rows as a vector has lanes. None may be held.
  HWY_INLINE void add_group(const V* rows) {
    hn::StoreU(totals_of(rows), D(), out_);
    out_ += lanes;
  }

  HWY_INLINE void finish() {
    for (std::size_t row = 0; row < count_; ++row) {
      V total = held_[row];
      for (std::size_t left = lanes; left > 1; left /= 2) total = paired(total, total);
      out_[row] = hn::GetLane(total);
    }
  }

 private:
  static constexpr std::size_t lanes = hn::MaxLanes(D());

  static HWY_INLINE V paired(V low, V high) {
    return Combine::of(hn::ConcatEven(D(), high, low), hn::ConcatOdd(D(), high, low));
  }
  template <std::size_t count>
  static HWY_INLINE V combined(const V* rows) {
    if constexpr (count == 1) return *rows;
    else return paired(combined<count / 2>(rows), combined<count / 2>(rows + (count / 2)));
  }

  static HWY_INLINE V totals_of(const V* rows) {
#if HWY_TARGET == HWY_AVX2
    // The same pairs, but only the last shuffles cross the halves of a vector, which is slow here.
    if constexpr (std::same_as<T, float>) {
      const auto in_halves = [](V a, V b) HWY_ATTR {
        return Combine::of(V{_mm256_shuffle_ps(a.raw, b.raw, _MM_SHUFFLE(2, 0, 2, 0))},
                           V{_mm256_shuffle_ps(a.raw, b.raw, _MM_SHUFFLE(3, 1, 3, 1))});
      };
      const V low = in_halves(in_halves(rows[0], rows[1]), in_halves(rows[2], rows[3]));
      const V high = in_halves(in_halves(rows[4], rows[5]), in_halves(rows[6], rows[7]));
      return Combine::of(hn::ConcatLowerLower(D(), high, low),
                         hn::ConcatUpperUpper(D(), high, low));
    }
#endif
    return combined<lanes>(rows);
  }

  V held_[lanes];
  std::size_t count_ = 0;
  T* out_;
};

struct Adding {
  template <class V>
  static HWY_INLINE V of(V a, V b) {
    return a + b;
  }
};

/// Like `RowSum`, for a minimum or maximum. Highway's `Min` and `Max` may drop a NaN, so a mask
/// notes the lanes that have met one.
template <Reduction reduction, class D>
struct RowExtreme {
  using V = hn::Vec<D>;
  using T = hn::TFromD<D>;

  /// For `RowTotals`.
  static HWY_INLINE V of(V a, V b) {
    if constexpr (scalar::Float<T>)
      return hn::IfThenElse(hn::IsEitherNaN(a, b), hn::NaN(D()), better<reduction>(a, b));
    else return better<reduction>(a, b);
  }
  HWY_INLINE void take(V a, V b) {
    best = better<reduction>(best, better<reduction>(a, b));
    if constexpr (scalar::Float<T>) nan = hn::Or(nan, hn::IsEitherNaN(a, b));
  }
  HWY_INLINE void take(V a) {
    best = better<reduction>(best, a);
    if constexpr (scalar::Float<T>) nan = hn::Or(nan, hn::IsNaN(a));
  }
  HWY_INLINE V lanes() const {
    if constexpr (scalar::Float<T>) return hn::IfThenElse(nan, hn::NaN(D()), best);
    else return best;
  }

  HWY_INLINE RowExtreme() : best(hn::Set(D(), identity<reduction, T>())), nan(hn::MaskFalse(D())) {}

  V best;
  hn::Mask<D> nan;
};

/// Feeds one row to a `RowSum` or a `RowExtreme`, and pads its last vector with the identity.
template <Reduction reduction, class Accumulator, class T>
HWY_INLINE Accumulator reduce_vectors(Accumulator accumulator, const T* in, std::int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  std::int64_t i = 0;
  for (; i + (2 * lanes) <= count; i += 2 * lanes) {
    accumulator.take(hn::LoadU(d, in + i), hn::LoadU(d, in + i + lanes));
  }
  for (; i + lanes <= count; i += lanes) accumulator.take(hn::LoadU(d, in + i));
  if (i < count)
    accumulator.take(hn::LoadNOr(hn::Set(d, identity<reduction, T>()), d, in + i, count - i));
  return accumulator;
}

template <class T, class D = hn::ScalableTag<T>>
HWY_INLINE hn::Vec<D> sum_short_row(const T* in, std::int64_t count) {
  return reduce_vectors<Reduction::sum>(RowSum<D>(), in, count).lanes();
}

template <class T>
HWY_NOINLINE hn::Vec<hn::ScalableTag<T>> sum_pairwise(const T* in, std::int64_t count) {
  constexpr std::int64_t run = short_row_bytes / sizeof(T);
  if (count <= run) return sum_short_row(in, count);
  const std::int64_t half = ((count / 2) + run - 1) / run * run;
  const auto first = sum_pairwise(in, half);
  return hn::Add(first, sum_pairwise(in + half, count - half));
}

/// Reduces each row to one element of `out`.
template <Reduction reduction, class T>
HWY_NOINLINE void reduce_rows(T* out, Rows in, std::int64_t rows, std::int64_t cols) {
  if constexpr (scalar::Complex<T> || reduction == Reduction::prod) {
    for (std::int64_t row = 0; row < rows; ++row)
      out[row] = reduce_pairwise<reduction>(row_of<T>(in, row), cols);
  } else {
    using D = hn::ScalableTag<T>;
    using Extreme = RowExtreme<reduction, D>;
    RowTotals<D, std::conditional_t<reduction == Reduction::sum, Adding, Extreme>> totals(out);
    const bool is_short = cols * static_cast<std::int64_t>(sizeof(T)) <= short_row_bytes;
    for (std::int64_t row = 0; row < rows; ++row) {
      const T* const x = row_of<T>(in, row);
      if constexpr (reduction != Reduction::sum)
        totals.add(reduce_vectors<reduction>(Extreme(), x, cols).lanes());
      else totals.add(is_short ? sum_short_row(x, cols) : sum_pairwise(x, cols));
    }
    totals.finish();
  }
}

/// Combines the vectors of a row's runs, in the order of `sum_pairwise`, and moves `runs` past
/// them.
template <class Combine, class T>
HWY_NOINLINE hn::Vec<hn::ScalableTag<T>> combine_runs(const T*& runs, std::int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t run = short_row_bytes / sizeof(T);
  if (count <= run) return hn::LoadU(d, std::exchange(runs, runs + hn::MaxLanes(d)));
  const std::int64_t half = ((count / 2) + run - 1) / run * run;
  const auto first = combine_runs<Combine>(runs, half);
  return Combine::of(first, combine_runs<Combine>(runs, count - half));
}

template <Reduction reduction, class T>
void finish_runs(std::byte* out, const std::byte* partial, std::int64_t rows, std::int64_t cols) {
  using D = hn::ScalableTag<T>;
  using Combine = std::conditional_t<reduction == Reduction::sum, Adding, RowExtreme<reduction, D>>;
  const auto* runs = reinterpret_cast<const T*>(partial);
  const bool is_short = cols * static_cast<std::int64_t>(sizeof(T)) <= short_row_bytes;
  RowTotals<D, Combine> totals(typed<T>(out));
  const std::int64_t grouped = is_short ? rows - (rows % hn::MaxLanes(D())) : 0;
  for (std::int64_t row = 0; row < grouped; row += hn::MaxLanes(D())) {
    totals.add_group(reinterpret_cast<const hn::Vec<D>*>(runs));
    runs += hn::MaxLanes(D()) * hn::MaxLanes(D());
  }
  for (std::int64_t row = grouped; row < rows; ++row) totals.add(combine_runs<Combine>(runs, cols));
  totals.finish();
}

template <Reduction reduction, class T>
HWY_INLINE T reduce_row(const std::byte* in, std::int64_t count) {
  T result;
  reduce_rows<reduction>(&result, {const_cast<std::byte*>(in)}, 1, count);
  return result;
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
        .merge = merge,
        .finish = finish,
        .take_run = scalar::Complex<T> || reduction == Reduction::prod ? nullptr : take_run,
        .each_row = each_row,
        .each_column = each_column};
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
