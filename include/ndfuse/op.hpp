// `Op`, which names an elementwise op at run time, and the table that describes each op.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ndfuse/export.hpp"

namespace ndfuse {

/// An elementwise op, for code that chooses one at run time and passes it to `apply`. Each
/// enumerator has the name of the function in elementwise.hpp that documents it, such as `Op::exp`.
enum class Op : std::uint8_t {
  where,
#define NDFUSE_UNARY(name, ...) name,
#define NDFUSE_BINARY(name, ...) name,
#define NDFUSE_IN(space, arity, name, ...) name,
#include "ndfuse/op_table.inc"
};

/// The description of one elementwise op.
struct OpInfo {
  /// The op that is described.
  Op op;
  /// The name of its function, such as "exp".
  std::string_view name;
  /// The number of operands, from 1 to 3.
  int arity;
  /// The largest error for real floats, in units in the last place. 0 means exact or correctly
  /// rounded.
  int max_ulp;
  /// One line that says what the op computes.
  std::string_view summary;
  /// The namespace of its function within `ndfuse`, such as "special". It is empty for most ops.
  std::string_view space = {};
};

/// Returns the description of every elementwise op, in the order of `Op`.
NDFUSE_API std::span<const OpInfo> op_table() noexcept;

}  // namespace ndfuse
