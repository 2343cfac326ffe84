// `cov` and `corrcoef`. Each variable is scaled and centred, and one matrix product gives all the
// sums of products.
#include "functions/array/complex_parts.hpp"
#include "functions/linalg/multiply.hpp"
#include "functions/linalg/systems.hpp"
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

/// A power of two near the greatest modulus in each row. Once the rows are divided by these units,
/// no sum or product overflows.
Array units_of(const Array& rows) {
  const DType dtype = working_dtype(rows.dtype());
  if (rows.size() == 0) return ones({rows.shape(0), 1}, {real_part(dtype), rows.device()});
  return copy(linalg::scales_for(max(abs(as_dtype(rows, dtype)), {1, true})));
}

/// `rows / units`, less the mean of each row.
Array centred(const Array& rows, const Array& units) {
  const Array values = as_dtype(rows, working_dtype(rows.dtype())) * (1 / units);
  // The second mean is the rounding error of the first.
  const Array deviations = values - mean(values, {1, true});
  return copy(deviations - mean(deviations, {1, true}), {Order::c});
}

Array products(const Array& rows) {
  // BLAS may sum the elements (i, j) and (j, i) in different orders. Their average is exactly
  // Hermitian.
  const Array matrix = linalg::multiplied(rows, linalg::adjoint(rows)) / 2;
  return matrix + linalg::adjoint(matrix);
}

/// As in NumPy, one variable gives an array of rank 0.
Array finished(const Array& matrix, const Array& x) {
  return as_dtype(squeeze(matrix), inexact_dtype(x.dtype()));
}

}  // namespace

Array cov(const Array& x, const CovOptions& options) {
  return invoke("cov", {x, options.y ? *options.y : x}, [&] {
    const Array variables = variables_as_rows("cov", x, options);
    const Array units = units_of(variables);
    const Array rows = centred(variables, units);
    const double freedom = static_cast<double>(rows.shape(1)) - options.correction;
    const Array matrix = products(rows) / (freedom > 0 ? freedom : not_a_number);
    // Element (i, j) is multiplied back by units i and j, in an order that overflows only if the
    // result does. If just one unit is above 1, their product is in range and is applied at once.
    // Otherwise they are applied one at a time.
    const Array are_opposed = (units > 1) != (units.T() > 1);
    const Array first = where(are_opposed, units * units.T(), minimum(units, units.T()));
    const Array second = where(are_opposed, 1, maximum(units, units.T()));
    return finished(times_real(times_real(matrix, first), second), variables);
  });
}

Array corrcoef(const Array& x, const CovOptions& options) {
  return invoke("corrcoef", {x, options.y ? *options.y : x}, [&] {
    const Array variables = variables_as_rows("corrcoef", x, options);
    const Array rows = centred(variables, units_of(variables));
    const Array matrix = products(rows / linalg::vector_norm(rows, {.axis = 1, .keepdims = true}));
    return finished(is_complex(rows.dtype()) ? matrix : clip(matrix, -1, 1), variables);
  });
}

}  // namespace ndfuse
