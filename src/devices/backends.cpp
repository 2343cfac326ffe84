// Makes the back ends, and chooses among the CPU's.
#include "devices/backends.hpp"

#include "core/fork.hpp"
#include "core/variables.hpp"
#include "devices/cuda/driver/gpu.hpp"
#include "devices/reference/backend.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices {

const std::vector<Backend*>& cpu_backends() {
  static constinit Lazy<std::vector<Backend*>> backends;
  return *backends.get([] {
    auto* const all = new std::vector<Backend*>;
    for (const cpu::Target target : cpu::supported_targets())
      all->push_back(new cpu::CpuBackend(target));
    all->push_back(new reference::ReferenceBackend);
    return all;
  });
}

Backend& select_cpu_backend() {
  const auto name = variable("NDFUSE_SIMD");
  std::string choices;
  for (Backend* const candidate : cpu_backends()) {
    if (!name || candidate->name == lower_case(*name)) return *(selected_cpu_backend = candidate);
    choices += text(choices.empty() ? "" : ", ", candidate->name);
  }
  fail<ArgumentError>("the variable NDFUSE_SIMD is wrong: this processor runs ", choices, ", not ",
                      quote(lower_case(name.value_or(""))));
}

Backend& gpu_backend(int index) {
  announce_long_work();
  return cuda::Gpu::get(index);
}

void require_device(std::string_view op, Device device) {
  if (device == Device{}) return;
  try {
    if (device.kind != DeviceKind::cuda) fail<DeviceError>("there is one CPU");
    gpu_backend(device.index);
  } catch (const DeviceError& error) {
    fail<DeviceError>(op, ": device ", device, " is not available: ", error.what());
  }
}

void copy(const Region& to, const Region& from) {
  if (from.bytes > 0) backend_of(to.device == Device{} ? from.device : to.device).copy(to, from);
}

void wait_for_device(Device device) noexcept {
  cuda::clean_up([&] { backend_of(device).wait_for_all(); });
}

}  // namespace ndfuse::devices
