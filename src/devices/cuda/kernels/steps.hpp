// The header that the kernel of every step includes. A job is a sequence of steps. A step is a
// function whose parameters are the number of its thread, what it writes, what it reads, and then
// integers. Unless its comment says otherwise, no thread of a step waits for another.
#pragma once

#include "devices/cuda/kernels/indexing.hpp"
#include "devices/cuda/kernels/matrices.hpp"
#include "devices/cuda/kernels/scans.hpp"
#include "devices/cuda/kernels/scatters.hpp"
#include "devices/cuda/kernels/sorts.hpp"

namespace ndfuse::kernels {

/// A kernel's pointer, which becomes whatever pointer the step takes.
struct Untyped {
  void* address;

  template <class T>
  __forceinline__ operator T*() const {
    return static_cast<T*>(address);
  }
};

}  // namespace ndfuse::kernels
