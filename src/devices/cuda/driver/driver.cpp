// Defines the driver's `Library`, and pushes and pops CUDA contexts.
#include "devices/cuda/driver/driver.hpp"

#include "ndfuse/error.hpp"

namespace ndfuse::devices::cuda {
namespace {

std::string describe(int status) {
  if (status == CUDA_ERROR_STUB_LIBRARY) return "libcuda.so.1 is the toolkit's stub, not a driver";
  const char* name = nullptr;
  const Status named = NDFUSE_TRY(driver, cuGetErrorName, static_cast<CUresult>(status), &name);
  return named.code == CUDA_SUCCESS ? name : "an unknown status";
}

}  // namespace

constinit Library driver(Component::driver, describe);

Current::Current(CUcontext context) {
  if (is_lost_to_fork()) {
    fail<DeviceError>(
        "CUDA cannot be used after a fork from a process that had used it; spawn instead");
  }
  NDFUSE_CALL(driver, cuCtxPushCurrent, context);
}

Current::~Current() {
  CUcontext popped = nullptr;
  clean_up([&] { NDFUSE_CALL(driver, cuCtxPopCurrent, &popped); });
}

}  // namespace ndfuse::devices::cuda
