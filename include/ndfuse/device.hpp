#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ndfuse/export.hpp"

namespace ndfuse {

enum class DeviceKind : std::uint8_t { cpu, cuda };

/// Where an array's memory is. The default is the CPU.
struct Device {
  DeviceKind kind = DeviceKind::cpu;
  int index = 0;

  friend constexpr bool operator==(const Device&, const Device&) = default;
};

/// "cpu" or "cuda:N".
NDFUSE_API std::string to_string(Device device);
/// Reads "cpu", "cuda" or "cuda:N". It does not check that the device is present.
NDFUSE_API Device parse_device(std::string_view name);

}  // namespace ndfuse
