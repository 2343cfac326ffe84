// `Device`, which names the CPU or one GPU.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ndfuse/export.hpp"

namespace ndfuse {

/// The type of a device: the CPU, or an NVIDIA GPU.
enum class DeviceKind : std::uint8_t { cpu, cuda };

/// The device that holds an array's memory. The default is the CPU.
struct Device {
  /// Whether this is the CPU or a GPU.
  DeviceKind kind = DeviceKind::cpu;
  /// The number of the GPU, from 0. It is 0 for the CPU.
  int index = 0;

  /// Returns whether both name the same device.
  friend constexpr bool operator==(const Device&, const Device&) = default;
};

/// Returns "cpu" or "cuda:N".
NDFUSE_API std::string to_string(Device device);
/// Returns the device named "cpu", "cuda" (the first GPU) or "cuda:N". Any other text throws
/// `DeviceError`. It does not check that the device is present.
NDFUSE_API Device parse_device(std::string_view name);

}  // namespace ndfuse
