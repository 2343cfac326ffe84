// The two kinds of `Pool`.
#include "devices/cuda/driver/pool.hpp"

#include <bit>
#include <map>
#include <mutex>

#include "core/layout.hpp"

namespace ndfuse::devices::cuda {
namespace {

CUdeviceptr unless_full(const Status& status, CUdeviceptr address) {
  if (status.code == CUDA_ERROR_OUT_OF_MEMORY) return 0;
  status.check();
  return address;
}

/// ndfuse makes a pool of its own. The default one is shared with other libraries, and gives all
/// its free memory back to the system at each wait.
class DriverPool final : public Pool {
 public:
  explicit DriverPool(int device) {
    CUmemPoolProps properties = {};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = device;
    NDFUSE_CALL(driver, cuMemPoolCreate, &pool_, &properties);
    cuuint64_t keep_all = ~cuuint64_t{0};
    NDFUSE_CALL(driver, cuMemPoolSetAttribute, pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all);
  }

  CUdeviceptr allocate(std::int64_t bytes, const Stream& stream) override {
    CUdeviceptr address = 0;
    const Status status =
        NDFUSE_TRY(driver, cuMemAllocFromPoolAsync, &address, bytes, pool_, stream.handle);
    return unless_full(status, address);
  }

  void release(CUdeviceptr address, std::int64_t /*bytes*/, const Stream& stream) override {
    NDFUSE_CALL(driver, cuMemFreeAsync, address, stream.handle);
  }

  std::int64_t idle_bytes() override {
    const std::int64_t reserved = attribute(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
    return std::max<std::int64_t>(reserved - attribute(CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 0);
  }

  /// The driver gives back only the memory whose queued freeing the host has waited for.
  void shrink(std::int64_t keep_bytes) override {
    if (idle_bytes() <= keep_bytes) return;
    NDFUSE_CALL(driver, cuMemPoolTrimTo, pool_,
                attribute(CU_MEMPOOL_ATTR_USED_MEM_CURRENT) + keep_bytes);
  }

 private:
  std::int64_t attribute(CUmemPool_attribute which) {
    cuuint64_t bytes = 0;
    NDFUSE_CALL(driver, cuMemPoolGetAttribute, pool_, which, &bytes);
    return static_cast<std::int64_t>(bytes);
  }

  CUmemoryPool pool_ = nullptr;
};

/// A block is reused only by the stream that freed it, whose work is in order by itself.
class BlockCache final : public Pool {
 public:
  CUdeviceptr allocate(std::int64_t bytes, const Stream& stream) override {
    const std::scoped_lock lock(mutex_);
    if (const auto block = blocks_.extract({size_for(bytes), &stream})) {
      idle_bytes_ -= size_for(bytes);
      return block.mapped();
    }
    CUdeviceptr address = 0;
    const Status status = NDFUSE_TRY(driver, cuMemAlloc, &address, size_for(bytes));
    return unless_full(status, address);
  }

  void release(CUdeviceptr address, std::int64_t bytes, const Stream& stream) override {
    const std::scoped_lock lock(mutex_);
    blocks_.emplace(Key(size_for(bytes), &stream), address);
    idle_bytes_ += size_for(bytes);
  }

  std::int64_t idle_bytes() override { return idle_bytes_; }

  void shrink(std::int64_t keep_bytes) override {
    if (idle_bytes_ <= keep_bytes) return;
    // No block may come in between the wait and the freeing, as its work could be unfinished.
    const std::scoped_lock lock(mutex_);
    NDFUSE_CALL(driver, cuCtxSynchronize);
    while (idle_bytes_ > keep_bytes) {
      const auto largest = blocks_.extract(std::prev(blocks_.end()));
      idle_bytes_ -= largest.key().first;
      NDFUSE_CALL(driver, cuMemFree, largest.mapped());
    }
  }

 private:
  using Key = std::pair<std::int64_t, const Stream*>;

  /// Sizes are rounded up by at most 1/16, so that arrays of nearly one size share their blocks.
  static std::int64_t size_for(std::int64_t bytes) {
    const auto power = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(bytes));
    return round_up(bytes, std::max<std::int64_t>(power / 16, 512));
  }

  std::mutex mutex_;
  std::multimap<Key, CUdeviceptr> blocks_;
  std::atomic<std::int64_t> idle_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Pool> make_driver_pool(int device) { return std::make_unique<DriverPool>(device); }

std::unique_ptr<Pool> make_block_cache() { return std::make_unique<BlockCache>(); }

}  // namespace ndfuse::devices::cuda
