// Highway's foreach_target.h compiles each .cpp of this folder once for each instruction set. This
// header, which must be included before that one, picks the sets and the version to install.
#pragma once

#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE2 | HWY_NEON_WITHOUT_AES | HWY_EMU128 | HWY_SCALAR))

#include "core/tuning.hpp"
#include "devices/cpu/kernels/kernels.hpp"

namespace ndfuse::devices::cpu {

/// Stops the compiler from reordering memory accesses. Hardware prefetchers need ascending
/// addresses: on Zen 4, eight loads out of order cut the bandwidth to a third.
[[gnu::always_inline]] inline void keep_order() { asm volatile("" ::: "memory"); }

using Installer = void (*)(Kernels& kernels);

/// Calls the installer for `target`, or the baseline's if that is null. An installer is null if the
/// build leaves it out, as it does those for another processor family.
inline void install_for(Target target, Kernels& kernels, Installer baseline, Installer avx2,
                        Installer avx512) {
  const std::array versions = {baseline, avx2, avx512};
  const Installer wanted = versions.at(static_cast<std::size_t>(target));
  (wanted != nullptr ? wanted : baseline)(kernels);
}

}  // namespace ndfuse::devices::cpu

/// Defines `name(target, kernels)`, which calls that target's `name(kernels)`.
#define NDFUSE_DISPATCH(name)                                                       \
  void ndfuse::devices::cpu::name(Target target, Kernels& kernels) {                \
    install_for(target, kernels, &HWY_STATIC_DISPATCH(name), HWY_CHOOSE_AVX2(name), \
                HWY_CHOOSE_AVX3(name));                                             \
  }

/// Tells the compiler that no iteration of the next loop reads what another writes.
#ifdef __clang__
#define NDFUSE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define NDFUSE_INDEPENDENT _Pragma("GCC ivdep")
#endif
