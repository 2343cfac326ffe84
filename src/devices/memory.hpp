#pragma once

#include <string_view>

#include "core/memory.hpp"

// Memory on any device.
namespace ndfuse::devices {

/// Throws a `DeviceError` that says why, unless arrays can live on `device`.
void require_device(std::string_view op, Device device);

Buffer allocate(ContextState& context, Device device, std::int64_t bytes);

/// An address, with the allocation that it is in if that is one of ours on a GPU.
struct Place {
  Device device;
  std::byte* address = nullptr;
  DeviceMemory* memory = nullptr;
};

/// Copies between two different devices, and has finished when it returns.
void transfer(Place to, Place from, std::int64_t bytes);

/// Waits for the work that has touched the place's allocation.
void wait_for(Place place);
/// Waits for all work on a device, that of other libraries included.
void wait_for_device(Device device) noexcept;

/// Throws unless someone else's memory is where they say.
void require_location(Place place);

}  // namespace ndfuse::devices
