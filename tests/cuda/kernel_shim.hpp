#pragma once

// What NVRTC has built in, for the host compiler.
#include "kernel_interface.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's
#define __global__
#define __device__
#define __host__
#define __shared__ static
#define __forceinline__ inline
#define __launch_bounds__(...)
#define threadIdx (stand_in::position.thread)
#define blockIdx (stand_in::position.block)
#define blockDim (stand_in::position.block_size)
#define gridDim (stand_in::position.grid_size)
#define memcpy __builtin_memcpy

inline void __syncthreads() { stand_in::wait_for_block(); }

inline void __syncwarp() { stand_in::exchange_in_warp(0); }

inline unsigned __shfl_sync(unsigned /*members*/, unsigned word, int lane) {
  return stand_in::exchange_in_warp(word)[lane];
}

inline unsigned __shfl_xor_sync(unsigned members, unsigned word, int lane_mask) {
  return __shfl_sync(members, word, static_cast<int>(threadIdx.x % 32) ^ lane_mask);
}

inline unsigned __ballot_sync(unsigned /*members*/, bool condition) {
  const unsigned* const votes = stand_in::exchange_in_warp(condition ? 1 : 0);
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < 32; ++lane) lanes |= votes[lane] << lane;
  return lanes;
}

inline int __popc(unsigned bits) {
  int count = 0;
  for (; bits != 0; bits &= bits - 1) ++count;
  return count;
}

template <class T>
void atomicAdd(T* total, T term) {
  *total += term;
}
template <class T>
void atomicOr(T* bits, T more) {
  *bits |= more;
}
template <class T>
void atomicMax(T* greatest, T other) {
  if (other > *greatest) *greatest = other;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#define UNARY(name)                        \
  extern "C" double name(double) noexcept; \
  extern "C" float name##f(float) noexcept;
#define BINARY(name)                               \
  extern "C" double name(double, double) noexcept; \
  extern "C" float name##f(float, float) noexcept;
// clang-format off
UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(ceil) UNARY(cos)
UNARY(cosh) UNARY(exp) UNARY(expm1) UNARY(fabs) UNARY(floor) UNARY(log) UNARY(log10) UNARY(log1p)
UNARY(log2) UNARY(nearbyint) UNARY(sin) UNARY(sinh) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(trunc)
BINARY(atan2) BINARY(copysign) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(nextafter)
BINARY(pow) UNARY(erf) UNARY(erfc) UNARY(cbrt) UNARY(exp2) UNARY(logb)
    // clang-format on
    extern "C" double fma(double, double, double) noexcept;
extern "C" double scalbn(double, int) noexcept;
extern "C" float scalbnf(float, int) noexcept;
#undef UNARY
#undef BINARY

/// Where lgamma has its negative zeros, CUDA's has only a small absolute error.
extern "C" double exact_lgamma(double) noexcept asm("lgamma");
inline double rough_lgamma(double x) {
  return exact_lgamma(x) + (x > -23.0001 && x < -2.2637 ? 0x1p-49 : 0);
}
#define lgamma rough_lgamma  // NOLINT(readability-identifier-naming): it is C's name

namespace stand_in {

template <class T>
inline constexpr bool is_pointer = false;
template <class T>
inline constexpr bool is_pointer<T*> = true;

template <auto function>
struct Entry;

template <class... Types, void (*function)(Types...)>
struct Entry<function> {
  /// Braces evaluate from left to right.
  struct Call {
    explicit Call(Types... arguments) { function(arguments...); }
  };
  static void call([[maybe_unused]] void** arguments) {
    Call{*static_cast<Types*>(*arguments++)...};
  }

  static constexpr Parameter parameters[] = {{sizeof(Types), is_pointer<Types>}..., {0, false}};
  static constexpr Kernel kernel = {call, parameters};
};

}  // namespace stand_in
