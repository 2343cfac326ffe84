#pragma once

#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "ndfuse/device.hpp"

namespace ndfuse::runtime {

/// Throws `DeviceError` unless arrays can live on `device`.
void require_device(std::string_view op, Device device);

/// What runs the programs of CPU arrays: the best that the processor has, or what NDFUSE_SIMD
/// names.
const backend::Backend& cpu_backend();

/// Every back end that could, with the reference last.
std::vector<const backend::Backend*> cpu_backends();
/// Selects a back end for the whole process.
void select_cpu_backend(const backend::Backend& backend);

}  // namespace ndfuse::runtime
