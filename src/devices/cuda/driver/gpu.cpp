// Counts the GPUs and opens each: its CUDA context, its memory pool and its capabilities.
#include "devices/cuda/driver/gpu.hpp"

#include <algorithm>

#include "core/fork.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cuda {
namespace {

constexpr Capabilities gpu_capabilities = {
    .is_asynchronous = true,
    .may_unroll_reductions = false,
    .has_own_kernels = false,
    .has_suitesparse = false,
    .has_half_gemm = true,
    // cuSOLVER's batched Cholesky uses the upper triangle as scratch.
    .cholesky_spoils_upper = true,
    .workspace_spans_matrix = true,
    .fft_axes = 3,
    .ldl_pivots = int64,
    // Before CUDA 13.1, cuSPARSE's products read 16 bytes at a time.
    .sparse_alignment = 16,
    .lapack_name = "cuSOLVER"};

constinit std::mutex opening;
[[maybe_unused]] const bool fork_safe = hold_across_fork(opening);
constinit std::array<std::atomic<Gpu*>, most_gpus> opened = {};

int count_or_throw() {
  // `Current` throws the error that explains the fork.
  if (is_lost_to_fork()) const Current refused(nullptr);
  NDFUSE_CALL(driver, cuInit, 0);
  note_use_of_driver();
  int version = 0;
  NDFUSE_CALL(driver, cuDriverGetVersion, &version);
  // 12080 stands for CUDA 12.8. A driver runs the code of every release of its major version.
  if (version / 1000 < oldest_major) {
    fail<DeviceError>("NVIDIA's driver is for CUDA ", version / 1000, '.', version % 1000 / 10,
                      ", and ", oldest_major, " or later is needed");
  }
  int count = 0;
  NDFUSE_CALL(driver, cuDeviceGetCount, &count);
  return std::min(count, most_gpus);
}

}  // namespace

int Gpu::count() {
  try {
    return count_or_throw();
  } catch (const DeviceError&) {
    return 0;
  }
}

Gpu* Gpu::if_open(int index) noexcept {
  return index >= 0 && index < most_gpus ? opened[index].load() : nullptr;
}

Gpu& Gpu::get(int index) {
  if (Gpu* const gpu = if_open(index)) return *gpu;
  const LogLater log_later;
  const std::scoped_lock lock(opening);
  const int available = count_or_throw();
  if (index < 0 || index >= available) fail<DeviceError>("the number of GPUs is ", available);
  if (opened[index] == nullptr) opened[index] = new Gpu(index);
  return *opened[index];
}

Gpu::Gpu(int index)
    : Backend(text("cuda:", index), gpu_capabilities), MemorySource({DeviceKind::cuda, index}) {
  CUdevice handle = 0;
  NDFUSE_CALL(driver, cuDeviceGet, &handle, index);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    NDFUSE_CALL(driver, cuDeviceGetAttribute, &value, which, handle);
    return value;
  };
  architecture_ = text("sm_", attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                       attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  std::array<char, 256> model = {};
  NDFUSE_CALL(driver, cuDeviceGetName, model.data(), model.size() - 1, handle);
  model_ = model.data();

  NDFUSE_CALL(driver, cuDevicePrimaryCtxRetain, &context_, handle);
  const Current current(context_);
  std::size_t bytes = 0;
  NDFUSE_CALL(driver, cuDeviceTotalMem, &bytes, handle);
  total_bytes_ = static_cast<std::int64_t>(bytes);
  pool_ = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0 ? make_driver_pool(index)
                                                                     : make_block_cache();
  NDFUSE_CALL(driver, cuEventCreate, &event_, CU_EVENT_DISABLE_TIMING);
}

void Gpu::require_own(const void* address) {
  const Current current(context_);
  int ordinal = -1;
  const Status status =
      NDFUSE_TRY(driver, cuPointerGetAttribute, &ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                 reinterpret_cast<CUdeviceptr>(address));
  if (status.code != CUDA_ERROR_INVALID_VALUE) status.check();
  if (ordinal != device().index)
    fail<DeviceError>("wrap: the pointer is not to memory of ", device());
}

}  // namespace ndfuse::devices::cuda
