// The kernels of the transcendental functions. A lane is computed by the op's quick form where that
// applies (quick_math.inc), and otherwise by SLEEF, or by the scalar body where SLEEF is in doubt.
#include "devices/cpu/kernels/dispatch.hpp"
#include "elementwise/bodies.hpp"

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/kernels/math.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "devices/cpu/kernels/sleef_names.inc"

// Each op, with the SLEEF form that computes it: u35 is within 3.5 ULP.
// clang-format off
#define NDFUSE_SLEEF_OPS(UNARY, BINARY)                                                     \
  UNARY(acos, u35) UNARY(acosh, u10) UNARY(asin, u35) UNARY(asinh, u10) UNARY(atan, u35)    \
  UNARY(atanh, u10) UNARY(cos, u35) UNARY(cosh, u35) UNARY(exp, u10) UNARY(expm1, u10)      \
  UNARY(log, u35) UNARY(log10, u10) UNARY(log1p, u10) UNARY(log2, u35) UNARY(sin, u35)      \
  UNARY(sinh, u35) UNARY(tan, u35) UNARY(tanh, u35) UNARY(erf, u10) UNARY(exp2, u10)        \
  UNARY(cbrt, u10)                                                                          \
  BINARY(atan2, u35) BINARY(hypot, u05) BINARY(pow, u10)
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ndfuse::devices::cpu::HWY_NAMESPACE {

#ifdef NDFUSE_SLEEF_FLOAT
namespace hn = hwy::HWY_NAMESPACE;

namespace sleef {
using Floats = decltype(hn::Zero(hn::ScalableTag<float>()).raw);
using Doubles = decltype(hn::Zero(hn::ScalableTag<double>()).raw);

#define NDFUSE_IMPORT(name, ulp)                          \
  Floats name(Floats) asm(NDFUSE_SLEEF_FLOAT(name, ulp)); \
  Doubles name(Doubles) asm(NDFUSE_SLEEF_DOUBLE(name, ulp));
#define NDFUSE_IMPORT_BINARY(name, ulp)                           \
  Floats name(Floats, Floats) asm(NDFUSE_SLEEF_FLOAT(name, ulp)); \
  Doubles name(Doubles, Doubles) asm(NDFUSE_SLEEF_DOUBLE(name, ulp));
NDFUSE_SLEEF_OPS(NDFUSE_IMPORT, NDFUSE_IMPORT_BINARY)
#undef NDFUSE_IMPORT
#undef NDFUSE_IMPORT_BINARY
}  // namespace sleef

namespace {

/// The vector type of the quick forms.
template <class T>
struct Vector {
  using Real = T;
  using D = hn::ScalableTag<T>;
  using Unsigned = hn::RebindToUnsigned<D>;

  static HWY_INLINE Vector of_bits(hn::Vec<Unsigned> bits) { return {hn::BitCast(D(), bits)}; }
  static HWY_INLINE Vector of_mask(hn::Mask<D> mask) { return {hn::VecFromMask(D(), mask)}; }
  HWY_INLINE hn::Vec<Unsigned> bits() const { return hn::BitCast(Unsigned(), lanes); }
  HWY_INLINE hn::Mask<D> mask() const { return hn::MaskFromVec(lanes); }
  HWY_INLINE Vector constant(double number) const { return {hn::Set(D(), static_cast<T>(number))}; }
  HWY_INLINE Vector pattern(std::uint64_t given) const {
    return of_bits(hn::Set(Unsigned(), static_cast<hn::TFromD<Unsigned>>(given)));
  }

  HWY_INLINE Vector operator+(Vector b) const { return {hn::Add(lanes, b.lanes)}; }
  HWY_INLINE Vector operator-(Vector b) const { return {hn::Sub(lanes, b.lanes)}; }
  HWY_INLINE Vector operator*(Vector b) const { return {hn::Mul(lanes, b.lanes)}; }
  HWY_INLINE Vector operator/(Vector b) const { return {hn::Div(lanes, b.lanes)}; }
  HWY_INLINE Vector operator&(Vector b) const { return {hn::And(lanes, b.lanes)}; }
  HWY_INLINE Vector operator|(Vector b) const { return {hn::Or(lanes, b.lanes)}; }
  HWY_INLINE Vector operator^(Vector b) const { return {hn::Xor(lanes, b.lanes)}; }

  hn::Vec<D> lanes;
};

#define NDFUSE_QUICK HWY_INLINE
#define NDFUSE_GIVES \
  template <class T> \
  HWY_INLINE Vector<T>
// clang-format off
NDFUSE_GIVES fma(Vector<T> a, Vector<T> b, Vector<T> c) { return {hn::MulAdd(a.lanes, b.lanes, c.lanes)}; }
NDFUSE_GIVES fnma(Vector<T> a, Vector<T> b, Vector<T> c) { return {hn::NegMulAdd(a.lanes, b.lanes, c.lanes)}; }
NDFUSE_GIVES fms(Vector<T> a, Vector<T> b, Vector<T> c) { return {hn::MulSub(a.lanes, b.lanes, c.lanes)}; }
NDFUSE_GIVES sqrt(Vector<T> x) { return {hn::Sqrt(x.lanes)}; }
NDFUSE_GIVES less(Vector<T> a, Vector<T> b) { return a.of_mask(hn::Lt(a.lanes, b.lanes)); }
NDFUSE_GIVES not_less(Vector<T> a, Vector<T> b) { return a.of_mask(hn::Not(hn::Lt(a.lanes, b.lanes))); }
NDFUSE_GIVES not_equal(Vector<T> a, Vector<T> b) { return a.of_mask(hn::Not(hn::Eq(a.lanes, b.lanes))); }
NDFUSE_GIVES select(Vector<T> mask, Vector<T> yes, Vector<T> no) { return {hn::IfVecThenElse(mask.lanes, yes.lanes, no.lanes)}; }
NDFUSE_GIVES add_bits(Vector<T> a, Vector<T> b) { return a.of_bits(hn::Add(a.bits(), b.bits())); }
NDFUSE_GIVES subtract_bits(Vector<T> a, Vector<T> b) { return a.of_bits(hn::Sub(a.bits(), b.bits())); }
NDFUSE_GIVES shift_left(Vector<T> x, int count) { return x.of_bits(hn::ShiftLeftSame(x.bits(), count)); }
NDFUSE_GIVES shift_right(Vector<T> x, int count) { return x.of_bits(hn::ShiftRightSame(x.bits(), count)); }
// Only on x86 do Highway's own give the second operand if either is NaN.
NDFUSE_GIVES min(Vector<T> a, Vector<T> b) { return HWY_ARCH_X86 ? Vector<T>{hn::Min(a.lanes, b.lanes)} : select(less(a, b), a, b); }
NDFUSE_GIVES max(Vector<T> a, Vector<T> b) { return HWY_ARCH_X86 ? Vector<T>{hn::Max(a.lanes, b.lanes)} : select(less(b, a), a, b); }
// clang-format on
#undef NDFUSE_GIVES

#include "devices/cpu/kernels/quick_math.inc"

constexpr bool has_quick_form(Op op) {
  return HWY_NATIVE_FMA != 0 && std::ranges::count(quick_ops, op) != 0;
}

/// The lanes in which SLEEF's `result` is not to be trusted. The scalar body computes those.
template <Op op, class D, class V = hn::Vec<D>>
HWY_INLINE hn::Mask<D> doubtful(D d, V a, V result) {
  using T = hn::TFromD<D>;
  constexpr bool single = sizeof(T) == 4;
  if constexpr (op == Op::exp || op == Op::exp2 || op == Op::expm1 || op == Op::sinh ||
                op == Op::cosh || op == Op::log1p || op == Op::pow) {
    // SLEEF's forms of these ops overflow a little before the true result does.
    return hn::Not(hn::IsFinite(result));
  } else if constexpr (op == Op::asinh || op == Op::acosh) {
    return hn::Gt(hn::Abs(a), hn::Set(d, static_cast<T>(single ? 1e18 : 1e150)));
  } else if constexpr (op == Op::hypot) {
    // Without FMA, SLEEF's hypot rounds twice near underflow.
    const V least = hn::Set(d, std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon());
    return hn::And(hn::Lt(result, least), hn::Gt(result, hn::Zero(d)));
  } else {
    return hn::MaskFalse(d);
  }
}

/// `result`, with the given `lanes` computed again by the scalar body.
template <Op op, class D, class V = hn::Vec<D>>
HWY_NOINLINE V repair(D d, hn::Mask<D> lanes, V a, V b, V result) {
  using T = hn::TFromD<D>;
  constexpr std::size_t count = hn::MaxLanes(d);
  T first[count];
  T second[count];
  T values[count];
  hn::StoreU(a, d, first);
  hn::StoreU(b, d, second);
  hn::StoreU(result, d, values);
  for (std::uint64_t bits = hn::BitsFromMask(d, lanes); bits != 0; bits &= bits - 1) {
    const int lane = std::countr_zero(bits);
    values[lane] = ops::apply_at<op, dtype_of<T>>(first, second, nullptr, lane);
  }
  return hn::LoadU(d, values);
}

template <Op op, auto function, class D, class V = hn::Vec<D>>
HWY_INLINE V by_sleef(D d, V a, V b) {
  V result;
  if constexpr (ops::row(op).info.arity == 1) result.raw = function(a.raw);
  else result.raw = function(a.raw, b.raw);
  const auto lanes = doubtful<op>(d, a, result);
  return HWY_LIKELY(hn::AllFalse(d, lanes)) ? result : repair<op>(d, lanes, a, b, result);
}

/// `quick`, with SLEEF's results in its `rare` lanes, or where SLEEF has no `function`, the scalar
/// body's.
template <Op op, auto function, class D, class V = hn::Vec<D>>
HWY_NOINLINE V with_rare_lanes(D d, V a, V b, V quick, hn::Mask<D> rare) {
  if constexpr (std::is_null_pointer_v<decltype(function)>) return repair<op>(d, rare, a, b, quick);
  else return hn::IfThenElse(rare, by_sleef<op, function>(d, a, b), quick);
}

template <Op op, auto function, class D, class V = hn::Vec<D>>
HWY_INLINE V evaluate(D d, V a, V b) {
  if constexpr (has_quick_form(op)) {
    const auto quick = quick_form<op, Vector<hn::TFromD<D>>>({a}, {b});
    return HWY_LIKELY(hn::AllFalse(d, quick.rare.mask()))
               ? quick.value.lanes
               : with_rare_lanes<op, function>(d, a, b, quick.value.lanes, quick.rare.mask());
  } else {
    return by_sleef<op, function>(d, a, b);
  }
}

template <Op op, class T, auto function>
HWY_FLATTEN void math_loop(void* out, const void* a, const void* b, const void* /*c*/,
                           std::int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  T* results = static_cast<T*>(out);
  const T* first = static_cast<const T*>(a);
  const T* second = ops::row(op).info.arity == 1 ? first : static_cast<const T*>(b);
  std::int64_t i = 0;
  // A loop with no call in it keeps its constants in registers.
  if constexpr (has_quick_form(op)) {
    for (; i + lanes <= count; i += lanes) {
      const auto quick =
          quick_form<op, Vector<T>>({hn::LoadU(d, first + i)}, {hn::LoadU(d, second + i)});
      if (!hn::AllFalse(d, quick.rare.mask())) break;
      hn::StoreU(quick.value.lanes, d, results + i);
    }
  }
  for (; i + lanes <= count; i += lanes) {
    hn::StoreU(evaluate<op, function>(d, hn::LoadU(d, first + i), hn::LoadU(d, second + i)), d,
               results + i);
  }
  if (i < count) {
    const auto rest = static_cast<std::size_t>(count - i);
    // The padding is in every op's common range.
    const auto half = hn::Set(d, T{0.5});
    hn::StoreN(evaluate<op, function>(d, hn::LoadNOr(half, d, first + i, rest),
                                      hn::LoadNOr(half, d, second + i, rest)),
               d, results + i, rest);
  }
}

template <Op op, auto single, auto twice>
void install(Kernels& kernels) {
  kernels.elementwise.op(op, float32) = math_loop<op, float, single>;
  kernels.elementwise.op(op, float64) = math_loop<op, double, twice>;
}

}  // namespace
#endif

void install_math([[maybe_unused]] Kernels& kernels) {
#ifdef NDFUSE_SLEEF_FLOAT
  using sleef::Doubles;
  using sleef::Floats;
#define NDFUSE_INSTALL(name, ulp)                                 \
  install<Op::name, static_cast<Floats (*)(Floats)>(sleef::name), \
          static_cast<Doubles (*)(Doubles)>(sleef::name)>(kernels);
#define NDFUSE_INSTALL_BINARY(name, ulp)                                  \
  install<Op::name, static_cast<Floats (*)(Floats, Floats)>(sleef::name), \
          static_cast<Doubles (*)(Doubles, Doubles)>(sleef::name)>(kernels);
  NDFUSE_SLEEF_OPS(NDFUSE_INSTALL, NDFUSE_INSTALL_BINARY)
#if HWY_NATIVE_FMA
  install<Op::expit, nullptr, nullptr>(kernels);
#endif
#endif
}

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_math)
#endif
