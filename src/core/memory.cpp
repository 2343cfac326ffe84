// Each allocation is charged to the accounts first, then found in the pool or the system, and only
// then counted toward the peaks.
#include "core/memory.hpp"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <optional>

#include "core/layout.hpp"
#include "core/profiler.hpp"
#include "core/refusal.hpp"
#include "core/text.hpp"
#include "core/tuning.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

/// A buffer of at least this size starts up to `stagger_range` bytes into its block.
constexpr std::int64_t smallest_staggered = std::int64_t{128} << 10U;
constexpr std::int64_t stagger_range = 4096;
constexpr std::int64_t largest_request = std::int64_t{1} << 62U;

/// The account of `device` itself. A GPU's bytes also count in the context's `all_gpus`.
Account& own_account(ContextState& context, Device device) noexcept {
  return device.kind == DeviceKind::cpu ? context.host : context.gpus[device.index];
}

/// Undoes a charge in `context` and its ancestors, up to but not including `end`.
void take_back(ContextState* context, const ContextState* end, Device device,
               std::int64_t bytes) noexcept {
  for (; context != end; context = context->parent.get()) {
    own_account(*context, device).used -= bytes;
    if (device.kind == DeviceKind::cuda) context->all_gpus.used -= bytes;
  }
}

struct Refusal {
  std::int64_t used;
  std::int64_t limit;
};

/// Adds `bytes` to the account, unless that would pass its limit.
std::optional<Refusal> add(Account& account, std::int64_t bytes) noexcept {
  std::int64_t used = account.used;
  do {
    const std::int64_t limit = account.limit;
    if (bytes > limit - used) return Refusal{used, limit};
  } while (!account.used.compare_exchange_weak(used, used + bytes));
  return std::nullopt;
}

[[noreturn]] void fail_in_system(ContextState& payer, Device device, std::int64_t bytes) {
  take_back(&payer, nullptr, device, bytes);
  const std::int64_t used = own_account(root_context(), device).used;
  raise(MemoryLimitError(text("cannot allocate ", bytes, " bytes on ", device,
                              ": the system refused, with ", used, " in use"),
                         bytes, used, std::nullopt));
}

/// What the pool may keep: its cap, and no more than the root's limit leaves.
std::int64_t pool_allowance() noexcept {
  const Account& root = root_context().host;
  return std::min(pool_cap.load(), root.limit - root.used);
}

/// The offset of the next large buffer in its block. Arrays that all started at the same offset in
/// their pages would compete for the same cache sets. Steps of 11 cache lines reach all 64 offsets.
std::int64_t next_stagger() noexcept {
  static constinit std::atomic<std::uint32_t> turn = 0;
  return (turn.fetch_add(1, std::memory_order_relaxed) * 11 * cache_line) % stagger_range;
}

Block find_block(std::int64_t bytes) {
  Block block = pool::reuse(bytes);
  if (root_context().host.limit != no_limit) fit_pool();
  if (block.base == nullptr) block = pool::obtain(bytes);
  if (block.base == nullptr) {
    pool::shrink(0);
    block = pool::obtain(bytes);
  }
  return block;
}

}  // namespace

void charge(ContextState& payer, Device device, std::int64_t bytes) {
  const bool on_gpu = device.kind == DeviceKind::cuda;
  for (ContextState* context = &payer; context != nullptr; context = context->parent.get()) {
    Account& own = own_account(*context, device);
    std::optional<Refusal> refusal = add(own, bytes);
    const char* setting = on_gpu ? "max_device_memory" : "max_primary_memory";
    if (!refusal && on_gpu) {
      refusal = add(context->all_gpus, bytes);
      if (refusal) own.used -= bytes;
      setting = "max_special_memory";
    }
    if (!refusal) continue;
    take_back(&payer, context, device, bytes);
    const std::string message =
        text("cannot allocate ", bytes, " bytes on ", device, ": ", refusal->used,
             " are in use and ", context->parent ? "the context" : "the environment", " allows ",
             refusal->limit, "; free arrays or raise ", setting);
    raise(BudgetError({message, bytes, refusal->used, refusal->limit}, *context));
  }
}

void confirm_charge(ContextState& payer, Device device) noexcept {
  for (ContextState* context = &payer; context != nullptr; context = context->parent.get()) {
    Account& account = own_account(*context, device);
    const std::int64_t used = account.used;
    std::int64_t peak = account.peak;
    while (used > peak && !account.peak.compare_exchange_weak(peak, used)) {
    }
  }
  if (anyone_watches()) profiler::sample_memory(payer, device);
}

void refund(ContextState& payer, Device device, std::int64_t bytes) noexcept {
  take_back(&payer, nullptr, device, bytes);
  if (anyone_watches()) profiler::sample_memory(payer, device);
}

void fit_pool() noexcept { pool::shrink(pool_allowance()); }

Buffer::Buffer(ContextState& context, std::int64_t bytes) {
  if (bytes == 0) return;
  charge(context, {}, bytes);
  const bool staggered = bytes >= smallest_staggered;
  std::int64_t padding = bytes >= Buffer::smallest_aligned ? cache_line : 0;
  if (staggered) padding = stagger_range;
  if (bytes <= largest_request) block_ = find_block(bytes + padding);
  if (block_.base == nullptr) fail_in_system(context, {}, bytes);
  confirm_charge(context, {});
  context_ = &context;
  bytes_ = bytes;
  data_ = block_.base + (staggered ? next_stagger() : 0);
  if (padding != 0) data_ += -reinterpret_cast<std::uintptr_t>(data_) % cache_line;
  ASAN_POISON_MEMORY_REGION(block_.base, block_.capacity);
  ASAN_UNPOISON_MEMORY_REGION(data_, bytes);
}

Buffer::Buffer(ContextState& context, std::int64_t bytes, MemorySource& source)
    : device_(source.device()) {
  if (bytes == 0) return;
  charge(context, device_, bytes);
  try {
    device_memory_ = source.obtain(bytes);
  } catch (...) {
    take_back(&context, nullptr, device_, bytes);
    throw;
  }
  if (!device_memory_) fail_in_system(context, device_, bytes);
  confirm_charge(context, device_);
  context_ = &context;
  bytes_ = bytes;
  data_ = device_memory_->address;
}

void Buffer::release() noexcept {
  refund(*context_, device_, bytes_);
  if (device_memory_) return;
  ASAN_UNPOISON_MEMORY_REGION(block_.base, block_.capacity);
  pool::recycle(block_, pool_allowance());
}

}  // namespace ndfuse
