#include "core/memory.hpp"

#include <sanitizer/asan_interface.h>
#include <unistd.h>

#include <algorithm>

#include "core/layout.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

constexpr std::int64_t cache_line = 64;
constexpr std::int64_t smallest_aligned = 512;
constexpr std::int64_t smallest_staggered = std::int64_t{128} << 10U;
constexpr std::int64_t stagger_range = 4096;
constexpr std::int64_t largest_request = std::int64_t{1} << 62U;

void refund(ContextState* context, const ContextState* end, std::int64_t bytes) noexcept {
  for (; context != end; context = context->parent.get()) context->host.used -= bytes;
}

void charge(ContextState& payer, std::int64_t bytes) {
  for (ContextState* context = &payer; context != nullptr; context = context->parent.get()) {
    Account& account = context->host;
    std::int64_t used = account.used;
    do {
      const std::int64_t limit = account.limit;
      if (bytes > limit - used) {
        refund(&payer, context, bytes);
        throw MemoryLimitError(
            text("cannot allocate ", bytes, " bytes on cpu: ", used, " are in use and ",
                 context->parent ? "the context" : "the environment", " allows ", limit,
                 "; free arrays or raise max_primary_memory"),
            bytes, used, limit);
      }
    } while (!account.used.compare_exchange_weak(used, used + bytes));
  }
}

void raise_peaks(ContextState* context) noexcept {
  for (; context != nullptr; context = context->parent.get()) {
    const std::int64_t used = context->host.used;
    std::int64_t peak = context->host.peak;
    while (used > peak && !context->host.peak.compare_exchange_weak(peak, used)) {
    }
  }
}

/// What the pool may keep: a share of the machine, and no more than the root's limit leaves.
std::int64_t pool_allowance() noexcept {
  static const std::int64_t cap =
      std::min<std::int64_t>(sysconf(_SC_PHYS_PAGES) / 8 * sysconf(_SC_PAGESIZE), 2LL << 30U);
  const Account& root = root_context().host;
  return std::min(cap, root.limit - root.used);
}

/// Arrays that start at one offset in their pages would fight over the same cache sets.
std::int64_t next_stagger() noexcept {
  static constinit std::atomic<std::uint32_t> turn = 0;
  return (turn.fetch_add(1, std::memory_order_relaxed) * 11 * cache_line) % stagger_range;
}

Block find_block(std::int64_t bytes) {
  Block block = pool::reuse(bytes);
  fit_pool_to_limit();
  if (block.base == nullptr) block = pool::obtain(bytes);
  if (block.base == nullptr) {
    pool::shrink(0);
    block = pool::obtain(bytes);
  }
  return block;
}

}  // namespace

void fit_pool_to_limit() noexcept {
  if (root_context().host.limit != no_limit) pool::shrink(pool_allowance());
}

Buffer::Buffer(ContextState& context, std::int64_t bytes) {
  if (bytes == 0) return;
  charge(context, bytes);
  const bool staggered = bytes >= smallest_staggered;
  std::int64_t padding = bytes >= smallest_aligned ? cache_line : 0;
  if (staggered) padding = stagger_range;
  if (bytes <= largest_request) block_ = find_block(bytes + padding);
  if (block_.base == nullptr) {
    refund(&context, nullptr, bytes);
    const std::int64_t used = root_context().host.used;
    throw MemoryLimitError(text("cannot allocate ", bytes, " bytes on cpu: the system refused, ",
                                "with ", used, " in use"),
                           bytes, used, -1);
  }
  raise_peaks(&context);
  context_ = &context;
  bytes_ = bytes;
  data_ = block_.base + (staggered ? next_stagger() : 0);
  if (padding != 0) data_ += -reinterpret_cast<std::uintptr_t>(data_) % cache_line;
  ASAN_POISON_MEMORY_REGION(block_.base, block_.capacity);
  ASAN_UNPOISON_MEMORY_REGION(data_, bytes);
}

void Buffer::release() noexcept {
  ASAN_UNPOISON_MEMORY_REGION(block_.base, block_.capacity);
  refund(context_, nullptr, bytes_);
  pool::recycle(block_, pool_allowance());
}

}  // namespace ndfuse
