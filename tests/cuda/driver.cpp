// Devices, contexts, streams and events.
#include "driver.hpp"

#include <array>
#include <cstdio>

stand_in::Controls stand_in_controls;

struct CUevent_st {  // NOLINT(readability-identifier-naming): cuda.h names it
  CUstream stream = nullptr;
  std::uint64_t after = 0;
};

namespace stand_in {
namespace {

constinit std::array<CUctx_st, device_count> contexts = {{{0}, {1}}};
constinit thread_local std::array<CUcontext, 16> current = {};
constinit thread_local std::size_t depth = 0;

/// The first are the devices' default streams.
std::deque<CUstream_st>& streams() {
  static auto* const all = new std::deque<CUstream_st>{{0, {}}, {1, {}}};
  return *all;
}

CUstream resolved(CUstream stream) {
  const bool is_default =
      stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  return is_default ? &streams()[current_device()] : stream;
}

CUresult run_until(CUstream stream, std::uint64_t count) {
  while (stream != nullptr && stream->queued - stream->queue.size() < count) {
    const std::function<void()> work = std::move(stream->queue.front());
    stream->queue.pop_front();
    --stand_in_controls.queued;
    work();
  }
  return static_cast<CUresult>(stand_in_controls.fault);
}

template <class T>
CUresult give(T* out, T value) {
  *out = value;
  return CUDA_SUCCESS;
}

}  // namespace

std::mutex& driver_lock() {
  static constinit std::mutex mutex;
  return mutex;
}

int current_device() { return depth > 0 ? current.at(depth - 1)->device : -1; }

CUresult enter(const char* name, Needs needs, const std::function<CUresult()>& body) {
  const std::scoped_lock lock(driver_lock());
  Controls& controls = stand_in_controls;
  const bool fails = controls.calls_until_failure == 1;
  if (controls.calls_until_failure > 0) --controls.calls_until_failure;
  if (fails) {
    controls.failed = name;
    return static_cast<CUresult>(controls.failure);
  }
  if (needs == Needs::context && depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (needs == Needs::context && controls.fault != 0) return static_cast<CUresult>(controls.fault);
  return body();
}

CUresult enqueue(CUstream stream, std::function<void()> work) {
  stream = resolved(stream);
  if (stream->device != current_device()) return CUDA_ERROR_INVALID_HANDLE;
  stream->queue.push_back(std::move(work));
  ++stream->queued;
  ++stand_in_controls.queued;
  return CUDA_SUCCESS;
}

void fault(CUresult status, const char* cause) {
  (void)std::fprintf(stderr, "stand-in GPU: %s\n", cause);
  stand_in_controls.fault = status;
}

}  // namespace stand_in

using namespace stand_in;

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's
CUresult cuGetErrorName(CUresult status, const char** name) {
  if (status == CUDA_ERROR_ILLEGAL_ADDRESS) return give(name, "CUDA_ERROR_ILLEGAL_ADDRESS");
  return status == CUDA_ERROR_UNKNOWN ? give(name, "CUDA_ERROR_UNKNOWN") : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuInit(unsigned /*flags*/) {
  return enter(__func__, Needs::nothing, [] { return CUDA_SUCCESS; });
}

CUresult cuDriverGetVersion(int* version) {
  return enter(__func__, Needs::nothing,
               [&] { return give(version, stand_in_controls.driver_version); });
}

CUresult cuDeviceGetCount(int* count) {
  return enter(__func__, Needs::nothing, [&] { return give(count, device_count); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return enter(__func__, Needs::nothing, [&] {
    return ordinal < device_count ? give(device, ordinal) : CUDA_ERROR_INVALID_DEVICE;
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  return enter(__func__, Needs::nothing, [&] {
    // The second GPU is like a fractional one.
    if (which == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)
      return give(value, device == 0 ? 1 : 0);
    return give(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0);
  });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  return enter(__func__, Needs::nothing, [&] {
    (void)std::snprintf(name, length, "stand-in");
    return CUDA_SUCCESS;
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return enter(__func__, Needs::nothing, [&] { return give(context, &contexts.at(device)); });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return enter(__func__, Needs::nothing, [&] { return give(&current.at(depth++), context); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return depth > 0 ? give(context, current.at(--depth)) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return give(context, depth > 0 ? current.at(depth - 1) : nullptr);
}

CUresult cuCtxSynchronize() {
  return enter(__func__, Needs::context, [] {
    for (CUstream_st& stream : streams()) {
      if (stream.device == current_device()) run_until(&stream, stream.queued);
    }
    return static_cast<CUresult>(stand_in_controls.fault);
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return enter(__func__, Needs::context, [&] {
    streams().push_back({current_device(), {}});
    return give(stream, &streams().back());
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return enter(__func__, Needs::context,
               [&] { return run_until(resolved(stream), resolved(stream)->queued); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return enter(__func__, Needs::context, [&] {
    return enqueue(stream, [recorded = *event] { run_until(recorded.stream, recorded.after); });
  });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return enter(__func__, Needs::context, [&] { return give(event, new CUevent_st); });
}

CUresult cuEventDestroy(CUevent event) {
  // A call that reports an earlier fault still ends the event.
  delete event;
  return enter(__func__, Needs::context, [] { return CUDA_SUCCESS; });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return enter(__func__, Needs::context, [&] {
    if (resolved(stream)->device != current_device()) return CUDA_ERROR_INVALID_HANDLE;
    return give(event, {resolved(stream), resolved(stream)->queued});
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return enter(__func__, Needs::context, [&] { return run_until(event->stream, event->after); });
}
// NOLINTEND(readability-identifier-naming)
