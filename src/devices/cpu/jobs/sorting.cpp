// The jobs that sort and search. Sorting is by Highway's vqsort, which is not stable, so it is
// given keys that are equal only where the order cannot matter.
#include <hwy/contrib/sort/vqsort.h>

#include <bit>
#include <span>

#include "devices/cpu/jobs/jobs.hpp"
#include "elementwise/scalar/ordering.hpp"

namespace ndfuse::devices::cpu {
namespace {

namespace scalar = ops::scalar;

/// Puts the right records in the `wanted` places of `row`, which all lie from `begin` up to `end`.
template <class Record>
void settle(Record* row, std::int64_t begin, std::int64_t end,
            std::span<const SortJob::Places> wanted) {
  constexpr std::int64_t shortest_selected = 256;
  if (wanted.empty()) return;
  const std::size_t half = wanted.size() / 2;
  const auto [first, last] = wanted[half];
  if (end - begin < shortest_selected)
    return hwy::VQSort(row + begin, end - begin, hwy::SortAscending());
  if (first > begin) hwy::VQSelect(row + begin, end - begin, first - begin, hwy::SortAscending());
  if (last - first > 1 || first == begin) {
    if (last < end) hwy::VQSelect(row + first, end - first, last - first, hwy::SortAscending());
    hwy::VQSort(row + first, last - first, hwy::SortAscending());
  }
  settle(row, begin, first, wanted.first(half));
  settle(row, last, end, wanted.subspan(half + 1));
}

/// Sorts each row of the records that `make(flat position, position in its row)` gives, and then
/// hands them to `take(flat position, record)`. A long row is split at medians into pieces, for
/// threads to share and for a cancellation not to wait long.
template <class Record, class Make, class Take>
void sort_rows(const SortJob& job, const Team& team, Record* records, const Make& make,
               const Take& take) {
  constexpr std::int64_t shortest_piece = 4096;
  constexpr std::int64_t longest_piece = std::int64_t{1} << 24U;
  const std::int64_t length = job.length;
  team.share(job.rows * length, Team::turn_for(1), [&](std::int64_t at, std::int64_t end) {
    for (std::int64_t row = at / length; at < end; ++row) {
      const std::int64_t stop = std::min(end, (row + 1) * length);
      const std::int64_t row_start = row * length;
      for (; at < stop; ++at) records[at] = make(at, at - row_start);
    }
  });

  if (!job.wanted.empty()) {
    return team.share(job.rows, Team::turn_for(length), [&](std::int64_t row, std::int64_t end) {
      for (std::int64_t start = row * length; start < end * length; start += length) {
        settle(records + start, 0, length, job.wanted);
        for (const auto [first, last] : job.wanted) {
          for (std::int64_t at = start + first; at < start + last; ++at) take(at, records[at]);
        }
      }
    });
  }

  std::int64_t pieces = 1;
  // The flat position at which `piece` starts, when each row is cut into `of` pieces.
  const auto bound = [&](std::int64_t piece, std::int64_t of) {
    return (piece / of * length) + (length / of * (piece % of)) + (length % of * (piece % of) / of);
  };
  for (; length / pieces > longest_piece ||
         (job.rows * pieces < team.threads && length / pieces > 2 * shortest_piece);
       pieces *= 2) {
    team.share(job.rows * pieces, 1, [&](std::int64_t piece, std::int64_t /*end*/) {
      const std::int64_t first = bound(piece, pieces);
      hwy::VQSelect(records + first, bound(piece + 1, pieces) - first,
                    bound((2 * piece) + 1, 2 * pieces) - first, hwy::SortAscending());
    });
  }
  team.share(job.rows * pieces, pieces > 1 ? 1 : Team::turn_for(length),
             [&](std::int64_t begin, std::int64_t end) {
               for (std::int64_t piece = begin; piece < end; ++piece) {
                 const std::int64_t first = bound(piece, pieces);
                 const std::int64_t last = bound(piece + 1, pieces);
                 hwy::VQSort(records + first, last - first, hwy::SortAscending());
                 for (std::int64_t at = first; at < last; ++at) take(at, records[at]);
               }
             });
}

/// A sort key turns -0 into 0, so this puts the zeros' signs back, in the order that they came in.
template <class T>
void restore_zeros(std::span<T> sorted, std::span<const T> given, bool descending) {
  auto zero = std::ranges::partition_point(sorted, [&](T x) { return descending ? x > 0 : x < 0; });
  if (zero == sorted.end() || *zero != 0) return;
  for (const T x : given) {
    if (x == 0 && zero != sorted.end()) *zero++ = x;
  }
}

template <class T>
void sort(const SortJob& job, const Team& team) {
  using Key = scalar::SortKey<T>;
  const T* const in = job.in.as<const T>();
  Key* const keys = job.out.as<Key>();
  const bool descending = job.descending;
  sort_rows(
      job, team, keys,
      [=](std::int64_t at, std::int64_t /*position*/) {
        return scalar::sort_key(in[at], descending);
      },
      [=](std::int64_t at, Key key) {
        keys[at] = std::bit_cast<Key>(scalar::from_sort_key<T>(key, descending));
      });
  if constexpr (scalar::Float<T>) {
    if (!job.wanted.empty()) return;
    team.share(job.rows, Team::turn_for(job.length), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t at = begin * job.length; at < end * job.length; at += job.length) {
        restore_zeros(std::span(job.out.as<T>() + at, job.length), std::span(in + at, job.length),
                      descending);
      }
    });
  }
}

/// Sorts records that have the key in their high bits and the position in their low bits. No two
/// are equal, so the order is that of a stable sort.
template <class T>
void argsort(const SortJob& job, const Team& team) {
  const T* const in = job.in.as<const T>();
  auto* const out = job.out.as<std::uint64_t>();
  const auto key = [=, descending = job.descending](std::int64_t at) -> std::uint64_t {
    return scalar::sort_key(in[at], descending);
  };
  if (sizeof(T) <= 4 && std::in_range<std::uint32_t>(job.length)) {
    return sort_rows(
        job, team, out,
        [=](std::int64_t at, std::uint64_t position) { return (key(at) << 32U) | position; },
        [=](std::int64_t at, std::uint64_t record) { out[at] = record & 0xffff'ffffU; });
  }
  const Buffer scratch(team.execution.payer, 2 * job.out.bytes);
  sort_rows(
      job, team, reinterpret_cast<hwy::uint128_t*>(scratch.data()),
      [=](std::int64_t at, std::uint64_t position) {
        return hwy::uint128_t{.lo = position, .hi = key(at)};
      },
      [=](std::int64_t at, hwy::uint128_t record) { out[at] = record.lo; });
}

template <class Visit>
void with_real_type(DType dtype, const Visit& visit) {
  with_type<int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16, float32,
            float64>(dtype, visit);
}

}  // namespace

void run_job(const SortJob& job, const Execution& execution) {
  const Team team(execution, Workload{job.rows * job.length, dear_work, job.rows});
  with_real_type(job.dtype, [&]<class T>(T /*tag*/) {
    if (job.gives_positions) argsort<T>(job, team);
    else if constexpr (sizeof(T) > 1 && !scalar::Half<T>) sort<T>(job, team);
  });
}

void run_job(const SearchJob& job, const Execution& execution) {
  const Team team(execution, Workload{job.count, dear_work});
  with_real_type(job.dtype, [&]<class T>(T /*tag*/) {
    team.share(job.count, Team::turn_for(16), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        job.out.as<std::int64_t>()[i] = scalar::insertion_point(
            job.sorted.as<const T>(), job.length, job.needles.as<const T>()[i], job.after_equals);
      }
    });
  });
}

void run_job(const ir::InterpolationJob& job, const Execution& execution) {
  const Team team(execution, Workload{job.count, dear_work});
  team.share(job.count, Team::turn_for(16), [&](std::int64_t begin, std::int64_t end) {
    for (double& x : std::span(job.out.as<double>() + begin, end - begin))
      x = scalar::interpolated(job.knots.as<double>(), job.values.as<double>(), job.length, x);
  });
}

}  // namespace ndfuse::devices::cpu
