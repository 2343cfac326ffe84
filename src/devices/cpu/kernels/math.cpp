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

#include <hwy/contrib/math/math-inl.h>

#include "devices/cpu/kernels/sleef_names.inc"

// Each op, with the SLEEF form that computes it: u35 is within 3.5 ULP.
// clang-format off
#define NDFUSE_SLEEF_OPS(UNARY, BINARY)                                                     \
  UNARY(acos, u35) UNARY(acosh, u10) UNARY(asin, u35) UNARY(asinh, u10) UNARY(atan, u35)    \
  UNARY(atanh, u10) UNARY(cos, u35) UNARY(cosh, u35) UNARY(exp, u10) UNARY(expm1, u10)      \
  UNARY(log, u35) UNARY(log10, u10) UNARY(log1p, u10) UNARY(log2, u35) UNARY(sin, u35)      \
  UNARY(sinh, u35) UNARY(tan, u35) UNARY(tanh, u35) UNARY(erf, u10)                         \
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

#include "devices/cpu/kernels/quick_math.inc"

/// The lanes in which SLEEF's `result` is not to be trusted. The scalar body computes those.
template <Op op, class D, class V = hn::Vec<D>>
HWY_INLINE hn::Mask<D> doubtful(D d, V a, V result) {
  using T = hn::TFromD<D>;
  constexpr bool single = sizeof(T) == 4;
  if constexpr (op == Op::exp || op == Op::expm1 || op == Op::sinh || op == Op::cosh ||
                op == Op::log1p || op == Op::pow) {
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

/// `quick`, with SLEEF's results in the lanes that are outside the common range.
template <Op op, auto function, class D, class V = hn::Vec<D>>
HWY_NOINLINE V with_rare_lanes(D d, V a, V quick) {
  return hn::IfThenElse(in_common_range<op>(d, a), quick, by_sleef<op, function>(d, a, a));
}

template <Op op, auto function, class D, class V = hn::Vec<D>>
HWY_INLINE V evaluate(D d, V a, V b) {
  if constexpr (has_quick_form<hn::TFromD<D>>(op)) {
    const V quick = quick_form<op>(d, a);
    return HWY_LIKELY(hn::AllTrue(d, in_common_range<op>(d, a)))
               ? quick
               : with_rare_lanes<op, function>(d, a, quick);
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
  if constexpr (has_quick_form<T>(op)) {
    for (; i + (2 * lanes) <= count; i += 2 * lanes) {
      const auto x = hn::LoadU(d, first + i);
      const auto y = hn::LoadU(d, first + i + lanes);
      if (!hn::AllTrue(d, hn::And(in_common_range<op>(d, x), in_common_range<op>(d, y)))) break;
      hn::StoreU(quick_form<op>(d, x), d, results + i);
      hn::StoreU(quick_form<op>(d, y), d, results + i + lanes);
    }
  }
  for (; i + lanes <= count; i += lanes) {
    hn::StoreU(evaluate<op, function>(d, hn::LoadU(d, first + i), hn::LoadU(d, second + i)), d,
               results + i);
  }
  if (i < count) {
    const auto rest = static_cast<std::size_t>(count - i);
    hn::StoreN(
        evaluate<op, function>(d, hn::LoadN(d, first + i, rest), hn::LoadN(d, second + i, rest)), d,
        results + i, rest);
  }
}

template <Op op, sleef::Floats (*single)(sleef::Floats), sleef::Doubles (*twice)(sleef::Doubles)>
void install(Kernels& kernels) {
  kernels.elementwise.op(op, float32) = math_loop<op, float, single>;
  kernels.elementwise.op(op, float64) = math_loop<op, double, twice>;
}

template <Op op, sleef::Floats (*single)(sleef::Floats, sleef::Floats),
          sleef::Doubles (*twice)(sleef::Doubles, sleef::Doubles)>
void install(Kernels& kernels) {
  kernels.elementwise.op(op, float32) = math_loop<op, float, single>;
  kernels.elementwise.op(op, float64) = math_loop<op, double, twice>;
}

}  // namespace
#endif

void install_math([[maybe_unused]] Kernels& kernels) {
#ifdef NDFUSE_SLEEF_FLOAT
#define NDFUSE_INSTALL(name, ulp) install<Op::name, sleef::name, sleef::name>(kernels);
  NDFUSE_SLEEF_OPS(NDFUSE_INSTALL, NDFUSE_INSTALL)
#endif
}

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_math)
#endif
