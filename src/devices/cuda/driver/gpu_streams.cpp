// Gives each context a stream on each GPU, and orders one stream's work after another's with an
// event. Only the functions named `wait...` block the host.
#include <algorithm>

#include "devices/cuda/driver/gpu.hpp"

namespace ndfuse::devices::cuda {

/// A context's streams, one for each GPU that it has used. Each entry is guarded by that GPU's
/// lock.
struct Gpu::Streams final : Attachment {
  ~Streams() override {
    for (int index = 0; index < most_gpus; ++index) {
      if (by_gpu[index] != nullptr) clean_up([&] { Gpu::get(index).retire(*by_gpu[index]); });
    }
  }

  static Streams& of(ContextState& context) {
    Attachment* attached = context.gpu_state;
    if (attached == nullptr) {
      auto made = std::make_unique<Streams>();
      if (context.gpu_state.compare_exchange_strong(attached, made.get()))
        attached = made.release();
    }
    return static_cast<Streams&>(*attached);
  }

  std::array<Stream*, most_gpus> by_gpu = {};
};

Stream& Gpu::stream_of(ContextState& context) {
  Stream*& stream = Streams::of(context).by_gpu[device().index];
  if (stream != nullptr) return *stream;
  if (idle_streams_.empty()) {
    CUstream made = nullptr;
    NDFUSE_CALL(driver, cuStreamCreate, &made, CU_STREAM_NON_BLOCKING);
    streams_.push_back(std::make_unique<Stream>(made, made));
    return *(stream = streams_.back().get());
  }
  // The stream that has been idle longest is the likeliest to have finished its work.
  stream = idle_streams_.front();
  idle_streams_.erase(idle_streams_.begin());
  return *stream;
}

void Gpu::order(CUstream first, CUstream second) {
  if (first == second) return;
  NDFUSE_CALL(driver, cuEventRecord, event_, first);
  NDFUSE_CALL(driver, cuStreamWaitEvent, second, event_, 0);
}

void Gpu::switch_handle(Stream& stream, CUstream handle) {
  order(stream.handle, handle);
  stream.handle = handle;
}

void Gpu::redirect(ContextState& context, std::optional<CUstream> handle) {
  const Turn turn(*this, context);
  Stream& stream = stream_of(context);
  // Recording the event fails if `handle` is another GPU's stream. The wait in `switch_handle`
  // would accept such a stream, and the context could then never switch back from it.
  if (handle) NDFUSE_CALL(driver, cuEventRecord, event_, *handle);
  switch_handle(stream, handle.value_or(stream.own));
}

void Gpu::retire(Stream& stream) {
  const Turn turn(*this, root_context());
  switch_handle(stream, stream.own);
  idle_streams_.push_back(&stream);
}

void Gpu::wait() {
  CUstream stream = Turn(*this).stream();
  wait_for_stream(stream);
}

void Gpu::wait_for_stream(CUstream stream) {
  const Current current(context_);
  NDFUSE_CALL(driver, cuStreamSynchronize, stream);
  shrink_pool(pool_allowance());
}

void Gpu::wait_for(DeviceMemory* memory) {
  if (memory == nullptr) return;
  std::vector<CUstream> handles;
  {
    const Turn turn(*this, root_context());
    for (const Stream* user : static_cast<Allocation*>(memory)->users)
      handles.push_back(user->handle);
  }
  for (CUstream handle : handles) wait_for_stream(handle);
}

void Gpu::wait_for_all() {
  const Current current(context_);
  NDFUSE_CALL(driver, cuCtxSynchronize);
}

Gpu::Turn::Turn(Gpu& gpu, ContextState& context)
    : gpu_(gpu), current_(gpu.context_), lock_(gpu.mutex_), stream_(gpu.stream_of(context)) {}

void Gpu::Turn::will_read(DeviceMemory* memory) {
  if (memory == nullptr) return;
  std::vector<Stream*>& users = static_cast<Allocation*>(memory)->users;
  if (std::ranges::find(users, &stream_) != users.end()) return;
  gpu_.order(users.front()->handle, stream_.handle);
  users.push_back(&stream_);
}

void Gpu::Turn::will_write(DeviceMemory* memory) {
  if (memory == nullptr) return;
  hand_over(memory, stream_.handle);
  static_cast<Allocation*>(memory)->users.assign(1, &stream_);
}

void Gpu::Turn::hand_over(DeviceMemory* memory, CUstream other) {
  if (memory == nullptr) return;
  for (const Stream* user : static_cast<Allocation*>(memory)->users)
    gpu_.order(user->handle, other);
}

}  // namespace ndfuse::devices::cuda
