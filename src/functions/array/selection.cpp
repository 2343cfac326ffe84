// One long row is first narrowed by Floyd and Rivest's idea: a sorted sample gives two values that
// almost surely enclose the wanted ones, and one fused pass finds what lies between. If the sample
// misleads, or there are several rows, a sort is asked for only the wanted places.
#include "functions/array/selection.hpp"

#include <cmath>

#include "ndfuse/evaluation.hpp"
#include "ndfuse/sorting.hpp"
#include "primitives/along_axis.hpp"

namespace ndfuse {
namespace {

constexpr std::int64_t shortest_sampled = std::int64_t{1} << 17U;

/// Evenly spaced elements of a long row, sorted.
class Sample {
 public:
  Sample(const Array& row, bool descending)
      // An odd step does not keep to one column of a flattened table.
      : step_(static_cast<std::int64_t>(std::cbrt(static_cast<double>(row.size()))) * 2 + 1),
        sorted_(sort(row(slice(none, none, step_)), {.descending = descending})),
        margin_(static_cast<std::int64_t>(2 * std::sqrt(static_cast<double>(sorted_.size())))) {}

  /// An element that almost surely comes before, or after, the one of `rank`; none at the ends.
  std::optional<Array> beside(std::int64_t rank, bool after) const {
    const std::int64_t place = (rank / step_) + (after ? margin_ : -margin_);
    return place >= 0 && place < sorted_.size() ? std::optional<Array>(sorted_(place)) : none;
  }

 private:
  std::int64_t step_;
  Array sorted_;
  std::int64_t margin_;
};

Array selected(const Array& rows, const std::vector<std::int64_t>& ranks) {
  std::vector<std::int64_t> ascending = ranks;
  std::ranges::sort(ascending);
  std::vector<ir::SortJob::Places> wanted;
  for (const std::int64_t rank : ascending) {
    if (wanted.empty() || rank > wanted.back().end) wanted.push_back({rank, rank});
    wanted.back().end = rank + 1;
  }
  const Array partly = invoke(Sort{false, false, wanted}, with_room_for_keys(rows));
  return as_dtype(take(partly, asarray(ranks, {.device = rows.device()}), {1}), rows.dtype());
}

std::optional<Array> from_sample(const Array& row, std::vector<std::int64_t> ranks) {
  const auto [first, last] = std::ranges::minmax(ranks);
  if (last - first > row.size() / 8) return {};
  const Sample sample(row, false);
  const std::optional<Array> low = sample.beside(first, false);
  const std::optional<Array> high = sample.beside(last, true);
  const std::int64_t below = low ? count_nonzero(row < *low).item<std::int64_t>() : 0;
  const Array between = row(low && high ? (row >= *low) & (row <= *high)
                                        : (low ? row >= *low : row <= high.value_or(row)));
  if (first < below || last >= below + between.size()) return {};
  for (std::int64_t& rank : ranks) rank -= below;
  return selected(between(newaxis), ranks);
}

}  // namespace

Array ranked(const Array& rows, const std::vector<std::int64_t>& ranks) {
  if (rows.shape(0) == 1 && rows.size() >= shortest_sampled) {
    evaluated_data(rows);
    if (auto found = from_sample(rows(0), ranks)) return std::move(*found);
  }
  return selected(rows, ranks);
}

Array first_in_order(const Array& rows, std::int64_t k, bool descending) {
  const std::array<ir::SortJob::Places, 1> first = {{{0, k}}};
  const auto order_of = [&](const Array& x) {
    return copy(invoke(Sort{true, descending, first}, x)(ellipsis, slice(0, k)));
  };
  if (rows.ndim() == 1 && rows.size() >= std::max(shortest_sampled, 8 * k)) {
    evaluated_data(rows);
    if (const auto bound = Sample(rows, descending).beside(k, true)) {
      const Array places = nonzero(descending ? rows >= *bound : rows <= *bound)[0];
      if (places.size() >= k) return take(places, order_of(take(rows, places)));
    }
  }
  return order_of(rows);
}

}  // namespace ndfuse
