// The loops that reduce down columns, for reductions.cpp to compile for each instruction set.

/// Reading a group's rows side by side within one page defeats the hardware prefetcher, so their
/// cache lines are first read in order.
HWY_INLINE void touch_in_order(const void* first, std::int64_t stride, std::int64_t row_bytes) {
  constexpr std::int64_t page = 4096;
  if (stride >= page || stride != row_bytes) return;
  for (std::int64_t at = 0; at < ReduceKernels::row_group * stride; at += cache_line) {
    [[maybe_unused]] const char touched = static_cast<const volatile char*>(first)[at];
  }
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

/// Like `accumulate_groups`, but `Policy::take` gets the rows one by one.
template <class T, class Policy>
HWY_FLATTEN void accumulate_singly(Lanes lanes, Rows in, std::int64_t rows, std::int64_t count,
                                   std::int64_t /*first_row*/) {
  std::int64_t row = 0;
  // Taking several rows in one sweep keeps each lane in a register meanwhile.
  for (; row + 4 <= rows; row += 4) {
    NDFUSE_INDEPENDENT
    for (std::int64_t i = 0; i < count; ++i) {
      const std::array four = {row_of<T>(in, row)[i], row_of<T>(in, row + 1)[i],
                               row_of<T>(in, row + 2)[i], row_of<T>(in, row + 3)[i]};
      for (const T x : four) Policy::take(lanes, i, x);
    }
  }
  for (; row < rows; ++row) {
    const T* a = row_of<T>(in, row);
    NDFUSE_INDEPENDENT
    for (std::int64_t i = 0; i < count; ++i) Policy::take(lanes, i, a[i]);
  }
}
