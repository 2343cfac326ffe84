// How the public CUDA functions get from an optional `Device` to its back end.
#pragma once

#include <optional>
#include <string_view>

#include "devices/cuda/driver/gpu.hpp"

namespace ndfuse::cuda {

/// The GPU `device`, or else the default GPU. Throws a `DeviceError` that names `op` if the device
/// is not a GPU or cannot be used.
devices::cuda::Gpu& gpu_for(std::string_view op, std::optional<Device> device);

}  // namespace ndfuse::cuda
