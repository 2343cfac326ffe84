#pragma once

#include <cuda.h>

#include <cstddef>

#include "devices/cuda/driver/library.hpp"

namespace ndfuse::devices::cuda {

extern constinit Library driver;

inline CUdeviceptr device_pointer(const std::byte* address) noexcept {
  return reinterpret_cast<CUdeviceptr>(address);
}

/// Makes a context current on this thread while it is alive, and then leaves it as it was for other
/// libraries.
class Current {
 public:
  explicit Current(CUcontext context);
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();
};

}  // namespace ndfuse::devices::cuda
