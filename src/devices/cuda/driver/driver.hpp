// NVIDIA's driver library, and the guard that selects a GPU's CUDA context for calls into it.
#pragma once

#include <cuda.h>

#include <cstddef>

#include "devices/cuda/driver/library.hpp"

namespace ndfuse::devices::cuda {

extern constinit Library driver;

inline CUdeviceptr device_pointer(const std::byte* address) noexcept {
  return reinterpret_cast<CUdeviceptr>(address);
}

/// Makes a CUDA context current on this thread while it is alive. It then restores the one before,
/// which another library may rely on. Throws a `DeviceError` if `is_lost_to_fork()`.
class Current : Noncopyable {
 public:
  explicit Current(CUcontext context);
  ~Current();
};

}  // namespace ndfuse::devices::cuda
