// The code generator's own language: straight-line instructions on vectors, each of which is one
// machine instruction or a few, and makes one new value. Lowering writes a loop's body in it, and
// `allocate_registers` and the `Assembler` turn that into machine code.
#pragma once

#include <optional>

#include "devices/cpu/codegen/chain.hpp"

namespace ndfuse::devices::cpu {

enum class Opcode : std::uint8_t {
  // clang-format off
  // These have no operands. They are emitted where they are first needed, and again in place of a
  // spill. `number` is the offset in the pool of constants, in the frame, or from a port's element.
  literal, table, frame_scalar, broadcast, load,
  /// A table that starts as many lanes later as a last partial vector overlaps the one before it.
  shifted_table,
  /// The register `number`, which keeps its contents from one run of the body to the next.
  variable,
  // Floats. `round` and `compare` have the instruction's immediate as their `number`.
  add, subtract, multiply, divide, min, max, sqrt, fma, fnma, fms, round, compare,
  // Bits. `and_not` is `b & ~a`, and `select` is `a ? b : c` for a mask `a`.
  bit_and, bit_or, bit_xor, and_not, select,
  // Integers. `multiply_low` takes the low halves of 64-bit lanes to a whole product.
  add_int, subtract_int, multiply_int, multiply_low, equal_int, greater_int,
  shift_left, shift_right, shift_left_by, shift_right_by, shift_right_signed_by,
  // Conversions, between the widths of the operand and of the result.
  int_to_float, float_to_int, float_to_float, sign_extend, zero_extend, round_to_float16,
  // On 32-bit words. `permute` is `b[a]`, and `blend` takes those of `b` whose bit `number` has.
  permute, blend,
  /// `a`, unless the mask `b` has a lane set: then what `kernel` makes of `c` and `d`.
  repair,
  // These make no value.
  store, assign,
  // The register allocator adds these. `number` is the place among the frame's spilled vectors.
  spill, reload,
  // clang-format on
};

/// The predicates of `Opcode::compare`. Those that start with `not_` hold if an operand is NaN.
enum class Predicate : std::uint8_t {
  equal = 0,
  less = 1,
  less_equal = 2,
  unordered = 3,
  not_equal = 4,
  not_less = 5,
  not_less_equal = 6,
  ordered = 7
};

/// A value, as the index of the instruction that makes it.
using Id = int;

/// Where a load or store is: at a port's current column, in one of the unrolled rows.
struct Place {
  std::int16_t port = 0;
  std::int16_t row = 0;

  friend bool operator==(const Place&, const Place&) = default;
};

struct Instruction {
  Opcode opcode;
  /// The bytes of each lane: 4 or 8. A value of 4 fills half a register if the loop's lanes have 8.
  std::uint8_t width = 4;
  /// The width of the last operand, which a conversion needs.
  std::uint8_t operand_width = 4;
  /// Of a scalar, broadcast, load or store, the elements in memory. Narrow ones are widened to 4
  /// bytes.
  DType dtype = float32;
  /// Of a store: whether it bypasses the cache.
  bool bypasses_cache = false;
  Place place = {};
  std::array<Id, 4> args = {-1, -1, -1, -1};
  std::int32_t number = 0;
  ops::Kernel kernel = nullptr;

  bool is_leaf() const noexcept { return args[0] < 0; }
  /// Whether it is a leaf that stays the same along a row.
  bool is_invariant() const noexcept { return opcode <= Opcode::broadcast; }
  bool has_effect() const noexcept { return opcode == Opcode::store || opcode == Opcode::assign; }
  friend bool operator==(const Instruction&, const Instruction&) = default;
};

/// The instructions of one body. A *mask* has all the bits of a lane set, or none.
class VectorCode {
 public:
  /// `pool` collects the constants, and is shared by all the bodies of a loop.
  VectorCode(int bytes_of_lane, int vector_bytes, std::vector<std::uint32_t>& pool)
      : lane_bytes(bytes_of_lane), lanes(vector_bytes / lane_bytes), pool_(&pool) {}

  /// An instruction whose result has the width of its last operand, unless `width` is given.
  Id make(Opcode opcode, std::initializer_list<Id> args, int number = 0, int width = 0);
  /// Adds `instruction`. A leaf or a permutation that is there already is used again.
  Id add(const Instruction& instruction);
  int width_of(Id value) const noexcept { return instructions[value].width; }

  /// Every lane with these bits, or with this number as a float.
  Id pattern(std::uint64_t bits, int width);
  Id constant(double number, int width);
  /// The 32-bit word `i` is `words[i]`.
  Id table(std::span<const std::uint32_t> words, int width);

  /// Like `table`, for an `Opcode::shifted_table` of two vectors' words.
  Id shifted_table(std::span<const std::uint32_t> words);
  /// `value`, unless the mask `rare` has a lane set: then what `kernel` makes of `a` and `b`.
  Id repaired(Id value, Id rare, ops::Kernel kernel, Id a, Id b);
  Id compare(Predicate predicate, Id a, Id b) {
    return make(Opcode::compare, {a, b}, static_cast<int>(predicate));
  }
  /// `mask` may have either width.
  Id select(Id mask, Id yes, Id no) {
    return make(Opcode::select, {resized(mask, width_of(yes)), yes, no});
  }
  Id inverted(Id x) { return make(Opcode::bit_xor, {x, pattern(~std::uint64_t{0}, width_of(x))}); }
  /// Signed integers or masks, extended or cut to `width`.
  Id resized(Id x, int width);
  /// Lane `i` is lane `from[i]` of `x`.
  Id permuted(Id x, std::span<const int> from);
  /// The lanes of `b` whose bits `chosen` has, and elsewhere those of `a`.
  Id blended(Id a, Id b, unsigned chosen);

  /// Drops what no store and none of `kept` needs, and repeats the rest for so many `copies` of the
  /// vector, side by side. Copy `i` of `kept[k]` is then the result's `[k * copies + i]`.
  /// The first copy is `skipped` vectors past the current column.
  std::vector<Id> unroll(const Chain& chain, int copies, std::span<const Id> kept, int skipped = 0);
  /// The most values that are live at once, leaves aside.
  int pressure(std::span<const Id> kept) const;

  /// The most instructions that each wait for the one before, leaves aside.
  int depth() const;

  std::vector<Instruction> instructions;
  int lane_bytes;
  int lanes;

 private:
  /// The offset of `words` in the pool, to which they are added if they are new.
  int pooled(std::span<const std::uint32_t> words);
  std::vector<bool> needed_by(std::span<const Id> kept) const;

  std::vector<std::uint32_t>* pool_;
  /// The instructions that `add` may use again.
  std::vector<Id> shared_;
};

}  // namespace ndfuse::devices::cpu
