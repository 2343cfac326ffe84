#include "linalg/multiply.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/statistics.hpp"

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
  // The second mean is the rounding error of the first.
  const Array deviations = values - mean(values, {1, true});
  return copy(deviations - mean(deviations, {1, true}), {Order::c});
}

Array products(const Array& rows) {
  // BLAS may sum an element and its mirror in different orders.
  const Array matrix = linalg::multiplied(rows, linalg::adjoint(rows)) / 2;
  return matrix + linalg::adjoint(matrix);
}

/// As in NumPy, one variable gives an array of rank 0.
Array finished(const Array& matrix, const Array& x) {
  return as_dtype(squeeze(matrix), inexact_dtype(x.dtype()));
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
    const Array matrix = products(rows / linalg::vector_norm(rows, {.axis = 1, .keepdims = true}));
    return finished(is_complex(rows.dtype()) ? matrix : clip(matrix, -1, 1), variables);
  });
}

}  // namespace ndfuse
