// The reductions that skip NaN. Each replaces NaN by a value that has no effect, such as 0 in a
// sum, and calls an ordinary reduction.
#include "functions/array/common.hpp"
#include "ndfuse/statistics.hpp"

namespace ndfuse {
namespace {

Array with_nan_as(const Array& x, double stand_in) {
  return is_inexact(x.dtype()) ? where(isnan(x), stand_in, x) : x;
}

/// How many of `values` are not NaN, as a float to divide by. `values` has a `working_dtype`.
Array count_of(const Array& values, const ReduceOptions& options) {
  return as_dtype(count_nonzero(!isnan(values), options), real_part(values.dtype()));
}

Array mean_of(const Array& values, const ReduceOptions& options) {
  return sum(with_nan_as(values, 0), {.axis = options.axis, .keepdims = options.keepdims}) /
         count_of(values, options);
}

Array extreme(std::string_view op, bool greatest, const Array& x, const ReduceOptions& options) {
  return invoke(op, {x}, [&] {
    require_real(op, x.dtype());
    Array found =
        greatest ? max(with_nan_as(x, -infinity), options) : min(with_nan_as(x, infinity), options);
    return is_inexact(x.dtype()) ? where(all(isnan(x), options), not_a_number, found) : found;
  });
}

Array position(std::string_view op, bool greatest, const Array& x, const ArgOptions& options) {
  return invoke(op, {x}, [&] {
    const Array best =
        extreme(op, greatest, x, {options.axis ? Axes(*options.axis) : Axes(), true});
    if (any(isnan(best))) fail<ArgumentError>(op, ": some elements to choose from are all NaN");
    return argmax(x == best, options);
  });
}

/// The variance, or with `root`, the standard deviation.
Array nan_spread(std::string_view op, bool root, const Array& x, const VarOptions& options) {
  return invoke(op, {x}, [&] {
    const Array values = as_dtype(x, working_dtype(x.dtype()));
    const SumOptions over = {.axis = options.axis, .keepdims = options.keepdims};
    const Array deviation = where(isnan(values), 0, values - mean_of(values, {options.axis, true}));
    const Array count = count_of(values, {options.axis, options.keepdims});
    // The sum of the deviations cancels the rounding error of the mean.
    const Array squares = sum(square(abs(deviation)), over);
    const Array drift = abs(sum(deviation, over));
    const Array total =
        where(isinf(squares), squares, maximum(squares - (drift * (drift / count)), 0));
    const Array variance =
        where(count > options.correction, total / (count - options.correction), not_a_number);
    return as_dtype(root ? sqrt(variance) : variance, real_part(inexact_dtype(x.dtype())));
  });
}

}  // namespace

Array nansum(const Array& x, const SumOptions& options) {
  return invoke("nansum", {x}, [&] { return sum(with_nan_as(x, 0), options); });
}

Array nanprod(const Array& x, const SumOptions& options) {
  return invoke("nanprod", {x}, [&] { return prod(with_nan_as(x, 1), options); });
}

Array nanmean(const Array& x, const ReduceOptions& options) {
  return invoke("nanmean", {x}, [&] {
    return as_dtype(mean_of(as_dtype(x, working_dtype(x.dtype())), options),
                    inexact_dtype(x.dtype()));
  });
}

Array nanmin(const Array& x, const ReduceOptions& options) {
  return extreme("nanmin", false, x, options);
}
Array nanmax(const Array& x, const ReduceOptions& options) {
  return extreme("nanmax", true, x, options);
}
Array nanargmin(const Array& x, const ArgOptions& options) {
  return position("nanargmin", false, x, options);
}
Array nanargmax(const Array& x, const ArgOptions& options) {
  return position("nanargmax", true, x, options);
}
Array nanvar(const Array& x, const VarOptions& options) {
  return nan_spread("nanvar", false, x, options);
}
Array nanstd(const Array& x, const VarOptions& options) {
  return nan_spread("nanstd", true, x, options);
}

}  // namespace ndfuse
