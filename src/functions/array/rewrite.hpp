// Replaces some binary ops by others, such as `x**2` by `square(x)`. `apply` tries this before it
// invokes `Elementwise`.
#pragma once

#include <optional>

#include "elementwise/table.hpp"
#include "ndfuse/array.hpp"

namespace ndfuse {

/// The result of `op` by way of other ops, if those are cheaper, or are exact where promotion to
/// `dtype` is not. Otherwise nothing. This is decided when the op is recorded, so fusion cannot
/// change it.
std::optional<Array> rewrite(Op op, DType dtype, const Operand& a, const Operand& b);

/// Whether `rewrite` may give other bits for `op` than its kernel would.
constexpr bool may_be_rewritten(Op op) noexcept {
  return op == Op::pow || ops::row(op).rule == ops::Rule::comparison;
}

/// Whether `rewrite` takes a power with this real exponent.
bool is_rewritten_power(DType dtype, double exponent) noexcept;

}  // namespace ndfuse
