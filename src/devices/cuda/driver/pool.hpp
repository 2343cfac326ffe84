// Where a GPU's freed memory is kept for reuse: in the driver's stream-ordered pool, or on a GPU
// that has none, such as a fractional one, in a cache of blocks.
#pragma once

#include <memory>

#include "devices/cuda/driver/driver.hpp"

namespace ndfuse::devices::cuda {

/// The queue of one context's work on one GPU. A `Stream` is never destroyed, but serves one
/// context after another, so an `Allocation` can always point to it.
struct Stream {
  /// The CUDA stream that ndfuse created for it.
  CUstream own = nullptr;
  /// Where work goes now: `own`, or after `Gpu::redirect`, a stream of the application's.
  CUstream handle = nullptr;
};

/// Every call needs the GPU's CUDA context to be current. The first two also need its lock.
class Pool : Noncopyable {
 public:
  virtual ~Pool() = default;

  /// Memory that the later work of `stream` may use, or 0 if the device is full.
  virtual CUdeviceptr allocate(std::int64_t bytes, const Stream& stream) = 0;
  /// Takes memory back once the work that `stream` has so far is done.
  virtual void release(CUdeviceptr address, std::int64_t bytes, const Stream& stream) = 0;

  /// The bytes that it holds, and that are not in use.
  virtual std::int64_t idle_bytes() = 0;
  /// Gives the system all but `keep_bytes` of those, as far as it can.
  virtual void shrink(std::int64_t keep_bytes) = 0;
};

std::unique_ptr<Pool> make_driver_pool(int device);
std::unique_ptr<Pool> make_block_cache();

}  // namespace ndfuse::devices::cuda
