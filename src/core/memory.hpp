#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/context.hpp"
#include "core/pool.hpp"

namespace ndfuse {

/// Memory charged to a context and its ancestors. All array data and scratch comes from here.
/// The context must outlive the buffer.
class Buffer {
 public:
  Buffer() noexcept = default;
  /// Throws `MemoryLimitError`, with nothing charged, if a budget or the system refuses.
  Buffer(ContextState& context, std::int64_t bytes);
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(block_, other.block_);
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Buffer() {
    if (context_ != nullptr) release();
  }

  /// Aligned to a cache line, or to 16 bytes if the buffer is tiny.
  std::byte* data() const noexcept { return data_; }
  std::int64_t bytes() const noexcept { return bytes_; }
  /// Whether it held only zeros when it was allocated.
  bool came_zeroed() const noexcept { return block_.zeroed; }

 private:
  void release() noexcept;

  ContextState* context_ = nullptr;
  Block block_;
  std::byte* data_ = nullptr;
  std::int64_t bytes_ = 0;
};

/// Drops pooled blocks until they fit, beside the live bytes, in the root's limit.
void fit_pool_to_limit() noexcept;

}  // namespace ndfuse
