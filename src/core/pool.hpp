// The host's allocator, beneath `Buffer`: it gets blocks from the system, and keeps large freed
// ones for reuse.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ndfuse {

/// Host memory as the system gave it.
struct Block {
  std::byte* base = nullptr;
  std::int64_t capacity = 0;
  /// Whether it is known to hold only zeros.
  bool zeroed = false;
  /// Of a kept block, the shard of the thread that freed it.
  int shard = 0;
};

/// Keeps freed blocks for reuse, since faulting in fresh pages costs more than most passes do.
/// It knows nothing of budgets.
namespace pool {

/// Smaller blocks come from malloc, and go back by `free_block`.
inline constexpr std::int64_t smallest_mapped = std::int64_t{128} << 10U;

/// A kept block that holds `bytes` with little to spare, or a null block.
Block reuse(std::int64_t bytes);
/// A new block from the system, or a null block if it refuses.
Block obtain(std::int64_t bytes);
/// Takes back a freed block that was mapped. The pool then keeps no more than `keep_bytes` in all.
void recycle(Block block, std::int64_t keep_bytes) noexcept;
/// Returns the oldest blocks to the system until no more than `keep_bytes` are left.
void shrink(std::int64_t keep_bytes) noexcept;
std::int64_t kept_bytes() noexcept;

}  // namespace pool
}  // namespace ndfuse
