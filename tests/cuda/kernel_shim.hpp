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

inline unsigned __shfl_xor_sync(unsigned /*members*/, unsigned word, int lane_mask) {
  return stand_in::exchange_in_warp(word, lane_mask);
}

inline void atomicAdd(unsigned long long* total, unsigned long long term) { *total += term; }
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
BINARY(pow) UNARY(erf) UNARY(erfc) UNARY(lgamma) UNARY(cbrt) UNARY(exp2) UNARY(logb)
    // clang-format on
    extern "C" double fma(double, double, double) noexcept;
extern "C" double scalbn(double, int) noexcept;
extern "C" float scalbnf(float, int) noexcept;
#undef UNARY
#undef BINARY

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
