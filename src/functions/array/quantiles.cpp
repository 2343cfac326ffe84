// Quantiles and medians. The reduced axes are flattened into rows, which are sorted, and each
// result is read from its place in a row.
#include "functions/array/common.hpp"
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

/// The quantiles `q` of each sorted row, as one column for each. Only the first `counts` elements
/// of a row are used, which leaves out the NaNs that a sort puts last.
Array pick(const Array& rows, const Array& counts, const Array& q, QuantileMethod method) {
  const Array place = maximum(counts - 1, 0) * q;
  const auto at = [&](const Array& whole) { return take_along_axis(rows, as_dtype(whole, int64)); };
  if (method == QuantileMethod::lower) return at(floor(place));
  if (method == QuantileMethod::higher) return at(ceil(place));
  if (method == QuantileMethod::nearest) return at(round(place));
  const Array share =
      method == QuantileMethod::midpoint ? (ceil(place) - floor(place)) / 2 : place - floor(place);
  return as_dtype(
      between(as_dtype(at(floor(place)), float64), as_dtype(at(ceil(place)), float64), share),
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
        sort(reshape(moveaxis(x, axes, axis_range(rank - axes.size(), rank)), {results, length}));
    const Array counts = skips_nan ? count_nonzero(!isnan(rows), {1, true})
                                   : full({1, 1}, length, {.device = x.device()});
    Array found = pick(rows, counts, flattened(levels), options.method);
    if (!skips_nan && is_inexact(x.dtype()))
      found = where(isnan(rows(slice(), slice(-1, none))), not_a_number, found);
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
