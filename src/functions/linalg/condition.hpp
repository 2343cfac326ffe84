// Estimates the norm of a matrix that is known only by its products with vectors. A condition
// estimate uses this for the norm of an inverse, whose products are solves.
#pragma once

#include <functional>

#include "functions/linalg/stacks.hpp"

namespace ndfuse::linalg {

/// A lower bound on the 1-norm of each matrix of a stack with `n` columns. `times(x, trans)` is
/// called a few times. It multiplies each matrix, or its adjoint, by the column or stack of columns
/// `x`, and returns a column for each matrix.
Array estimate_norm(Device device, std::int64_t n,
                    const std::function<Array(const Array& x, Transpose trans)>& times);

}  // namespace ndfuse::linalg
