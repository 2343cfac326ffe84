#pragma once

#include <span>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Throws unless `op` exists and takes that many operands.
const OpInfo& checked_info(Op op, std::int64_t operand_count);

/// The dtype that the operands promote to. Scalars are weak unless they are all there is.
DType common_dtype(std::span<const Operand> operands) noexcept;

/// The dtype that `op` casts these operands to. Throws if it refuses them.
DType computing_dtype(Op op, std::span<const Operand> operands);

}  // namespace ndfuse
