#pragma once

#include <functional>

#include "functions/linalg/stacks.hpp"

namespace ndfuse::linalg {

/// The 1-norms, from below, of matrices with `n` columns, from a few products with them and
/// their adjoints. Each is given columns, and gives a column for each matrix.
Array estimate_norm(Device device, std::int64_t n,
                    const std::function<Array(const Array& x, Transpose trans)>& times);

}  // namespace ndfuse::linalg
