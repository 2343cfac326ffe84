#pragma once

#include <span>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// The dtype that the operands promote to. Scalars are weak unless they are all there is.
DType common_dtype(std::span<const Operand> operands) noexcept;

/// The dtype that `op` casts operands promoted to `common` to. Throws if it refuses them.
DType computing_dtype(Op op, DType common);

}  // namespace ndfuse
