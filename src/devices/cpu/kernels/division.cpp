// The kernels of integer `floor_divide` and `remainder`. Vectors cannot divide integers, so these
// divide floats. The floor of the rounded quotient is exact if the float type holds both operands.
#include "devices/cpu/kernels/dispatch.hpp"
#include "elementwise/bodies.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/kernels/division.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::devices::cpu::HWY_NAMESPACE {
namespace {

namespace scalar = ops::scalar;

template <Op op, class T>
HWY_INLINE T divided(T a, T b) {
  using Real = std::conditional_t<sizeof(T) <= 2, float, double>;
  // Division by 0 gives 0, and by -1 it may wrap. Both are done as a product with `b`.
  const bool only_multiplies = (b == 0) | (std::is_signed_v<T> & (b == static_cast<T>(-1)));
  const Real ratio = static_cast<Real>(a) / static_cast<Real>(only_multiplies ? T{1} : b);
  const T quotient =
      scalar::multiply(static_cast<T>(std::floor(ratio)), only_multiplies ? b : T{1});
  if constexpr (op == Op::floor_divide) return quotient;
  else return scalar::subtract(b == 0 ? T{0} : a, scalar::multiply(quotient, b));
}

template <class T>
HWY_INLINE bool fit_a_double(const T* a, const T* b, std::int64_t count) {
  constexpr std::uint64_t bias = std::is_signed_v<T> ? std::uint64_t{1} << 52U : 0;
  std::uint64_t bits = 0;
  for (std::int64_t i = 0; i < count; ++i) bits |= (a[i] + bias) | (b[i] + bias);
  return bits >> 53U == 0;
}

template <Op op, DType dtype>
HWY_FLATTEN void division_loop(void* out, const void* a, const void* b, const void* /*c*/,
                               std::int64_t count) {
  using T = Native<dtype>;
  const auto* const x = static_cast<const T*>(a);
  const auto* const y = static_cast<const T*>(b);
  if (sizeof(T) == 8 && !fit_a_double(x, y, count))
    return ops::plain_kernels().op(op, dtype)(out, a, b, nullptr, count);
  NDFUSE_INDEPENDENT
  for (std::int64_t i = 0; i < count; ++i) static_cast<T*>(out)[i] = divided<op>(x[i], y[i]);
}

}  // namespace

void install_division(Kernels& kernels) {
  for_each_dtype([&](auto tag) {
    constexpr DType dtype = decltype(tag)::value;
    if constexpr (is_integer(dtype)) {
      kernels.elementwise.op(Op::floor_divide, dtype) = division_loop<Op::floor_divide, dtype>;
      kernels.elementwise.op(Op::remainder, dtype) = division_loop<Op::remainder, dtype>;
    }
  });
}

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_division)
#endif
