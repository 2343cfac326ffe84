#pragma once

#include <optional>
#include <span>

#include "ndfuse/array.hpp"

// Arrays of a few contiguous elements go straight to a kernel, with no node or program.
namespace ndfuse {

/// `op` on operands taken as `dtype`, or nothing if they need more than one kernel call.
std::optional<Array> apply_small(Op op, DType dtype, std::span<const Operand> operands);

/// Writes `value` and returns true if that is a plain copy.
bool assign_small(const Array& destination, const Array& value);

}  // namespace ndfuse
