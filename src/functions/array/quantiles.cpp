// Quantiles and medians. The reduced axes are flattened into rows, and each result is made from
// the one or two elements of a row that have the ranks nearest to it.
#include "functions/array/selection.hpp"
#include "ndfuse/access.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/sorting.hpp"
#include "ndfuse/statistics.hpp"

namespace ndfuse {
namespace {

/// The point `share` of the way from `a` to `b`. It is exact at the ends, and does not overflow.
Array between(const Array& a, const Array& b, const Array& share) {
  const Array gap = b - a;
  const Array stepped = where(share < 0.5, a + (gap * share), b - (gap * (1 - share)));
  const Array weighed = where(isfinite(gap), stepped, (a * (1 - share)) + (b * share));
  // A midpoint is computed as `(a + b) / 2`, so that a median is rounded only once.
  return where(share == 0, a, where((share == 0.5) & isfinite(a + b), (a + b) / 2, weighed));
}

/// The elements of each row that have the ranks `below`, and those that have `above`. Ranks that
/// differ from row to row, and gradients, need the rows sorted, as do short rows to be quick.
std::pair<Array, Array> neighbours(const Array& rows, const Array& below, const Array& above) {
  constexpr std::int64_t shortest_selected = 512;
  constexpr std::int64_t most_selected = 16;
  const std::int64_t count = below.shape(1);
  if (rows.shape(1) < shortest_selected || count > most_selected || count == 0 ||
      rows.size() == 0 || below.shape(0) > 1 || is_traced(rows)) {
    const Array sorted = sort(rows);
    return {take_along_axis(sorted, below), take_along_axis(sorted, above)};
  }
  const Array both = ranked(rows, to_vector<std::int64_t>(concat({below, above}, {1})));
  return {both(slice(), slice(0, count)), both(slice(), slice(count, none))};
}

/// The quantiles `q` of each row, as one column for each. Only the least `counts` elements of a row
/// are used, which leaves out the NaNs that a sort puts last.
Array pick(const Array& rows, const Array& counts, const Array& q, QuantileMethod method) {
  Array place = maximum(counts - 1, 0) * q;
  if (method == QuantileMethod::lower) place = floor(place);
  if (method == QuantileMethod::higher) place = ceil(place);
  if (method == QuantileMethod::nearest) place = round(place);
  const auto [low, high] =
      neighbours(rows, as_dtype(floor(place), int64), as_dtype(ceil(place), int64));
  if (method != QuantileMethod::linear && method != QuantileMethod::midpoint) return low;
  const Array share =
      method == QuantileMethod::midpoint ? (ceil(place) - floor(place)) / 2 : place - floor(place);
  return as_dtype(between(as_dtype(low, float64), as_dtype(high, float64), share),
                  inexact_dtype(rows.dtype()));
}

Array quantile_call(std::string_view op, bool skips_nan, const Array& x, const Operand& q,
                    const QuantileOptions& options) {
  return invoke(op, {x, q}, [&] {
    require_real(op, x.dtype());
    require_real(op, q.array() != nullptr ? q.array()->dtype() : default_dtype(q.scalar().kind()));
    const Array levels = as_array(q, x.device(), float64);
    if (!all((levels >= 0) & (levels <= 1))) fail<ArgumentError>(op, ": q must be from 0 to 1");

    const std::size_t rank = x.shape().size();
    const Dims axes = normalize_axes(op, options.axis, rank);
    Shape shape = levels.shape();
    std::int64_t results = 1;
    for (const std::int64_t axis : axis_range(0, rank)) {
      if (!contains(axes, axis)) results *= x.shape()[axis];
      if (options.keepdims || !contains(axes, axis))
        shape.push_back(contains(axes, axis) ? 1 : x.shape()[axis]);
    }
    const std::int64_t length = product(select(x.shape(), axes));
    if (length == 0)
      return full(shape, not_a_number, {.dtype = inexact_dtype(x.dtype()), .device = x.device()});

    const Array rows =
        reshape(moveaxis(x, axes, axis_range(rank - axes.size(), rank)), {results, length});
    evaluated_data(rows);
    const Array counts = skips_nan ? count_nonzero(!isnan(rows), {1, true})
                                   : full({1, 1}, length, {.device = x.device()});
    Array found = pick(rows, counts, flattened(levels), options.method);
    if (!skips_nan && is_inexact(x.dtype()))
      found = where(any(isnan(rows), {1, true}), not_a_number, found);
    return reshape(found.T(), shape);
  });
}

}  // namespace

Array quantile(const Array& x, const Operand& q, const QuantileOptions& options) {
  return quantile_call("quantile", false, x, q, options);
}

Array nanquantile(const Array& x, const Operand& q, const QuantileOptions& options) {
  return quantile_call("nanquantile", true, x, q, options);
}

Array median(const Array& x, const ReduceOptions& options) {
  return quantile_call("median", false, x, 0.5,
                       {.axis = options.axis, .keepdims = options.keepdims});
}

Array nanmedian(const Array& x, const ReduceOptions& options) {
  return quantile_call("nanmedian", true, x, 0.5,
                       {.axis = options.axis, .keepdims = options.keepdims});
}

}  // namespace ndfuse
