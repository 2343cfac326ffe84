#pragma once

#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "ndfuse/device.hpp"

namespace ndfuse::runtime {

/// Throws `DeviceError` unless arrays can live on `device`.
void require_device(std::string_view op, Device device);

/// What runs the programs of CPU arrays: the best that the processor has, or what NDFUSE_SIMD names.
const backend::Backend& cpu_backend();

/// Every back end that could, with the reference last.
std::vector<const backend::Backend*> cpu_backends();
/// Selects one of those by name, for the whole process.
void select_cpu_backend(std::string_view name);

}  // namespace ndfuse::runtime
