#include "commands.hpp"

namespace ndfuse::cli {
namespace {

Report limit_of(MemoryLimit limit) { return limit ? Report(*limit) : Report(); }

/// Its module is optional.
std::string describe_blas() {
  try {
    return "OpenBLAS " + to_string(env().blas_version()) + " (" + env().blas_kernel() + ")";
  } catch (const Error& error) {
    return error.what();
  }
}

std::string describe(Device device) {
  if (device.kind == DeviceKind::cpu) return to_string(device);
  if (const auto problem = cuda::why_unusable(device))
    return to_string(device) + " cannot be used: " + *problem;
  return to_string(device) + " " + cuda::device_name(device) + " " + cuda::architecture(device);
}

}  // namespace

Report info() {
  Report devices = Report::array();
  for (const Device device : env().devices()) devices.push_back(describe(device));
  return {{"version", to_string(version())},
          {"devices", devices},
          {"cuda", cuda::why_unusable().value_or("ready")},
          {"default_device", to_string(env().default_device())},
          {"simd_target", env().simd_target()},
          {"blas", describe_blas()},
          {"max_threads", env().max_threads()},
          {"max_master_threads", env().max_master_threads()},
          {"max_primary_memory", limit_of(env().max_primary_memory())},
          {"max_special_memory", limit_of(env().max_special_memory())},
          {"max_device_memory", limit_of(env().max_device_memory())},
          {"max_pool_memory", limit_of(env().max_pool_memory())}};
}

}  // namespace ndfuse::cli
