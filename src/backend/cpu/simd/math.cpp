// Transcendental functions on SLEEF. These are its finz_ and cinz_ forms, in which a lane's result
// does not depend on its neighbours; the plain forms choose their method by the whole vector.
#include "backend/cpu/simd/dispatch.hpp"
#include "ops/bodies.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/math.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#undef NDFUSE_SLEEF_FLOAT
#undef NDFUSE_SLEEF_DOUBLE
#if HWY_TARGET == HWY_AVX3
#define NDFUSE_SLEEF_FLOAT(name, ulp) "Sleef_finz_" #name "f16_" #ulp "avx512f"
#define NDFUSE_SLEEF_DOUBLE(name, ulp) "Sleef_finz_" #name "d8_" #ulp "avx512f"
#elif HWY_TARGET == HWY_AVX2
#define NDFUSE_SLEEF_FLOAT(name, ulp) "Sleef_finz_" #name "f8_" #ulp "avx2"
#define NDFUSE_SLEEF_DOUBLE(name, ulp) "Sleef_finz_" #name "d4_" #ulp "avx2"
#elif HWY_TARGET == HWY_SSE2
#define NDFUSE_SLEEF_FLOAT(name, ulp) "Sleef_cinz_" #name "f4_" #ulp "sse2"
#define NDFUSE_SLEEF_DOUBLE(name, ulp) "Sleef_cinz_" #name "d2_" #ulp "sse2"
#endif

HWY_BEFORE_NAMESPACE();
namespace ndfuse::backend::cpu::HWY_NAMESPACE {

#ifdef NDFUSE_SLEEF_FLOAT
namespace hn = hwy::HWY_NAMESPACE;

// sleef.h declares only what the compiler's flags allow, not what a target pragma does.
namespace sleef {
using Floats = decltype(hn::Zero(hn::ScalableTag<float>()).raw);
using Doubles = decltype(hn::Zero(hn::ScalableTag<double>()).raw);

#define NDFUSE_IMPORT(name, ulp)                         \
  Floats name(Floats) asm(NDFUSE_SLEEF_FLOAT(name, ulp)); \
  Doubles name(Doubles) asm(NDFUSE_SLEEF_DOUBLE(name, ulp));
#define NDFUSE_IMPORT_BINARY(name, ulp)                          \
  Floats name(Floats, Floats) asm(NDFUSE_SLEEF_FLOAT(name, ulp)); \
  Doubles name(Doubles, Doubles) asm(NDFUSE_SLEEF_DOUBLE(name, ulp));
NDFUSE_IMPORT(acos, u35)
NDFUSE_IMPORT(acosh, u10)
NDFUSE_IMPORT(asin, u35)
NDFUSE_IMPORT(asinh, u10)
NDFUSE_IMPORT(atan, u35)
NDFUSE_IMPORT(atanh, u10)
NDFUSE_IMPORT(cos, u35)
NDFUSE_IMPORT(cosh, u35)
NDFUSE_IMPORT(exp, u10)
NDFUSE_IMPORT(expm1, u10)
NDFUSE_IMPORT(log, u35)
NDFUSE_IMPORT(log10, u10)
NDFUSE_IMPORT(log1p, u10)
NDFUSE_IMPORT(log2, u35)
NDFUSE_IMPORT(sin, u35)
NDFUSE_IMPORT(sinh, u35)
NDFUSE_IMPORT(tan, u35)
NDFUSE_IMPORT(tanh, u35)
NDFUSE_IMPORT_BINARY(atan2, u35)
NDFUSE_IMPORT_BINARY(hypot, u05)
NDFUSE_IMPORT_BINARY(pow, u10)
#undef NDFUSE_IMPORT
#undef NDFUSE_IMPORT_BINARY
}  // namespace sleef

namespace {

/// The lanes in which SLEEF's `result` is not to be trusted. The scalar body computes those.
template <Op op, class D, class V = hn::Vec<D>>
HWY_INLINE hn::Mask<D> doubtful(D d, V a, V b, V result) {
  using T = hn::TFromD<D>;
  constexpr bool single = sizeof(T) == 4;
  if constexpr (op == Op::exp || op == Op::expm1 || op == Op::sinh || op == Op::cosh ||
                op == Op::log1p || op == Op::pow) {
    // These overflow a little early.
    return hn::Not(hn::IsFinite(result));
  } else if constexpr (op == Op::asinh || op == Op::acosh) {
    return hn::Gt(hn::Abs(a), hn::Set(d, static_cast<T>(single ? 1e18 : 1e150)));
  } else {
    (void)b;
    return hn::MaskFalse(d);
  }
}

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
HWY_INLINE V evaluate(D d, V a, V b) {
  V result;
  if constexpr (ops::row(op).info.arity == 1) result.raw = function(a.raw);
  else result.raw = function(a.raw, b.raw);
  const auto lanes = doubtful<op>(d, a, b, result);
  return HWY_LIKELY(hn::AllFalse(d, lanes)) ? result : repair<op>(d, lanes, a, b, result);
}

template <Op op, class T, auto function>
void math_loop(void* out, const void* a, const void* b, const void* /*c*/, std::int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  T* results = static_cast<T*>(out);
  const T* first = static_cast<const T*>(a);
  const T* second = ops::row(op).info.arity == 1 ? first : static_cast<const T*>(b);
  std::int64_t i = 0;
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
void install_binary(Kernels& kernels) {
  kernels.elementwise.op(op, float32) = math_loop<op, float, single>;
  kernels.elementwise.op(op, float64) = math_loop<op, double, twice>;
}

}  // namespace
#endif

void install_math([[maybe_unused]] Kernels& kernels) {
#ifdef NDFUSE_SLEEF_FLOAT
#define I(n) install<Op::n, sleef::n, sleef::n>(kernels);
#define B(n) install_binary<Op::n, sleef::n, sleef::n>(kernels);
  I(acos) I(acosh) I(asin) I(asinh) I(atan) I(atanh) I(cos) I(cosh) I(exp) I(expm1) I(log) I(log10)
  I(log1p) I(log2) I(sin) I(sinh) I(tan) I(tanh) B(atan2) B(hypot) B(pow)
#endif
}

}  // namespace ndfuse::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_math)
#endif
