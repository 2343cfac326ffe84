#include "devices/memory.hpp"

#include "devices/cuda/driver/transfer.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices {

namespace cuda = devices::cuda;
using cuda::Gpu;

void require_device(std::string_view op, Device device) {
  if (device == Device{}) return;
  try {
    if (device.kind != DeviceKind::cuda) fail<DeviceError>("there is one CPU");
    Gpu::get(device.index);
  } catch (const DeviceError& error) {
    fail<DeviceError>(op, ": device ", device, " is not available: ", error.what());
  }
}

Buffer allocate(ContextState& context, Device device, std::int64_t bytes) {
  if (device == Device{}) return {context, bytes};
  return {context, bytes, Gpu::get(device.index)};
}

void transfer(Place to, Place from, std::int64_t bytes) {
  if (bytes == 0) return;
  const cuda::Place target = {to.address, to.memory};
  const cuda::Place source = {from.address, from.memory};
  if (from.device == Device{})
    return cuda::upload(Gpu::get(to.device.index), target, from.address, bytes);
  if (to.device == Device{})
    return cuda::download(Gpu::get(from.device.index), to.address, source, bytes);
  cuda::copy_between(Gpu::get(to.device.index), target, Gpu::get(from.device.index), source, bytes);
}

void wait_for(Place place) {
  if (place.memory != nullptr) Gpu::get(place.device.index).wait(place.memory);
}

void wait_for_device(Device device) noexcept {
  if (device != Device{}) cuda::clean_up([&] { Gpu::get(device.index).wait_for_all(); });
}

void require_location(Place place) {
  if (place.device != Device{}) Gpu::get(place.device.index).require_own(place.address);
}

}  // namespace ndfuse::devices
