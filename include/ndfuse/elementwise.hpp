#pragma once

#include <array>
#include <optional>

#include "ndfuse/array.hpp"

namespace ndfuse {

// One function for each row of op_table.inc, such as `exp(x)` and `maximum(x, 0)`.
#define NDFUSE_UNARY(name, ...) \
  inline Array name(const Array& x) { return ndfuse::apply(Op::name, std::array{Operand(x)}); }
#define NDFUSE_BINARY(name, ...)                            \
  inline Array name(const Operand& x1, const Operand& x2) { \
    return ndfuse::apply(Op::name, std::array{x1, x2});     \
  }
#include "ndfuse/op_table.inc"

/// `x1` where `condition` is true, and `x2` elsewhere.
inline Array where(const Array& condition, const Operand& x1, const Operand& x2) {
  return ndfuse::apply(Op::where, std::array{Operand(condition), x1, x2});
}

/// `x` held within the bounds, either of which may be `none`. NaN anywhere gives NaN. The result
/// has the dtype of `x` unless a bound is of a higher kind.
NDFUSE_API Array clip(const Array& x, const std::optional<Operand>& min,
                      const std::optional<Operand>& max);

struct AstypeOptions {
  /// If false, an array that already has the dtype is returned as it is.
  bool copy = true;
  std::optional<Device> device = std::nullopt;
};

/// Casts the elements. Integers wrap, floats saturate into integers (NaN gives 0). Complex
/// numbers cast only to complex dtypes and bool.
NDFUSE_API Array astype(const Array& x, DType dtype, const AstypeOptions& options = {});

}  // namespace ndfuse
