// The emitters of ops, by the kind of dtype, and then those of casts.
#include "devices/cpu/codegen/lowering.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "elementwise/scalar/arithmetic.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// The vector type of the quick forms. Each operation adds an instruction to `code`.
template <class T>
struct Symbol {
  using Real = T;

  Symbol constant(double number) const { return {code, code->constant(number, sizeof(T))}; }
  Symbol pattern(std::uint64_t bits) const { return {code, code->pattern(bits, sizeof(T))}; }
  template <class... Others>
  Symbol with(Opcode opcode, Others... others) const {
    return {code, code->make(opcode, {id, others.id...})};
  }
  Symbol with_number(Opcode opcode, int number) const {
    return {code, code->make(opcode, {id}, number)};
  }
  Symbol tested(Predicate predicate, Symbol b) const {
    return {code, code->compare(predicate, id, b.id)};
  }

  Symbol operator+(Symbol b) const { return with(Opcode::add, b); }
  Symbol operator-(Symbol b) const { return with(Opcode::subtract, b); }
  Symbol operator*(Symbol b) const { return with(Opcode::multiply, b); }
  Symbol operator/(Symbol b) const { return with(Opcode::divide, b); }
  Symbol operator&(Symbol b) const { return with(Opcode::bit_and, b); }
  Symbol operator|(Symbol b) const { return with(Opcode::bit_or, b); }
  Symbol operator^(Symbol b) const { return with(Opcode::bit_xor, b); }

  VectorCode* code;
  Id id;
};

// clang-format off
template <class V> V fma(V a, V b, V c) { return a.with(Opcode::fma, b, c); }
template <class V> V fnma(V a, V b, V c) { return a.with(Opcode::fnma, b, c); }
template <class V> V fms(V a, V b, V c) { return a.with(Opcode::fms, b, c); }
template <class V> V min(V a, V b) { return a.with(Opcode::min, b); }
template <class V> V max(V a, V b) { return a.with(Opcode::max, b); }
template <class V> V sqrt(V x) { return x.with(Opcode::sqrt); }
template <class V> V less(V a, V b) { return a.tested(Predicate::less, b); }
template <class V> V not_less(V a, V b) { return a.tested(Predicate::not_less, b); }
template <class V> V not_equal(V a, V b) { return a.tested(Predicate::not_equal, b); }
template <class V> V select(V mask, V yes, V no) { return mask.with(Opcode::select, yes, no); }
template <class V> V add_bits(V a, V b) { return a.with(Opcode::add_int, b); }
template <class V> V subtract_bits(V a, V b) { return a.with(Opcode::subtract_int, b); }
template <class V> V shift_left(V x, int count) { return x.with_number(Opcode::shift_left, count); }
template <class V> V shift_right(V x, int count) { return x.with_number(Opcode::shift_right, count); }
// clang-format on

#define NDFUSE_QUICK inline
#include "devices/cpu/kernels/quick_math.inc"

/// The quick form of `op`, if it has one, with a call of `kernel` for vectors that have rare lanes.
template <std::size_t first = 0, class V>
Id quick(Op op, V x, V y, ops::Kernel kernel) {
  if constexpr (first == quick_ops.size()) {
    return -1;
  } else {
    if (op != quick_ops[first]) return quick<first + 1>(op, x, y, kernel);
    const auto [value, rare] = quick_form<quick_ops[first]>(x, y);
    if (rare.id == x.pattern(0).id) return value.id;
    return x.code->repaired(value.id, rare.id, kernel, x.id, y.id);
  }
}

// The immediates of `vroundps`, none of which signals an inexact result.
enum Rounding : std::uint8_t { to_nearest = 8, down, up, toward_zero };

/// The floor of the rounded quotient is the true floor, unless it is huge or leaves a remainder of
/// the wrong sign. A fused multiply-add then gives that remainder with a single rounding.
template <class V>
Id floored_division(Op op, V a, V b, ops::Kernel kernel) {
  const V quotient = (a / b).with_number(Opcode::round, down);
  const V rest = fnma(quotient, b, a) ^ sign_bit(b);
  const V is_wrong = a.constant(0).tested(Predicate::not_less_equal, rest);
  const V rare = is_wrong | not_less(magnitude(quotient), a.constant(Format<V>::shifter / 8));
  const V value = op == Op::floor_divide ? quotient : magnitude(rest) | sign_bit(b);
  return a.code->repaired(value.id, rare.id, kernel, a.id, b.id);
}

/// The like for 64-bit integers, through doubles, which hold those of up to 50 bits and divide them
/// exactly enough.
Id floored_division(Op op, DType dtype, Symbol<double> a, Symbol<double> b, ops::Kernel kernel) {
  const auto shifter = a.constant(0x1.8p52);
  const auto bias = a.pattern(is_signed(dtype) ? std::uint64_t{1} << 49U : 0);
  const auto is_large = shift_right(add_bits(a, bias) | add_bits(b, bias), 50)
                            .with(Opcode::greater_int, a.pattern(0));
  const auto rare = is_large | b.with(Opcode::equal_int, a.pattern(0));
  const auto x = add_bits(a, shifter) - shifter;
  const auto y = add_bits(b, shifter) - shifter;
  const auto quotient = (x / y).with_number(Opcode::round, down);
  const auto value =
      subtract_bits((op == Op::floor_divide ? quotient : fnma(quotient, y, x)) + shifter, shifter);
  return a.code->repaired(value.id, rare.id, kernel, a.id, b.id);
}

template <class V>
Id float_op(Op op, V a, V b, ops::Kernel kernel) {
  const auto is_nan = [&] { return a.tested(Predicate::unordered, a); };
  const auto infinity = [&] { return a.constant(std::numeric_limits<double>::infinity()); };
  switch (op) {
    case Op::add: return (a + b).id;
    case Op::subtract: return (a - b).id;
    case Op::multiply: return (a * b).id;
    case Op::multiply_no_nan: return ((a * b) & not_equal(b, b.constant(0))).id;
    case Op::divide: return (a / b).id;
    case Op::square: return (a * a).id;
    case Op::reciprocal: return (a.constant(1) / a).id;
    case Op::sqrt: return sqrt(a).id;
    case Op::negative: return (a ^ a.constant(-0.0)).id;
    case Op::abs: return magnitude(a).id;
    case Op::copysign: return (magnitude(a) | sign_bit(b)).id;
    case Op::maximum: return select(is_nan(), a, max(a, b)).id;
    case Op::minimum: return select(is_nan(), a, min(a, b)).id;
    case Op::round: return a.with_number(Opcode::round, to_nearest).id;
    case Op::floor: return a.with_number(Opcode::round, down).id;
    case Op::ceil: return a.with_number(Opcode::round, up).id;
    case Op::trunc: return a.with_number(Opcode::round, toward_zero).id;
    case Op::sign:
      return select(is_nan(), a, (sign_bit(a) | a.constant(1)) & not_equal(a, a.constant(0))).id;
    case Op::signbit: return a.pattern(0).with(Opcode::greater_int, a).id;
    case Op::isnan: return is_nan().id;
    case Op::isinf: return magnitude(a).tested(Predicate::equal, infinity()).id;
    case Op::isfinite: return less(magnitude(a), infinity()).id;
    case Op::equal: return a.tested(Predicate::equal, b).id;
    case Op::not_equal: return not_equal(a, b).id;
    case Op::less: return less(a, b).id;
    case Op::less_equal: return a.tested(Predicate::less_equal, b).id;
    case Op::floor_divide:
    case Op::remainder: return floored_division(op, a, b, kernel);
    default: return quick(op, a, b, kernel);
  }
}

/// `abs` of complex numbers whose parts are in two arrays.
template <class T>
void moduli(void* out, const void* re, const void* im, const void* /*c*/, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    static_cast<T*>(out)[i] =
        ops::scalar::modulus(static_cast<const T*>(re)[i], static_cast<const T*>(im)[i]);
  }
}

template <class T>
Elements complex_op(VectorCode& code, Op op, Elements x, Elements y) {
  using V = Symbol<T>;
  using Limits = std::numeric_limits<T>;
  const V a = {&code, x.re};
  const V b = {&code, x.im};
  const V c = {&code, y.re};
  const V d = {&code, y.im};
  const auto negated = [](V part) { return (part ^ part.constant(-0.0)).id; };
  switch (op) {
    case Op::add: return {(a + c).id, (b + d).id};
    case Op::subtract: return {(a - c).id, (b - d).id};
    case Op::square:
    case Op::multiply: return {((a * c) - (b * d)).id, ((a * d) + (b * c)).id};
    case Op::negative: return {negated(a), negated(b)};
    case Op::conj: return {a.id, negated(b)};
    case Op::real: return {a.id};
    case Op::imag: return {b.id};
    case Op::equal: return {(a.tested(Predicate::equal, c) & b.tested(Predicate::equal, d)).id};
    case Op::not_equal: return {(not_equal(a, c) | not_equal(b, d)).id};
    case Op::abs: {
      const V squares = (a * a) + (b * b);
      const V rare = outside(squares, Limits::min() / Limits::epsilon(), Limits::max()) &
                     not_equal(a | b, a.constant(0));
      return {code.repaired(sqrt(squares).id, rare.id, moduli<T>, a.id, b.id)};
    }
    default: return {};
  }
}

Id bool_op(VectorCode& code, Op op, Id a, Id b) {
  b = code.resized(b, code.width_of(a));
  switch (op) {
    case Op::logical_and:
    case Op::bitwise_and:
    case Op::multiply:
    case Op::minimum: return code.make(Opcode::bit_and, {a, b});
    case Op::logical_or:
    case Op::bitwise_or:
    case Op::maximum: return code.make(Opcode::bit_or, {a, b});
    case Op::logical_xor:
    case Op::bitwise_xor:
    case Op::not_equal: return code.make(Opcode::bit_xor, {a, b});
    case Op::equal: return code.make(Opcode::equal_int, {a, b});
    case Op::less: return code.make(Opcode::and_not, {a, b});
    case Op::logical_not: return code.inverted(a);
    default: return -1;
  }
}

/// An integer that may have outgrown a narrow `dtype`, cut to that and extended again.
Id wrapped(VectorCode& code, DType dtype, Id x) {
  const int spare = 32 - (8 * static_cast<int>(itemsize(dtype)));
  if (spare <= 0) return x;
  if (is_unsigned(dtype)) return code.make(Opcode::bit_and, {x, code.pattern(~0U >> spare, 4)});
  return code.make(Opcode::shift_right_signed_by,
                   {code.make(Opcode::shift_left, {x}, spare), code.pattern(spare, 4)});
}

Id integer_op(VectorCode& code, Op op, DType dtype, Id a, Id b, ops::Kernel kernel) {
  using enum Opcode;
  const int width = width_of(dtype);
  const auto make = [&](Opcode opcode, Id x, Id y) { return code.make(opcode, {x, y}); };
  const auto is_less = [&](Id x, Id y) {
    if (is_signed(dtype) || itemsize(dtype) < 4) return make(greater_int, y, x);
    const Id top = code.constant(-0.0, width);
    return make(greater_int, make(bit_xor, y, top), make(bit_xor, x, top));
  };
  const auto negatives = [&] { return is_less(a, code.pattern(0, width)); };
  switch (op) {
    case Op::add: return wrapped(code, dtype, make(add_int, a, b));
    case Op::subtract: return wrapped(code, dtype, make(subtract_int, a, b));
    case Op::negative: return wrapped(code, dtype, make(subtract_int, code.pattern(0, width), a));
    case Op::square:
    case Op::multiply: {
      if (width == 4) return wrapped(code, dtype, make(multiply_int, a, b));
      const Id first = make(multiply_low, code.make(shift_right, {a}, 32), b);
      const Id crossed =
          make(add_int, first, make(multiply_low, a, code.make(shift_right, {b}, 32)));
      return make(add_int, make(multiply_low, a, b), code.make(shift_left, {crossed}, 32));
    }
    case Op::abs: {
      const Id flips = negatives();
      return wrapped(code, dtype, make(subtract_int, make(bit_xor, a, flips), flips));
    }
    case Op::floor_divide:
    case Op::remainder:
      return width == 8 ? floored_division(op, dtype, {&code, a}, {&code, b}, kernel) : -1;
    case Op::bitwise_and: return make(bit_and, a, b);
    case Op::bitwise_or: return make(bit_or, a, b);
    case Op::bitwise_xor: return make(bit_xor, a, b);
    case Op::bitwise_invert: return wrapped(code, dtype, code.inverted(a));
    case Op::bitwise_left_shift: return wrapped(code, dtype, make(shift_left_by, a, b));
    case Op::bitwise_right_shift: {
      if (is_unsigned(dtype)) return make(shift_right_by, a, b);
      if (width == 4) return make(shift_right_signed_by, a, b);
      const Id flips = negatives();
      return make(bit_xor, make(shift_right_by, make(bit_xor, a, flips), b), flips);
    }
    case Op::maximum: return code.select(is_less(b, a), a, b);
    case Op::minimum: return code.select(is_less(a, b), a, b);
    case Op::equal: return make(equal_int, a, b);
    case Op::not_equal: return code.inverted(make(equal_int, a, b));
    case Op::less: return is_less(a, b);
    case Op::less_equal: return code.inverted(is_less(b, a));
    default: return -1;
  }
}

Id integer_to_float(VectorCode& code, DType to, DType from, Id x) {
  const int width = width_of(to);
  if (itemsize(from) < 4 || from == int32) return code.make(Opcode::int_to_float, {x}, 0, width);
  if (from == uint32) {
    // Both halves convert exactly, so only their sum rounds.
    const Id high = integer_to_float(code, to, int32, code.make(Opcode::shift_right, {x}, 16));
    const Id low = integer_to_float(code, to, int32, wrapped(code, uint16, x));
    return code.make(Opcode::fma, {high, code.constant(65536, width), low});
  }
  if (to != float64) return -1;
  // Each half becomes the fraction of a double, whose leading bit is then subtracted.
  const Symbol<double> bits = {&code, x};
  const std::uint64_t bias = is_signed(from) ? 0x8000'0000 : 0;
  const auto high =
      shift_right(bits, 32) ^ bits.pattern(std::bit_cast<std::uint64_t>(0x1p84) | bias);
  const auto low = (bits & bits.pattern(0xffff'ffff)) | bits.constant(0x1p52);
  return ((high - bits.constant(0x1p84 + (static_cast<double>(bias) * 0x1p32) + 0x1p52)) + low).id;
}

template <class T>
Id float_to_integer(DType to, Symbol<T> x, ops::Kernel kernel) {
  VectorCode& code = *x.code;
  if (to == int64 && sizeof(T) == 8) {
    const auto shifter = x.constant(0x1.8p52);
    const Symbol<T> whole = {&code, float_op(Op::trunc, x, x, nullptr)};
    return code.repaired(subtract_bits(whole + shifter, shifter).id,
                         not_less(magnitude(x), x.constant(0x1p50)).id, kernel, x.id, x.id);
  }
  if (itemsize(to) == 8 || to == uint32) return -1;
  const double count = std::ldexp(1, 8 * static_cast<int>(itemsize(to)));
  const double lowest = is_signed(to) ? -count / 2 : 0;
  x = x & x.tested(Predicate::ordered, x);
  if (to != int32) x = min(max(x, x.constant(lowest)), x.constant(lowest + count - 1));
  const Id converted = code.make(Opcode::float_to_int, {x.id}, 0, 4);
  if (to != int32) return converted;
  // What is out of range converts to the lowest integer, whose inverse is the highest.
  return code.make(Opcode::bit_xor,
                   {converted, code.resized(not_less(x, x.constant(count / 2)).id, 4)});
}

Id rounded_to_half(VectorCode& code, DType to, Symbol<float> x) {
  if (to == float16) return code.make(Opcode::round_to_float16, {x.id});
  const auto nearest = add_bits(add_bits(x, x.pattern(0x7fff)), shift_right(x, 16) & x.pattern(1));
  return (select(x.tested(Predicate::unordered, x), x | x.pattern(0x40'0000), nearest) &
          x.pattern(0xffff'0000))
      .id;
}

Id real_cast(VectorCode& code, DType to, DType from, Id x, ops::Kernel kernel) {
  const int width = width_of(to);
  if (is_half(from)) from = float32;
  if (to == from) return x;
  if (from == bool_) {
    return code.make(Opcode::bit_and,
                     {code.resized(x, width),
                      is_inexact(to) ? code.constant(1, width) : code.pattern(1, width)});
  }
  if (to == bool_) {
    const Id zero = code.pattern(0, width_of(from));
    return is_inexact(from) ? code.compare(Predicate::not_equal, x, zero)
                            : code.inverted(code.make(Opcode::equal_int, {x, zero}));
  }
  if (is_half(to)) {
    // From anything wider, the way through float32 would round twice.
    if (from != float32 && itemsize(from) > 2) return -1;
    return rounded_to_half(code, to, {&code, real_cast(code, float32, from, x, nullptr)});
  }
  if (is_inexact(to))
    return is_inexact(from) ? code.make(Opcode::float_to_float, {x}, 0, width)
                            : integer_to_float(code, to, from, x);
  if (from == float32) return float_to_integer<float>(to, {&code, x}, kernel);
  if (from == float64) return float_to_integer<double>(to, {&code, x}, kernel);
  if (from == uint32 && width == 8) return code.make(Opcode::zero_extend, {x}, 0, width);
  return wrapped(code, to, code.resized(x, width));
}

Elements lower_cast(VectorCode& code, DType to, DType from, Elements x, ops::Kernel kernel) {
  const auto part = [&](Id given) {
    return real_cast(code, real_part(to), real_part(from), given, kernel);
  };
  if (!is_complex(from)) return {part(x.re), is_complex(to) ? code.pattern(0, width_of(to)) : -1};
  return is_complex(to) ? Elements{part(x.re), part(x.im)} : Elements{};
}

Elements lower_op(VectorCode& code, Op op, DType dtype, const std::array<Elements, 3>& args,
                  ops::Kernel kernel) {
  if (op == Op::where) {
    const Id mask = code.resized(args[0].re, code.width_of(args[1].re));
    return {code.select(mask, args[1].re, code.resized(args[2].re, code.width_of(mask))),
            is_complex(dtype) ? code.select(mask, args[1].im, args[2].im) : -1};
  }
  if (op == Op::greater || op == Op::greater_equal) {
    return lower_op(code, op == Op::greater ? Op::less : Op::less_equal, dtype, {args[1], args[0]},
                    kernel);
  }
  const Elements a = args[0];
  const Elements b = args[1] ? args[1] : a;
  if (op == Op::positive || (!is_complex(dtype) && (op == Op::conj || op == Op::real))) return a;
  switch (dtype) {
    case bool_: return {bool_op(code, op, a.re, b.re)};
    case float32: return {float_op<Symbol<float>>(op, {&code, a.re}, {&code, b.re}, kernel)};
    case float64: return {float_op<Symbol<double>>(op, {&code, a.re}, {&code, b.re}, kernel)};
    case complex64: return complex_op<float>(code, op, a, b);
    case complex128: return complex_op<double>(code, op, a, b);
    default: return {is_integer(dtype) ? integer_op(code, op, dtype, a.re, b.re, kernel) : -1};
  }
}

}  // namespace

Elements lower(VectorCode& code, const Step& step, DType dtype, const std::array<Elements, 3>& args,
               const ops::KernelTable& kernels) {
  if (step.kind == Step::Kind::cast)
    return lower_cast(code, step.dtype, dtype, args[0], kernels.cast(step.dtype, dtype));
  const Op op = step.kind == Step::Kind::reduce ? ops::combining_op(step.reduction) : step.op;
  return lower_op(code, op, dtype, args, kernels.op(op, dtype));
}

// The emitters are tried once for each kind of step, so that no second list has to agree with them.
bool has_emitter(const Step& step, DType dtype) {
  if (step.kind == Step::Kind::call) return false;
  enum Answer : std::uint8_t { unknown, yes, no };
  static std::array<std::array<std::atomic<Answer>, dtype_count>,
                    ops::op_count + dtype_count + ops::reduction_count>
      answers;
  auto kind = static_cast<std::size_t>(step.op);
  if (step.kind == Step::Kind::cast) kind = ops::op_count + index_of(step.dtype);
  if (step.kind == Step::Kind::reduce)
    kind = ops::op_count + dtype_count + static_cast<std::size_t>(step.reduction);
  std::atomic<Answer>& answer = answers.at(kind)[index_of(dtype)];
  if (answer.load(std::memory_order_relaxed) == unknown) {
    std::vector<std::uint32_t> pool;
    VectorCode code(8, 32, pool);
    const Id x = code.pattern(0, width_of(dtype));
    const Elements operand = {x, x};
    answer = lower(code, step, dtype, {operand, operand, operand}, ops::plain_kernels()) ? yes : no;
  }
  return answer.load(std::memory_order_relaxed) == yes;
}

}  // namespace ndfuse::devices::cpu
