// `logsumexp` and `softmax`, composed of elementwise ops and reductions.
#include "functions/array/common.hpp"
#include "ndfuse/statistics.hpp"
#include "primitives/autodiff/recording.hpp"
#include "primitives/derivatives.hpp"

namespace ndfuse {

using namespace autodiff;

namespace {

/// The greatest element, which is subtracted from all so that no exponential overflows. It is 0
/// where that element is not finite.
Array shift_for(const Array& values, const Axes& axis) {
  const Array greatest = max(values, {axis, true});
  return where(isfinite(greatest), greatest, 0);
}

Array log_of_sum(const Array& values, const ReduceOptions& options) {
  const SumOptions over = {.axis = options.axis, .keepdims = options.keepdims};
  if (values.size() == 0) return log(sum(values, over));
  // The greatest terms are counted apart, so that log1p keeps the digits of the small ones.
  const Array shift = shift_for(values, options.axis);
  const Array is_greatest = values == shift;
  const Array rest = sum(where(is_greatest, 0, exp(values - shift)), over);
  const Array greatest = sum(as_dtype(is_greatest, values.dtype()), over);
  return log1p(rest + (greatest - 1)) + reshape(shift, rest.shape());
}

Array normalised_powers(const Array& values, const Axes& axis) {
  const Array powers = exp(values.size() == 0 ? values : values - max(values, {axis, true}));
  return powers / sum(powers, {.axis = axis, .keepdims = true});
}

}  // namespace

Array logsumexp(const Array& x, const ReduceOptions& options) {
  return invoke("logsumexp", {x}, [&] {
    require_real("logsumexp", x.dtype());
    const Array values = as_dtype(x, working_dtype(x.dtype()));
    const auto rule = [&](const Array& /*result*/) {
      return [axis = options.axis, saved = Saved(values)](Backward& step) {
        Shape shape = step.layout(0).shape;
        for (const std::int64_t own : normalize_axes("logsumexp", axis, shape.size()))
          shape[own] = 1;
        step.give(0, chained(softmax(*saved, {axis}), reshape(step.cotangent(), shape)));
      };
    };
    return as_dtype(with_rule(
                        {values}, [&] { return log_of_sum(values, options); }, rule),
                    inexact_dtype(x.dtype()));
  });
}

Array softmax(const Array& x, const SoftmaxOptions& options) {
  return invoke("softmax", {x}, [&] {
    require_real("softmax", x.dtype());
    const Array values = as_dtype(x, working_dtype(x.dtype()));
    const auto rule = [&](const Array& result) {
      return [axis = options.axis, saved = Saved(result)](Backward& step) {
        const Array shares = *saved;
        const Array terms = chained(shares, step.cotangent());
        step.give(0, terms - chained(shares, sum(terms, {.axis = axis, .keepdims = true})));
      };
    };
    return as_dtype(with_rule(
                        {values}, [&] { return normalised_powers(values, options.axis); }, rule),
                    inexact_dtype(x.dtype()));
  });
}

}  // namespace ndfuse
