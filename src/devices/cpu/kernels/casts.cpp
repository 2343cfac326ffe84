// The kernels of casts between real dtypes, vectorised for each instruction set.
#include "devices/cpu/kernels/dispatch.hpp"
#include "elementwise/bodies.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/kernels/casts.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::devices::cpu::HWY_NAMESPACE {
namespace {

template <DType to, DType from>
HWY_FLATTEN void cast_loop(void* out, const void* a, const void* /*b*/, const void* /*c*/,
                           std::int64_t count) {
  auto* results = static_cast<Native<to>*>(out);
  NDFUSE_INDEPENDENT
  for (std::int64_t i = 0; i < count; ++i) results[i] = ops::cast_at<to, from>(a, i);
}

// Older instruction sets have no float16 conversion, and Highway's stand-in ignores infinities.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
namespace hn = hwy::HWY_NAMESPACE;

template <bool widening>
void float16_loop(void* out, const void* a, const void* /*b*/, const void* /*c*/,
                  std::int64_t count) {
  const hn::ScalableTag<float> wide;
  const hn::Rebind<hwy::float16_t, decltype(wide)> narrow;
  constexpr std::int64_t lanes = hn::MaxLanes(wide);
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    if constexpr (widening) {
      const auto halves = hn::LoadU(narrow, static_cast<const hwy::float16_t*>(a) + i);
      hn::StoreU(hn::PromoteTo(wide, halves), wide, static_cast<float*>(out) + i);
    } else {
      const auto floats = hn::LoadU(wide, static_cast<const float*>(a) + i);
      hn::StoreU(hn::DemoteTo(narrow, floats), narrow, static_cast<hwy::float16_t*>(out) + i);
    }
  }
  for (; i < count; ++i) {
    if constexpr (widening) static_cast<float*>(out)[i] = ops::cast_at<float32, float16>(a, i);
    else static_cast<Float16*>(out)[i] = ops::cast_at<float16, float32>(a, i);
  }
}
#endif

/// The cast that has the same effect on the bits, so that fewer need compiling.
constexpr std::pair<DType, DType> canonical(DType to, DType from) {
  const DType source = from == bool_ ? uint8 : from;
  if (is_unsigned(to) && is_integer(source)) {
    return {static_cast<DType>(index_of(to) - index_of(uint8) + index_of(int8)), source};
  }
  return {to, source};
}

/// Whether a cast is worth a kernel here. The others keep their plain kernels.
constexpr bool pays(DType to, DType from) {
  if (is_half(to) || is_half(from)) return to == float32 || from == float32;
  return to != from && !is_complex(to) && !is_complex(from);
}

}  // namespace

void install_casts(Kernels& kernels) {
  for_each_dtype([&](auto to_tag) {
    for_each_dtype([&](auto from_tag) {
      constexpr DType to = decltype(to_tag)::value;
      constexpr DType from = decltype(from_tag)::value;
      if constexpr (pays(to, from)) {
        constexpr auto same = canonical(to, from);
        kernels.elementwise.cast(to, from) = cast_loop<same.first, same.second>;
      }
    });
  });
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  kernels.elementwise.cast(float32, float16) = float16_loop<true>;
  kernels.elementwise.cast(float16, float32) = float16_loop<false>;
#endif
}

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_casts)
#endif
