#pragma once

#include <atomic>
#include <string>

#include "core/fork.hpp"
#include "ndfuse/context.hpp"

// The one way in which OpenBLAS is opened and called.
namespace ndfuse::devices::cpu {

Version openblas_version();
std::string openblas_kernel();

/// Opens the library at first use. Throws a `DeviceError` if it cannot, which a worker may not.
void open_openblas();
void* openblas_symbol(const char* name);

/// Every call is made while one of these is alive. OpenBLAS has one thread count for the whole
/// process, so that is the least that any caller allows, and with none, what it was before.
/// OpenBLAS stops its threads at a `fork` and frees its buffers at exit, even in the middle of a
/// call, so this is a fork barrier. Its holder therefore may not poll for interrupts.
class BlasThreads {
 public:
  explicit BlasThreads(int count);
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads();

 private:
  static void apply_least() noexcept;

  ForkBarrier barrier_;
  int count_;
  BlasThreads* next_ = nullptr;
};

}  // namespace ndfuse::devices::cpu

// NOLINTBEGIN(bugprone-macro-parentheses): these are names of functions

/// A function that cblas.h or lapacke.h declares.
#define NDFUSE_OPENBLAS(function)                                                     \
  [] {                                                                                \
    static constinit std::atomic<void*> found = nullptr;                              \
    if (found == nullptr) found = ::ndfuse::devices::cpu::openblas_symbol(#function); \
    return reinterpret_cast<decltype(&function)>(found.load());                       \
  }()

/// Calls the first function for single precision, and the second for double.
#define NDFUSE_BY_PRECISION(dtype, single, twice, ...)                \
  (real_part(dtype) == float32 ? NDFUSE_OPENBLAS(single)(__VA_ARGS__) \
                               : NDFUSE_OPENBLAS(twice)(__VA_ARGS__))

/// Calls the function for float32, float64, complex64 or complex128.
#define NDFUSE_BY_DTYPE(dtype, s, d, c, z, ...)                      \
  (is_complex(dtype) ? NDFUSE_BY_PRECISION(dtype, c, z, __VA_ARGS__) \
                     : NDFUSE_BY_PRECISION(dtype, s, d, __VA_ARGS__))

// NOLINTEND(bugprone-macro-parentheses)
