// Finds the back end of a device. This is the one place that tells devices apart: the code above
// it only calls the `Backend` interface and reads its `Capabilities`.
#pragma once

#include "ir/backend.hpp"

namespace ndfuse::devices {

/// The CPU's back end, or null until it is first needed. Only tests change it after that.
inline constinit std::atomic<Backend*> selected_cpu_backend = nullptr;

/// Sets `selected_cpu_backend` to what NDFUSE_SIMD names, or else to the best for this processor.
Backend& select_cpu_backend();
/// Opens a GPU at its first use. Throws a `DeviceError` that says why it cannot.
Backend& gpu_backend(int index);

inline Backend& cpu_backend() {
  Backend* const selected = selected_cpu_backend.load(std::memory_order_acquire);
  return selected != nullptr ? *selected : select_cpu_backend();
}

/// `device` must have passed `require_device`.
inline Backend& backend_of(Device device) {
  return device.kind == DeviceKind::cpu ? cpu_backend() : gpu_backend(device.index);
}

inline const Capabilities& capabilities_of(Device device) {
  return backend_of(device).capabilities;
}

/// Throws a `DeviceError` that says why, unless arrays can live on `device`.
void require_device(std::string_view op, Device device);

/// Copies `from.bytes` between any two devices, and has finished when it returns.
void copy(const Region& to, const Region& from);

/// Waits for all work on `device`. A failure is only logged, so a destructor may call this.
void wait_for_device(Device device) noexcept;

/// Each back end that could run the CPU's arrays: one for each instruction set that this processor
/// has, the best first, and then the reference.
const std::vector<Backend*>& cpu_backends();

}  // namespace ndfuse::devices
