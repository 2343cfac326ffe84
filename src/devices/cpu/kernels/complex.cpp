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
  } else if constexpr (op == Op::round) {
    // Without SSE4, rounding loses the sign of a zero.
    return hn::CopySign(hn::Round(a), a);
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

/// `maximum`, `minimum`, `fmax` or `fmin`. The scalar body does each vector that has a NaN.
template <Op op, class T>
void extreme_loop(void* out, const void* a, const void* b, const void* /*c*/, std::int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t each = hn::MaxLanes(d) / 2;
  const auto by_body = [=](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i)
      static_cast<std::complex<T>*>(out)[i] =
          ops::apply_at<op, dtype_of<std::complex<T>>>(a, b, nullptr, i);
  };
  std::int64_t i = 0;
  for (; i + each <= count; i += each) {
    const auto x = hn::LoadU(d, static_cast<const T*>(a) + (2 * i));
    const auto y = hn::LoadU(d, static_cast<const T*>(b) + (2 * i));
    if (!hn::AllFalse(d, hn::IsEitherNaN(x, y))) {
      by_body(i, i + each);
      continue;
    }
    // The imaginary parts decide only between equal real ones.
    const auto is_tied = hn::Eq(hn::DupEven(x), hn::DupEven(y));
    const auto first = hn::IfThenElse(is_tied, hn::DupOdd(x), hn::DupEven(x));
    const auto second = hn::IfThenElse(is_tied, hn::DupOdd(y), hn::DupEven(y));
    const auto is_over =
        op == Op::maximum || op == Op::fmin ? hn::Gt(first, second) : hn::Lt(first, second);
    const bool takes_first = op == Op::maximum || op == Op::minimum;
    hn::StoreU(hn::IfThenElse(is_over, takes_first ? x : y, takes_first ? y : x), d,
               static_cast<T*>(out) + (2 * i));
  }
  by_body(i, count);
}

/// `less` or `less_equal`, or with `is_reversed` their opposites. It has no branch to mispredict.
template <class T, bool or_equal, bool is_reversed>
void order_loop(void* out, const void* a, const void* b, const void* /*c*/, std::int64_t count) {
  const T* const x = static_cast<const T*>(is_reversed ? b : a);
  const T* const y = static_cast<const T*>(is_reversed ? a : b);
  NDFUSE_INDEPENDENT
  for (std::int64_t i = 0; i < count; ++i) {
    const T p = x[(2 * i) + 1];
    const T q = y[(2 * i) + 1];
    const bool is_before = x[2 * i] < y[2 * i];
    const bool is_tied = x[2 * i] == y[2 * i];
    const bool are_numbers = !std::isunordered(p, q);
    const bool wins_tie = or_equal ? p <= q : p < q;
    static_cast<bool*>(out)[i] = (is_before & are_numbers) | (is_tied & wins_tie);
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

/// `divide` or `reciprocal`, with the bits of `ops::scalar::complex_quotient`. The scalar body does
/// each vector in which that would scale an operand.
template <Op op, class T>
void quotient_loop(void* out, const void* x, const void* y, const void* /*c*/, std::int64_t count) {
  const hn::ScalableTag<T> tag;
  using V = hn::Vec<decltype(tag)>;
  using Limits = std::numeric_limits<T>;
  constexpr std::int64_t lanes = hn::MaxLanes(tag);
  const auto by_body = [=](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i)
      static_cast<std::complex<T>*>(out)[i] =
          ops::apply_at<op, dtype_of<std::complex<T>>>(x, y, nullptr, i);
  };
  const auto is_in_range = [&](V re, V im) HWY_ATTR {
    const V size = hn::Add(hn::Abs(re), hn::Abs(im));
    return hn::And(hn::Gt(size, hn::Set(tag, 4 * Limits::min() / Limits::epsilon())),
                   hn::Lt(size, hn::Set(tag, Limits::max() / 2)));
  };
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    V a = hn::Set(tag, 1);
    V b = hn::Zero(tag);
    V c;
    V d;
    if constexpr (op == Op::divide)
      hn::LoadInterleaved2(tag, static_cast<const T*>(x) + (2 * i), a, b);
    hn::LoadInterleaved2(tag, static_cast<const T*>(op == Op::divide ? y : x) + (2 * i), c, d);
    if (!hn::AllTrue(tag, hn::And(is_in_range(a, b), is_in_range(c, d)))) {
      by_body(i, i + lanes);
      continue;
    }
    const auto is_wide = hn::Ge(hn::Abs(c), hn::Abs(d));
    const V larger = hn::IfThenElse(is_wide, c, d);
    const V smaller = hn::IfThenElse(is_wide, d, c);
    const V ratio = hn::Div(smaller, larger);
    const V scale = hn::Add(larger, hn::Mul(smaller, ratio));
    const V scaled_a = hn::Mul(a, ratio);
    const V scaled_b = hn::Mul(b, ratio);
    const V re = hn::IfThenElse(is_wide, hn::Add(a, scaled_b), hn::Add(scaled_a, b));
    const V im = hn::IfThenElse(is_wide, hn::Sub(b, scaled_a), hn::Sub(scaled_b, a));
    hn::StoreInterleaved2(hn::Div(re, scale), hn::Div(im, scale), tag,
                          static_cast<T*>(out) + (2 * i));
  }
  by_body(i, count);
}

/// Gives the bits of `ops::scalar::sign`. The scalar body does each vector that has a zero, an
/// infinity or a NaN.
template <class T>
void sign_loop(void* out, const void* a, const void* /*b*/, const void* /*c*/, std::int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t each = hn::MaxLanes(d) / 2;
  for (std::int64_t i = 0; i < count; i += each) {
    const std::int64_t taken = std::min(each, count - i);
    const auto x = hn::LoadNOr(hn::Set(d, 1), d, static_cast<const T*>(a) + (2 * i), 2 * taken);
    const auto scaled = hn::Div(x, hn::Max(hn::Abs(x), hn::Reverse2(d, hn::Abs(x))));
    const auto squares = hn::Mul(scaled, scaled);
    const auto unit = hn::Div(scaled, hn::Sqrt(hn::Add(squares, hn::Reverse2(d, squares))));
    if (hn::AllFalse(d, hn::IsNaN(unit))) {
      hn::StoreN(unit, d, static_cast<T*>(out) + (2 * i), 2 * taken);
      continue;
    }
    for (std::int64_t j = i; j < i + taken; ++j)
      static_cast<std::complex<T>*>(out)[j] =
          ops::scalar::sign(static_cast<const std::complex<T>*>(a)[j]);
  }
}

template <class T, Op... each>
void install(Kernels& kernels) {
  constexpr DType dtype = dtype_of<std::complex<T>>;
  ((kernels.elementwise.op(each, dtype) = parts_loop<each, T>), ...);
  kernels.elementwise.op(Op::round, dtype) = parts_loop<Op::round, T>;
  kernels.elementwise.op(Op::less, dtype) = order_loop<T, false, false>;
  kernels.elementwise.op(Op::less_equal, dtype) = order_loop<T, true, false>;
  kernels.elementwise.op(Op::greater, dtype) = order_loop<T, false, true>;
  kernels.elementwise.op(Op::greater_equal, dtype) = order_loop<T, true, true>;
  kernels.elementwise.op(Op::abs, dtype) = abs_loop<T>;
  kernels.elementwise.op(Op::sign, dtype) = sign_loop<T>;
  kernels.elementwise.op(Op::divide, dtype) = quotient_loop<Op::divide, T>;
  kernels.elementwise.op(Op::reciprocal, dtype) = quotient_loop<Op::reciprocal, T>;
  kernels.elementwise.op(Op::maximum, dtype) = extreme_loop<Op::maximum, T>;
  kernels.elementwise.op(Op::minimum, dtype) = extreme_loop<Op::minimum, T>;
  kernels.elementwise.op(Op::fmax, dtype) = extreme_loop<Op::fmax, T>;
  kernels.elementwise.op(Op::fmin, dtype) = extreme_loop<Op::fmin, T>;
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
