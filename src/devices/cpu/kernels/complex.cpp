// The kernels of the cheap ops on complex numbers. They are written in vector operations, as the
// compiler would contract a product into FMA, and so change its bits.
#include "devices/cpu/kernels/dispatch.hpp"
#include "elementwise/bodies.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/kernels/complex.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::devices::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Real and imaginary parts alternate in the lanes. `square` is a product with `b` equal to `a`.
template <Op op, class D, class V = hn::Vec<D>>
HWY_INLINE V compute(D d, V a, V b) {
  if constexpr (op == Op::add) {
    return hn::Add(a, b);
  } else if constexpr (op == Op::subtract) {
    return hn::Sub(a, b);
  } else if constexpr (op == Op::negative) {
    return hn::Neg(a);
  } else if constexpr (op == Op::conj) {
    return hn::OddEven(hn::Neg(a), a);
  } else {
    const V straight = hn::Mul(hn::DupEven(a), b);
    const V crossed = hn::Mul(hn::DupOdd(a), hn::Reverse2(d, b));
    return hn::Add(straight, hn::OddEven(crossed, hn::Neg(crossed)));
  }
}

template <Op op, class T>
void parts_loop(void* out, const void* a, const void* b, const void* /*c*/, std::int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  T* const results = static_cast<T*>(out);
  const T* const x = static_cast<const T*>(a);
  const T* const y = ops::row(op).info.arity == 1 ? x : static_cast<const T*>(b);
  std::int64_t i = 0;
  for (; i + lanes <= 2 * count; i += lanes)
    hn::StoreU(compute<op>(d, hn::LoadU(d, x + i), hn::LoadU(d, y + i)), d, results + i);
  if (const std::size_t rest = (2 * count) - i; rest > 0) {
    hn::StoreN(compute<op>(d, hn::LoadN(d, x + i, rest), hn::LoadN(d, y + i, rest)), d, results + i,
               rest);
  }
}

/// Gives the same bits as `ops::scalar::modulus`. The scalar body redoes each lane whose sum of
/// squares is not finite, or is close to underflow.
template <class T>
HWY_FLATTEN void abs_loop(void* out, const void* a, const void* /*b*/, const void* /*c*/,
                          std::int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  using Limits = std::numeric_limits<T>;
  for (std::int64_t i = 0; i < count; i += lanes) {
    const std::int64_t taken = std::min(lanes, count - i);
    const T* const parts = static_cast<const T*>(a) + (2 * i);
    T* const results = static_cast<T*>(out) + i;
    const auto low = hn::LoadN(d, parts, 2 * taken);
    const auto high = taken > lanes / 2 ? hn::LoadN(d, parts + lanes, (2 * taken) - lanes) : low;
    const auto re = hn::ConcatEven(d, high, low);
    const auto im = hn::ConcatOdd(d, high, low);
    const auto squares = hn::Add(hn::Mul(re, re), hn::Mul(im, im));
    hn::StoreN(hn::Sqrt(squares), d, results, taken);
    const auto is_zero = hn::Eq(hn::Or(re, im), hn::Zero(d));
    const auto is_normal = hn::And(hn::Gt(squares, hn::Set(d, Limits::min() / Limits::epsilon())),
                                   hn::IsFinite(squares));
    const auto doubtful = hn::AndNot(hn::Or(is_zero, is_normal), hn::FirstN(d, taken));
    for (std::uint64_t bits = hn::BitsFromMask(d, doubtful); bits != 0; bits &= bits - 1) {
      const std::int64_t lane = std::countr_zero(bits);
      results[lane] = ops::scalar::abs(std::complex(parts[2 * lane], parts[(2 * lane) + 1]));
    }
  }
}

template <class T, Op... each>
void install(Kernels& kernels) {
  constexpr DType dtype = dtype_of<std::complex<T>>;
  ((kernels.elementwise.op(each, dtype) = parts_loop<each, T>), ...);
  kernels.elementwise.op(Op::abs, dtype) = abs_loop<T>;
}

}  // namespace

void install_complex(Kernels& kernels) {
  install<float, Op::add, Op::subtract, Op::negative, Op::conj, Op::multiply, Op::square>(kernels);
  install<double, Op::add, Op::subtract, Op::negative, Op::conj, Op::multiply, Op::square>(kernels);
}

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_complex)
#endif
