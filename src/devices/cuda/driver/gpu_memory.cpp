// A GPU's memory, from CUDA's stream-ordered pool. Allocating and freeing are queued on a stream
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
  const auto attempt = [&] {
    const Turn turn(*this);
    allocation->users = {&stream_of(this_context())};
    CUdeviceptr address = 0;
    const Status status =
        NDFUSE_TRY(driver, cuMemAllocFromPoolAsync, &address, bytes, pool_, turn.stream());
    if (status.code == CUDA_ERROR_OUT_OF_MEMORY) return false;
    status.check();
    allocation->address = reinterpret_cast<std::byte*>(address);  // NOLINT(*-int-to-ptr): it is one
    return true;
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
  CUstream last = allocation.users.back()->handle;
  turn.hand_over(&allocation, last);
  NDFUSE_CALL(driver, cuMemFreeAsync, device_pointer(allocation.address), last);
}

std::int64_t Gpu::pool_attribute(CUmemPool_attribute attribute) {
  cuuint64_t bytes = 0;
  NDFUSE_CALL(driver, cuMemPoolGetAttribute, pool_, attribute, &bytes);
  return static_cast<std::int64_t>(bytes);
}

std::int64_t Gpu::pool_bytes() {
  const Current current(context_);
  const std::int64_t reserved = pool_attribute(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
  return std::max<std::int64_t>(reserved - pool_attribute(CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 0);
}

/// The open GPUs have equal shares of the room that is left under the limit on all GPUs together.
std::int64_t Gpu::pool_allowance() const noexcept {
  const ContextState& root = root_context();
  const Account& own = root.gpus[device().index];
  int sharers = 0;
  for (int index = 0; index < most_gpus; ++index) sharers += if_open(index) != nullptr ? 1 : 0;
  const std::int64_t share = root.all_gpus.room() / sharers;
  return std::max<std::int64_t>(std::min({pool_cap.load(), own.room(), share}), 0);
}

/// The driver gives back only the memory whose queued freeing the host has waited for.
void Gpu::shrink_pool(std::int64_t keep_bytes) {
  if (pool_bytes() <= keep_bytes) return;
  const Current current(context_);
  NDFUSE_CALL(driver, cuMemPoolTrimTo, pool_,
              pool_attribute(CU_MEMPOOL_ATTR_USED_MEM_CURRENT) + keep_bytes);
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
