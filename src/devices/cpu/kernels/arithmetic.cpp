// The kernels of the cheap ops on real dtypes: loops over their scalar bodies, which the compiler
// vectorises for each instruction set.
#include "devices/cpu/kernels/dispatch.hpp"
#include "elementwise/bodies.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/kernels/arithmetic.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::devices::cpu::HWY_NAMESPACE {
namespace {

/// The cheap ops get a kernel here, and so do a few more whose bodies have no branch or call.
constexpr bool is_vectorised(Op op) {
  return ops::row(op).cost <= 6 || op == Op::bitwise_count || op == Op::nextafter ||
         op == Op::scalb;
}

template <Op op, DType dtype>
HWY_FLATTEN void op_loop(void* out, const void* a, const void* b, const void* c,
                         std::int64_t count) {
  auto* results = static_cast<Native<ops::result_dtype(op, dtype)>*>(out);
  if constexpr (op == Op::bitwise_count && itemsize(dtype) >= 4 && HWY_TARGET <= HWY_AVX2) {
    // One instruction counts a wide integer's bits faster than a vector does.
    for (std::int64_t i = 0; i < count; ++i)
      results[i] = std::popcount(ops::scalar::magnitude(static_cast<const Native<dtype>*>(a)[i]));
  } else {
    NDFUSE_INDEPENDENT
    for (std::int64_t i = 0; i < count; ++i) results[i] = ops::apply_at<op, dtype>(a, b, c, i);
  }
}

}  // namespace

void install_arithmetic(Kernels& kernels) {
  for_each_dtype([&](auto dtype_tag) {
    constexpr DType dtype = decltype(dtype_tag)::value;
    ops::for_each_op([&](auto op_tag) {
      constexpr Op op = decltype(op_tag)::value;
      if constexpr (ops::has_kernel(op, dtype) && !is_complex(dtype) && !is_half(dtype) &&
                    is_vectorised(op)) {
        kernels.elementwise.op(op, dtype) = op_loop<op, dtype>;
      }
    });
  });
}

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_arithmetic)
#endif
