#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ndfuse/export.hpp"

namespace ndfuse {

/// An elementwise op, for code that chooses one at run time. See `apply`.
enum class Op : std::uint8_t {
  where,
#define NDFUSE_UNARY(name, ...) name,
#define NDFUSE_BINARY(name, ...) name,
#define NDFUSE_IN(space, arity, name, ...) name,
#include "ndfuse/op_table.inc"
};

struct OpInfo {
  Op op;
  std::string_view name;
  int arity;
  /// The largest error for real floats. 0 means exact or correctly rounded.
  int max_ulp;
  std::string_view summary;
  /// The namespace of its function within ndfuse, such as "special", or empty.
  std::string_view space = {};
};

/// Every elementwise op, in the order of `Op`.
NDFUSE_API std::span<const OpInfo> op_table() noexcept;

}  // namespace ndfuse
