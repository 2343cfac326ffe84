// A GPU's memory, from its pool. Allocating and freeing are queued on a stream
// like kernels, so the host normally waits for neither.
#include <algorithm>

#include "devices/cuda/driver/gpu.hpp"
#include "devices/cuda/jobs/jobs.hpp"

namespace ndfuse::devices::cuda {

Allocation::~Allocation() {
  if (address != nullptr) clean_up([&] { gpu.release(*this); });
}

std::unique_ptr<DeviceMemory> Gpu::obtain(std::int64_t bytes) {
  auto allocation = std::make_unique<Allocation>(*this);
  allocation->bytes = bytes;
  const auto attempt = [&] {
    const Turn turn(*this);
    allocation->users = {&stream_of(this_context())};
    const CUdeviceptr address = pool_->allocate(bytes, *allocation->users[0]);
    allocation->address = reinterpret_cast<std::byte*>(address);  // NOLINT(*-int-to-ptr): it is one
    return address != 0;
  };
  // If the device is full, let the queued frees finish, empty the pool and try once more.
  if (!attempt()) {
    wait_for_all();
    shrink_pool(0);
    if (!attempt()) return nullptr;
  }
  ContextState& root = root_context();
  if (root.all_gpus.limit != no_limit || root.account(device()).limit != no_limit) fit_pool();
  return allocation;
}

void Gpu::release(Allocation& allocation) {
  Turn turn(*this, root_context());
  const Stream& last = *allocation.users.back();
  turn.hand_over(&allocation, last.handle);
  pool_->release(device_pointer(allocation.address), allocation.bytes, last);
}

std::int64_t Gpu::pool_bytes() {
  const Current current(context_);
  return pool_->idle_bytes();
}

/// The open GPUs have equal shares of the room that is left under the limit on all GPUs together.
std::int64_t Gpu::pool_allowance() const noexcept {
  const ContextState& root = root_context();
  const Account& own = root.gpus[device().index];
  int sharers = 0;
  for (int index = 0; index < most_gpus; ++index) sharers += if_open(index) != nullptr ? 1 : 0;
  const std::int64_t share = root.all_gpus.room() / sharers;
  const std::int64_t cap = is_pool_cap_chosen ? pool_cap.load() : total_bytes_ / 2;
  return std::max<std::int64_t>(std::min({cap, own.room(), share}), 0);
}

void Gpu::shrink_pool(std::int64_t keep_bytes) {
  const Current current(context_);
  pool_->shrink(keep_bytes);
}

void Gpu::fit_pool() {
  // The driver grows a pool in large steps, and less than one cannot be given back.
  constexpr std::int64_t growth_step = std::int64_t{32} << 20U;
  if (pool_bytes() - growth_step <= pool_allowance()) return;
  wait_for_all();
  shrink_pool(pool_allowance());
}

void Gpu::trim() {
  wait_for_all();
  shrink_pool(0);
  trim_staging();
  trim_plans();
}

}  // namespace ndfuse::devices::cuda
