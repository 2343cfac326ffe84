// Covariances, and sums of exponentials.
#include "ndfuse/joining.hpp"
#include "ndfuse/statistics.hpp"
#include "vocabulary/common.hpp"

namespace ndfuse {
namespace {

Array variables_as_rows(std::string_view op, const Array& x, const CovOptions& options) {
  const auto rows = [&](const Array& given) -> Array {
    if (given.ndim() == 1) return given(newaxis);
    if (given.ndim() != 2)
      fail<ShapeError>(op, ": shape ", given.shape(), " is no vector or matrix");
    return options.rowvar ? given : given.T();
  };
  return options.y ? concat({rows(x), rows(*options.y)}) : rows(x);
}

Array centred(const Array& rows) {
  const Array values = as_dtype(rows, working_dtype(rows.dtype()));
  return copy(values - mean(values, {1, true}), {Order::c});
}

Array products(const Array& rows) {
  return sum(rows(slice(), newaxis) * (is_complex(rows.dtype()) ? conj(rows) : rows), {.axis = 2});
}

/// As in NumPy, one variable gives an array of rank 0.
Array finished(const Array& matrix, const Array& x) {
  return as_dtype(squeeze(matrix), inexact_dtype(x.dtype()));
}

/// The greatest element, which is taken from all so that no exponential overflows.
Array shift_for(const Array& values, const Axes& axis) {
  const Array greatest = max(values, {axis, true});
  return where(isfinite(greatest), greatest, 0);
}

}  // namespace

Array cov(const Array& x, const CovOptions& options) {
  return composed("cov", {x, options.y ? *options.y : x}, [&] {
    const Array variables = variables_as_rows("cov", x, options);
    const Array rows = centred(variables);
    const double freedom = static_cast<double>(rows.shape(1)) - options.correction;
    return finished(products(rows) / (freedom > 0 ? freedom : not_a_number), variables);
  });
}

Array corrcoef(const Array& x, const CovOptions& options) {
  return composed("corrcoef", {x, options.y ? *options.y : x}, [&] {
    const Array variables = variables_as_rows("corrcoef", x, options);
    const Array rows = centred(variables);
    const Array norms = sqrt(sum(square(abs(rows)), {.axis = 1}));
    const Array matrix = products(rows) / norms(slice(), newaxis) / norms;
    return finished(is_complex(rows.dtype()) ? matrix : clip(matrix, -1, 1), variables);
  });
}

Array logsumexp(const Array& x, const ReduceOptions& options) {
  return composed("logsumexp", {x}, [&] {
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
  return composed("softmax", {x}, [&] {
    require_real("softmax", x.dtype());
    const Array values = as_dtype(x, working_dtype(x.dtype()));
    const Array powers = exp(x.size() == 0 ? values : values - max(values, {options.axis, true}));
    return as_dtype(powers / sum(powers, {.axis = options.axis, .keepdims = true}),
                    inexact_dtype(x.dtype()));
  });
}

}  // namespace ndfuse
