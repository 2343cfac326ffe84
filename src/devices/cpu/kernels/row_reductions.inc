// The loops that reduce along rows, for reductions.cpp to compile for each instruction set.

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

/// Complex numbers go by their real parts first, so most vectors can be passed over as a whole.
template <Reduction reduction, class T>
T complex_extreme(const T* in, std::int64_t count) {
  using Part = T::value_type;
  const hn::ScalableTag<Part> d;
  constexpr std::int64_t step = hn::MaxLanes(d) / 2;
  constexpr Part sign = reduction == Reduction::max ? 1 : -1;
  T best = in[0];
  for (std::int64_t i = 0; i < count; i += step) {
    // A NaN in either part fails the test.
    const auto bound = hn::OddEven(hn::Set(d, scalar::infinity<Part>), hn::Set(d, sign * best.real()));
    const auto loses = [&] {
      return hn::AllTrue(d, hn::LoadU(d, reinterpret_cast<const Part*>(in + i)) * hn::Set(d, sign) < bound);
    };
    while (i + step <= count && loses()) i += step;
    for (std::int64_t j = i; j < std::min(i + step, count); ++j)
      best = combine<reduction>(best, in[j]);
  }
  return best;
}

/// Reduces each row to one element of `out`.
template <Reduction reduction, class T>
HWY_NOINLINE void reduce_rows(T* out, Rows in, std::int64_t rows, std::int64_t cols) {
  if constexpr (scalar::Complex<T> && reduction == Reduction::sum) {
    // The real and imaginary parts alternate in the lanes.
    using Part = T::value_type;
    const hn::ScalableTag<Part> d;
    for (std::int64_t row = 0; row < rows; ++row) {
      const auto sums = sum_pairwise(row_of<Part>(in, row), 2 * cols);
      out[row] = {hn::ReduceSum(d, hn::OddEven(hn::Zero(d), sums)), hn::ReduceSum(d, hn::OddEven(sums, hn::Zero(d)))};
    }
  } else if constexpr (reduction == Reduction::prod) {
    for (std::int64_t row = 0; row < rows; ++row)
      out[row] = reduce_pairwise<reduction>(row_of<T>(in, row), cols);
  } else if constexpr (scalar::Complex<T>) {
    for (std::int64_t row = 0; row < rows; ++row)
      out[row] = complex_extreme<reduction>(row_of<T>(in, row), cols);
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
