// `logsumexp` and `softmax`, composed of elementwise ops and reductions.
#include "functions/array/common.hpp"
#include "ndfuse/statistics.hpp"

namespace ndfuse {
namespace {

/// The greatest element, which is subtracted from all so that no exponential overflows. It is 0
/// where that element is not finite.
Array shift_for(const Array& values, const Axes& axis) {
  const Array greatest = max(values, {axis, true});
  return where(isfinite(greatest), greatest, 0);
}

}  // namespace

Array logsumexp(const Array& x, const ReduceOptions& options) {
  return invoke("logsumexp", {x}, [&] {
    require_real("logsumexp", x.dtype());
    const Array values = as_dtype(x, working_dtype(x.dtype()));
    const SumOptions over = {.axis = options.axis, .keepdims = options.keepdims};
    if (x.size() == 0) return as_dtype(log(sum(values, over)), inexact_dtype(x.dtype()));
    // The greatest terms are counted apart, so that log1p keeps the digits of the small ones.
    const Array shift = shift_for(values, options.axis);
    const Array is_greatest = values == shift;
    const Array rest = sum(where(is_greatest, 0, exp(values - shift)), over);
    const Array greatest = sum(as_dtype(is_greatest, values.dtype()), over);
    return as_dtype(log1p(rest + (greatest - 1)) + reshape(shift, rest.shape()),
                    inexact_dtype(x.dtype()));
  });
}

Array softmax(const Array& x, const SoftmaxOptions& options) {
  return invoke("softmax", {x}, [&] {
    require_real("softmax", x.dtype());
    const Array values = as_dtype(x, working_dtype(x.dtype()));
    const Array powers = exp(x.size() == 0 ? values : values - max(values, {options.axis, true}));
    return as_dtype(powers / sum(powers, {.axis = options.axis, .keepdims = true}),
                    inexact_dtype(x.dtype()));
  });
}

}  // namespace ndfuse
