#pragma once

#include <optional>
#include <utility>

#include "ndfuse/array.hpp"

namespace ndfuse {

// One function for each row of op_table.inc, such as `exp(x)` and `maximum(x, 0)`.
#define NDFUSE_UNARY(name, ...) \
  inline Array name(Array x) { return detail::consume(Op::name, std::move(x)); }
#define NDFUSE_BINARY(name, ...)                                    \
  inline Array name(Operand x1, Operand x2) {                       \
    return detail::consume(Op::name, std::move(x1), std::move(x2)); \
  }
#define NDFUSE_OF_1(name) NDFUSE_UNARY(name)
#define NDFUSE_OF_2(name) NDFUSE_BINARY(name)
#define NDFUSE_OF_3(name)                                                          \
  inline Array name(Operand x1, Operand x2, Operand x3) {                          \
    return detail::consume(Op::name, std::move(x1), std::move(x2), std::move(x3)); \
  }
#define NDFUSE_IN(space, arity, name, ...) \
  namespace space {                        \
  NDFUSE_OF_##arity(name)                  \
  }
#include "ndfuse/op_table.inc"
#undef NDFUSE_OF_1
#undef NDFUSE_OF_2
#undef NDFUSE_OF_3

/// `x1` where `condition` is true, and `x2` elsewhere.
inline Array where(Array condition, Operand x1, Operand x2) {
  return detail::consume(Op::where, std::move(condition), std::move(x1), std::move(x2));
}

/// `x` held within the bounds, either of which may be `none`. NaN anywhere gives NaN. The result
/// has the dtype of `x` unless a bound is of a higher kind.
NDFUSE_API Array clip(Array x, const std::optional<Operand>& min,
                      const std::optional<Operand>& max);

struct AstypeOptions {
  /// If false, an array that already has the dtype is returned as it is.
  bool copy = true;
  std::optional<Device> device = std::nullopt;
};

/// Casts the elements. Integers wrap, floats saturate into integers (NaN gives 0). Complex
/// numbers cast only to complex dtypes and bool.
NDFUSE_API Array astype(Array x, DType dtype, const AstypeOptions& options = {});

}  // namespace ndfuse
