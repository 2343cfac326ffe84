// Device code for the steps of jobs, which jobs/jobs.cpp launches in sequence. Each function is the
// work of thread `i`, and no thread waits for another.
#pragma once

#include "devices/cuda/kernels/sizes.hpp"
#include "elementwise/scalar/ordering.hpp"

namespace ndfuse::kernels {

namespace scalar = ops::scalar;
using std::int64_t;

/// The arguments of every step. `out` holds the results, `first` the values, and `second` the
/// *guide*: what steers the step, such as offsets. `length` is that of a row, and `inner` counts
/// the adjacent elements at each position. `option` means something else to each step.
struct Arguments {
  void* out;
  const void* first;
  const void* second;
  int64_t length;
  int64_t inner;
  int64_t option;

  template <class T>
  T& result(int64_t i) const {
    return static_cast<T*>(out)[i];
  }
  template <class T>
  const T& value(int64_t i) const {
    return static_cast<const T*>(first)[i];
  }
  template <class T = int64_t>
  const T& guide(int64_t i) const {
    return static_cast<const T*>(second)[i];
  }
};

/// The guide has the offset of each run of `inner` elements.
template <class T>
void gather(int64_t i, const Arguments& a) {
  a.result<T>(i) = a.value<T>(a.guide(i / a.inner) + (i % a.inner));
}

/// The addresses of matrices that are `length` apart, for the batched routines of libraries.
template <class T>
void point_at(int64_t i, const Arguments& a) {
  a.result<const T*>(i) = &a.value<T>(i * a.length);
}

/// The values are sorted, and the guide has the needles. `option` places a needle after its equals.
template <class T>
void search(int64_t i, const Arguments& a) {
  a.result<int64_t>(i) =
      scalar::insertion_point(&a.value<T>(0), a.length, a.guide<T>(i), a.option != 0);
}

/// The guide has the knots, and each result starts as its point.
template <class T>
void interpolate(int64_t i, const Arguments& a) {
  a.result<T>(i) = scalar::interpolated(&a.guide<T>(0), &a.value<T>(0), a.length, a.result<T>(i));
}

/// An element's sort key, and its position in its row. A sort merges runs of records, which double
/// in length at each step.
struct alignas(16) Record {
  std::uint64_t key;
  int64_t position;
};
static_assert(sizeof(Record) == record_bytes);

/// `option` makes the order descending.
template <class T>
void make_record(int64_t i, const Arguments& a) {
  a.result<Record>(i) = {scalar::sort_key(a.value<T>(i), a.option != 0), i % a.length};
}

/// Merges pairs of sorted runs, each `option` long. A record finds its place by a binary search of
/// the other run. On a tie the first run's record goes first, so the sort is stable.
template <class T>
void merge_runs(int64_t i, const Arguments& a) {
  const Record own = a.value<Record>(i);
  const int64_t position = i % a.length;
  const int64_t other = (position ^ a.option) & -a.option;
  const bool is_first = (position & a.option) == 0;
  int64_t before = 0;
  for (int64_t count = a.length - other < a.option ? a.length - other : a.option; count > 0;
       count /= 2) {
    const std::uint64_t key = a.value<Record>(i - position + other + before + (count / 2)).key;
    if (is_first ? key < own.key : key <= own.key) before += count - (count / 2);
  }
  a.result<Record>(i - (position & a.option) + before) = own;
}

template <class T>
void take_position(int64_t i, const Arguments& a) {
  a.result<int64_t>(i) = a.guide<Record>(i).position;
}

template <class T>
void take_sorted(int64_t i, const Arguments& a) {
  a.result<T>(i) = a.value<T>(i - (i % a.length) + a.guide<Record>(i).position);
}

/// The guide has the offsets as `length` sorted records, so equal ones are adjacent. With `option`,
/// the thread of the first of them adds all their values in order. Without it, the thread of the
/// last stores its value.
template <class T>
void scatter(int64_t i, const Arguments& a) {
  const std::uint64_t key = a.guide<Record>(i / a.inner).key;
  const auto shares_key = [&](int64_t k) {
    return k >= 0 && k < a.length && a.guide<Record>(k).key == key;
  };
  const auto source = [&](int64_t k) {
    return a.value<T>((a.guide<Record>(k).position * a.inner) + (i % a.inner));
  };
  if (shares_key((i / a.inner) + (a.option != 0 ? -1 : 1))) return;
  T& target = a.result<T>(scalar::from_sort_key<int64_t>(key, false) + (i % a.inner));
  if (a.option == 0) {
    target = source(i / a.inner);
    return;
  }
  T total = target;
  for (int64_t k = i / a.inner; shares_key(k); ++k) total = scalar::add_rounded(total, source(k));
  target = total;
}

/// A scatter that adds 64-bit integers, whose sums are the same in any order. The guide has the
/// offsets.
template <class T>
void add_atomically(int64_t i, const Arguments& a) {
  using Word = unsigned long long;
  atomicAdd(&a.result<Word>(a.guide(i / a.inner) + (i % a.inner)), a.value<Word>(i));
}

/// Thread `i`'s part of a scan of the shape (outer, length, inner): up to `scan_chunk` elements
/// along the middle axis, at the offsets from `begin` to `end` in steps of `inner`.
struct Chunk {
  Chunk(int64_t i, const Arguments& a) {
    const int64_t chunks = (a.length + scan_chunk - 1) / scan_chunk;
    const int64_t row = i / a.inner % chunks * scan_chunk;
    is_first = row == 0;
    begin = (((i / a.inner / chunks * a.length) + row) * a.inner) + (i % a.inner);
    end = begin + ((a.length - row < scan_chunk ? a.length - row : scan_chunk) * a.inner);
  }

  int64_t begin;
  int64_t end;
  bool is_first;
};

/// `option` makes the scan a running product.
template <class T>
T combine(T x, T y, const Arguments& a) {
  return a.option != 0 ? scalar::multiply(x, y) : scalar::add(x, y);
}

template <class T>
void total_chunk(int64_t i, const Arguments& a) {
  const Chunk chunk(i, a);
  T total = a.value<T>(chunk.begin);
  for (int64_t at = chunk.begin + a.inner; at < chunk.end; at += a.inner)
    total = combine(total, a.value<T>(at), a);
  a.result<T>(i) = total;
}

/// The guide has the running totals of the chunks, so each chunk starts from that of the one
/// before.
template <class T>
void scan_within_chunk(int64_t i, const Arguments& a) {
  const Chunk chunk(i, a);
  T total = a.value<T>(chunk.begin);
  if (!chunk.is_first) total = combine(a.guide<T>(i - a.inner), total, a);
  a.result<T>(chunk.begin) = total;
  for (int64_t at = chunk.begin + a.inner; at < chunk.end; at += a.inner) {
    total = combine(total, a.value<T>(at), a);
    a.result<T>(at) = total;
  }
}

/// Widens a mask to int64, for a scan to count.
template <class T>
void count_true(int64_t i, const Arguments& a) {
  a.result<int64_t>(i) = a.value<std::uint8_t>(i);
}

/// The guide has the running count of true elements. Where it rises, the value is kept, or if there
/// are no values, the position.
template <class T>
void compress(int64_t i, const Arguments& a) {
  const int64_t place = i == 0 ? 0 : a.guide(i - 1);
  if (a.guide(i) == place) return;
  if (a.first == nullptr) a.result<int64_t>(place) = i;
  else a.result<T>(place) = a.value<T>(i);
}

}  // namespace ndfuse::kernels
