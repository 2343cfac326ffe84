// Type promotion: the dtype in which an elementwise op computes, given its arrays and scalars.
// Functions work it out before they invoke `Elementwise`.
#pragma once

#include <span>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// The description of `op`. Throws unless `op` exists and takes that many operands.
const OpInfo& checked_info(Op op, std::int64_t operand_count);

/// The dtype that the operands promote to. Beside an array a scalar is *weak*, as in NumPy 2: only
/// its kind counts, so a float32 array times 2.0 is float32.
DType common_dtype(std::span<const Operand> operands) noexcept;

/// The dtype that `op` casts these operands to. Throws if it refuses them.
DType computing_dtype(Op op, std::span<const Operand> operands);

}  // namespace ndfuse
