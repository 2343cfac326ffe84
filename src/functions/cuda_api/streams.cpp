// The public functions that describe GPUs, and that share streams and memory with other libraries.
#include "functions/cuda_api/streams.hpp"

#include "devices/cuda/codegen/nvrtc.hpp"
#include "devices/cuda/driver/module.hpp"
#include "ndfuse/cuda.hpp"
#include "ndfuse/error.hpp"
#include "primitives/memory.hpp"

namespace ndfuse::cuda {
namespace {

using devices::cuda::Gpu;

CUstream stream_from(StreamHandle handle) {
  return reinterpret_cast<CUstream>(handle);  // NOLINT(*-int-to-ptr): it is one
}

}  // namespace

Gpu& gpu_for(std::string_view op, std::optional<Device> device) {
  const Device chosen =
      device.value_or(Device{DeviceKind::cuda, this_context().default_device().index});
  if (chosen.kind != DeviceKind::cuda) fail<DeviceError>(op, ": ", chosen, " is not a GPU");
  devices::require_device(op, chosen);
  return Gpu::get(chosen.index);
}

int device_count() { return Gpu::count(); }

std::optional<std::string> why_unusable(std::optional<Device> device) {
  const Device chosen =
      device.value_or(Device{DeviceKind::cuda, this_context().default_device().index});
  if (chosen.kind != DeviceKind::cuda) return text(chosen, " is not a GPU");
  try {
    announce_long_work();
    Gpu& gpu = Gpu::get(chosen.index);
    devices::cuda::LoadedModule(gpu)
        .load(devices::cuda::compile("", gpu.architecture(), {}).cubin)
        .check();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

void add_search_path(const std::string& folder) { devices::cuda::add_search_path(folder); }

std::string device_name(std::optional<Device> device) {
  return gpu_for("device_name", device).model();
}

std::string architecture(std::optional<Device> device) {
  return gpu_for("architecture", device).architecture();
}

void synchronize(std::optional<Device> device) { gpu_for("synchronize", device).wait_for_all(); }

StreamHandle stream(std::optional<Device> device) {
  return reinterpret_cast<StreamHandle>(Gpu::Turn(gpu_for("stream", device)).stream());
}

void set_stream(std::optional<StreamHandle> stream, std::optional<Device> device) {
  if (stream && stream_from(*stream) == CU_STREAM_PER_THREAD) {
    fail<ArgumentError>(
        "set_stream: the per-thread stream cannot serve a context, which any thread may use");
  }
  gpu_for("set_stream", device)
      .redirect(this_context(), stream ? std::optional(stream_from(*stream)) : std::nullopt);
}

std::shared_ptr<void> borrow_on(const Array& x, Access access, std::optional<StreamHandle> stream) {
  const ApiCall call("borrow_on", x);
  Gpu& gpu = gpu_for("borrow_on", x.device());
  std::shared_ptr<void> memory = invoke(Lend{access}, x);
  if (stream) Gpu::Turn(gpu).hand_over(storage_of(x).buffer.device_memory(), stream_from(*stream));
  return memory;
}

}  // namespace ndfuse::cuda
