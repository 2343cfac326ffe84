// The op table (include/ndfuse/op_table.inc) as constants, with the type rules that choose each
// op's dtypes before it is recorded. Also the list of reductions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/dtype.hpp"
#include "ndfuse/op.hpp"

namespace ndfuse::ops {

/// Which dtypes an op takes, which it computes in, and which it gives. They are NumPy 2's.
enum class Rule : std::uint8_t {
  any,             ///< every dtype
  real,            ///< all but complex
  number,          ///< all but bool
  counting,        ///< every dtype; bool counts as int8
  real_counting,   ///< all but complex; bool counts as int8
  bits,            ///< bool and integers
  shift,           ///< integers; bool counts as int8
  bit_count,       ///< like shift; gives uint8
  integers,        ///< integers alone
  logical,         ///< every dtype, cast to bool
  floating,        ///< integers become the narrowest float that holds them
  real_floating,   ///< like floating, but no complex
  quotient,        ///< integers become float64
  magnitude,       ///< every dtype; complex gives real
  comparison,      ///< every dtype; gives bool; integers compare exactly
  predicate,       ///< every dtype; gives bool
  real_predicate,  ///< like real_floating; gives bool
  words,           ///< bool and integers, cast to uint64
  draw_float32,    ///< like words; gives float32
  draw_float64,    ///< like words; gives float64
  doubles,         ///< all but complex, cast to float64
};

struct Row {
  OpInfo info;
  Rule rule;
  /// The work of one element, in additions.
  int cost;
};

/// One row for each `Op`, in its order.
inline constexpr std::array table = {
    Row{{Op::where, "where", 3, 0, "x1 where condition is true, and x2 elsewhere."}, Rule::any, 1},
#define NDFUSE_UNARY(name, rule, cost, ulp, summary) \
  Row{{Op::name, #name, 1, ulp, summary}, Rule::rule, cost},
#define NDFUSE_BINARY(name, rule, cost, ulp, summary) \
  Row{{Op::name, #name, 2, ulp, summary}, Rule::rule, cost},
#define NDFUSE_IN(space, arity, name, rule, cost, ulp, summary) \
  Row{{Op::name, #name, arity, ulp, summary, #space}, Rule::rule, cost},
#include "ndfuse/op_table.inc"
};

inline constexpr std::size_t op_count = table.size();

constexpr const Row& row(Op op) noexcept { return table[static_cast<std::size_t>(op)]; }

/// The dtype that operands promoted to `common` are cast to, or nothing if the op refuses them.
constexpr std::optional<DType> operand_dtype(Op op, DType common) noexcept {
  const auto unless = [](bool refused, DType dtype) {
    return refused ? std::nullopt : std::optional(dtype);
  };
  const DType counted = common == bool_ ? int8 : common;
  DType floated = common;
  if (!is_inexact(common)) floated = itemsize(common) == 2 ? float32 : float64;
  if (itemsize(common) == 1) floated = float16;
  switch (row(op).rule) {
    case Rule::real: return unless(is_complex(common), common);
    case Rule::number: return unless(common == bool_, common);
    case Rule::counting: return counted;
    case Rule::real_counting: return unless(is_complex(common), counted);
    case Rule::bits: return unless(is_inexact(common), common);
    case Rule::bit_count:
    case Rule::shift: return unless(is_inexact(common), counted);
    case Rule::integers: return unless(!is_integer(common), common);
    case Rule::logical: return bool_;
    case Rule::floating: return floated;
    case Rule::real_floating:
    case Rule::real_predicate: return unless(is_complex(common), floated);
    case Rule::draw_float32:
    case Rule::draw_float64:
    case Rule::words: return unless(is_inexact(common), uint64);
    case Rule::doubles: return unless(is_complex(common), float64);
    case Rule::quotient: return is_inexact(common) ? common : float64;
    default: return common;
  }
}

/// The dtype of operand `i` when `op` computes in `dtype`. Only the condition of `where` differs.
constexpr DType dtype_at(Op op, DType dtype, std::size_t i) noexcept {
  return op == Op::where && i == 0 ? bool_ : dtype;
}

constexpr DType result_dtype(Op op, DType operands) noexcept {
  switch (row(op).rule) {
    case Rule::comparison:
    case Rule::predicate:
    case Rule::real_predicate: return bool_;
    case Rule::draw_float32: return float32;
    case Rule::draw_float64: return float64;
    case Rule::bit_count: return uint8;
    case Rule::magnitude: return real_part(operands);
    default: return operands;
  }
}

/// Whether `op` on `dtype` is computed in float32 and then rounded. That is so for half floats,
/// except in `where` and `nextafter`, which work on the bits themselves.
constexpr bool widens(Op op, DType dtype) noexcept {
  return is_half(dtype) && op != Op::where && op != Op::nextafter;
}

/// The op that does the work of `op` on bools, which kernels see as bytes.
constexpr Op on_bools(Op op) noexcept {
  if (op == Op::add) return Op::bitwise_or;
  return op == Op::bitwise_invert ? Op::logical_not : op;
}

/// Whether `op` computes in `dtype` itself, so that its operands need no cast first.
constexpr bool has_kernel(Op op, DType dtype) noexcept {
  return operand_dtype(op, dtype) == dtype && !widens(op, dtype);
}

template <class Visit>
constexpr void for_each_op(Visit visit) {
  for_each_value<Op, op_count>(visit);
}

/// The reductions that back ends run. The others, such as mean and any, are made of these.
enum class Reduction : std::uint8_t { sum, prod, min, max, argmin, argmax };

inline constexpr std::size_t reduction_count = 6;

constexpr std::string_view name(Reduction reduction) noexcept {
  constexpr std::array names = {"sum", "prod", "min", "max", "argmin", "argmax"};
  return names[static_cast<std::size_t>(reduction)];
}

constexpr bool gives_position(Reduction reduction) noexcept {
  return reduction == Reduction::argmin || reduction == Reduction::argmax;
}

/// The op by which a reduction combines two elements, or for a position, tells the better of two.
constexpr Op combining_op(Reduction reduction) noexcept {
  constexpr std::array each = {Op::add,     Op::multiply, Op::minimum,
                               Op::maximum, Op::less,     Op::greater};
  return each[static_cast<std::size_t>(reduction)];
}

/// Half floats are reduced as float32, and sums and products of narrow integers as 64-bit ones.
constexpr bool has_kernel(Reduction reduction, DType dtype) noexcept {
  if (is_half(dtype)) return false;
  if (reduction != Reduction::sum && reduction != Reduction::prod) return true;
  return is_inexact(dtype) || itemsize(dtype) == 8;
}

}  // namespace ndfuse::ops
