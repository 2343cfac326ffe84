#pragma once

#include <optional>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// A binary op as other ops, where those are cheaper, or exact where promotion to `dtype` is not.
/// This is decided when the op is recorded, so fusion cannot change it.
std::optional<Array> rewrite(Op op, DType dtype, const Operand& a, const Operand& b);

}  // namespace ndfuse
