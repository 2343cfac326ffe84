// Memory under budgets. Array data and scratch are `Buffer`s, which are charged to a context and
// its ancestors. Host buffers come from the pool (pool.hpp), and a GPU's from its back end.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "core/context.hpp"
#include "core/pool.hpp"

namespace ndfuse {

/// Adds `bytes` to the accounts of `device` and its group, in `payer` and each of its ancestors.
/// Throws `MemoryLimitError`, with nothing charged, if that would pass a limit.
void charge(ContextState& payer, Device device, std::int64_t bytes);
/// Updates the peaks and the profile. Call it after `charge`, once the memory has been allocated.
void confirm_charge(ContextState& payer, Device device) noexcept;
void refund(ContextState& payer, Device device, std::int64_t bytes) noexcept;

/// An allocation on a GPU, which its back end frees in its destructor.
struct DeviceMemory : Noncopyable {
  virtual ~DeviceMemory() = default;

  std::byte* address = nullptr;
};

/// Where a GPU's buffers come from.
class MemorySource : Noncopyable {
 public:
  explicit MemorySource(Device device) noexcept : device_(device) {}
  virtual ~MemorySource() = default;

  Device device() const noexcept { return device_; }
  /// Null if the device is full.
  virtual std::unique_ptr<DeviceMemory> obtain(std::int64_t bytes) = 0;

 private:
  Device device_;
};

/// Memory charged to a context and its ancestors. All array data and scratch comes from here.
/// The context must outlive the buffer.
class Buffer {
 public:
  static constexpr std::int64_t smallest_aligned = 512;

  Buffer() noexcept = default;
  /// On the host. Throws `MemoryLimitError`, with nothing charged, if a budget or the system
  /// refuses.
  Buffer(ContextState& context, std::int64_t bytes);
  /// On the GPU of `source`. It throws as the constructor above does.
  Buffer(ContextState& context, std::int64_t bytes, MemorySource& source);
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(block_, other.block_);
    std::swap(device_memory_, other.device_memory_);
    std::swap(device_, other.device_);
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Buffer() {
    if (context_ != nullptr) release();
  }

  /// Aligned to a cache line, or to 16 bytes if the buffer is under `smallest_aligned`.
  std::byte* data() const noexcept { return data_; }
  std::int64_t bytes() const noexcept { return bytes_; }
  /// Whether it held only zeros when it was allocated.
  bool came_zeroed() const noexcept { return block_.zeroed; }
  /// Null on the host.
  DeviceMemory* device_memory() const noexcept { return device_memory_.get(); }

 private:
  void release() noexcept;

  ContextState* context_ = nullptr;
  Block block_;
  std::unique_ptr<DeviceMemory> device_memory_;
  Device device_;
  std::byte* data_ = nullptr;
  std::int64_t bytes_ = 0;
};

/// An allocator that charges a standard container to this thread's context. It is for containers
/// whose size the user's input decides.
template <class T>
struct Budgeted {
  using value_type = T;

  Budgeted() = default;
  template <class Other>
  Budgeted(const Budgeted<Other>& other) noexcept : context(other.context) {}

  T* allocate(std::size_t count) {
    const auto bytes = static_cast<std::int64_t>(count * sizeof(T));
    charge(*context, {}, bytes);
    try {
      T* const data = std::allocator<T>().allocate(count);
      confirm_charge(*context, {});
      return data;
    } catch (...) {
      refund(*context, {}, bytes);
      throw;
    }
  }
  void deallocate(T* data, std::size_t count) noexcept {
    std::allocator<T>().deallocate(data, count);
    refund(*context, {}, static_cast<std::int64_t>(count * sizeof(T)));
  }
  friend bool operator==(const Budgeted&, const Budgeted&) = default;

  ContextState* context = &this_context();
};

/// The most freed memory that is kept for reuse on each device.
inline constinit std::atomic<std::int64_t> pool_cap = 0;
/// Whether the application set `pool_cap`. If not, a GPU takes its cap from its own memory.
inline constinit std::atomic<bool> is_pool_cap_chosen = false;

/// Frees pooled host blocks until they fit `pool_cap`, and until they and the live bytes together
/// fit the root context's limit.
void fit_pool() noexcept;

/// The bytes of `limit`, or `no_limit`. Throws if it is negative.
std::int64_t checked_limit(LimitLike limit);
inline MemoryLimit as_limit(std::int64_t bytes) noexcept {
  return bytes == no_limit ? std::nullopt : MemoryLimit(bytes);
}
void limit_each_gpu(ContextState& context, std::int64_t bytes) noexcept;

}  // namespace ndfuse
