#pragma once

#include <optional>
#include <string_view>

#include "devices/cuda/driver/gpu.hpp"

namespace ndfuse::cuda {

/// The GPU given, or else the default one. Throws a `DeviceError` if it is none that can be used.
devices::cuda::Gpu& gpu_for(std::string_view op, std::optional<Device> device);

}  // namespace ndfuse::cuda
