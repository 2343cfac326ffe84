#pragma once

#include <optional>
#include <span>

#include "elementwise/table.hpp"
#include "graph/storage.hpp"
#include "ndfuse/array.hpp"

// A short run of stored elements goes straight to the kernels, with no node or program. Each of
// these gives nothing if its operands are of another kind.
namespace ndfuse {

/// `op` on operands taken as `dtype`.
std::optional<Array> apply_small(Op op, DType dtype, std::span<const Operand> operands);

/// A copy in C order.
std::optional<Array> cast_small(const Array& x, DType dtype);

/// The result for each `length` adjacent elements, in a fold of the style of rows.
std::optional<graph::Handle> reduce_small(ops::Reduction reduction, const Array& x,
                                          std::int64_t length);

/// Writes `value` and returns true if that is a plain copy.
bool assign_small(const Array& destination, const Array& value);

}  // namespace ndfuse
