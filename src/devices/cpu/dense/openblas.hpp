// The one way in which OpenBLAS is opened and called. It is in a module that loads at first use, so
// its functions are found by name, through the macros below.
#pragma once

#include <atomic>
#include <string>

#include "core/fork.hpp"
#include "ndfuse/context.hpp"

namespace ndfuse::devices::cpu {

Version openblas_version();
std::string openblas_kernel();

/// Opens the library at first use. Throws a `DeviceError` if it cannot. Workers may not throw, so
/// call this before they start.
void open_openblas();
void* openblas_symbol(const char* name);

/// Every call into OpenBLAS is made while one of these is alive, which allows it `count` threads.
/// OpenBLAS has one thread count for the whole process. That is set to the least that any holder
/// allows, and is restored when the last has gone. OpenBLAS stops its threads at a `fork` and frees
/// its buffers at exit, even in the middle of a call, so this is also a `ForkBarrier`. Its holder
/// therefore may not poll for interrupts.
class BlasThreads : Noncopyable {
 public:
  explicit BlasThreads(int count);
  ~BlasThreads();

 private:
  static void apply_least() noexcept;

  ForkBarrier barrier_;
  int count_;
  BlasThreads* next_ = nullptr;
};

}  // namespace ndfuse::devices::cpu

// NOLINTBEGIN(bugprone-macro-parentheses): these are names of functions

/// A pointer to a function that cblas.h or lapacke.h declares, which is looked up at first use.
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
