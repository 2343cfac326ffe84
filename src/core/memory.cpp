// Each allocation is charged to the accounts first, then found in the pool or the system, and only
// then counted toward the peaks.
#include "core/memory.hpp"

#include <sanitizer/asan_interface.h>

#include <algorithm>

#include "core/block_lists.hpp"
#include "core/layout.hpp"
#include "core/profiler.hpp"
#include "core/refusal.hpp"
#include "core/taking_gradient.hpp"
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
    own_account(*context, device).subtract(bytes);
    if (device.kind == DeviceKind::cuda) context->all_gpus.subtract(bytes);
  }
}

/// Undoes the charge beneath `context`, whose `account` has refused it, and throws.
[[noreturn, gnu::noinline]] void fail_in_budget(ContextState& payer, ContextState& context,
                                                const Account& account, Device device,
                                                std::int64_t bytes) {
  const std::int64_t used = account.used();
  const std::int64_t limit = account.limit;
  take_back(&payer, &context, device, bytes);
  const char* setting = &account == &context.host ? "max_primary_memory" : "max_device_memory";
  if (&account == &context.all_gpus) setting = "max_special_memory";
  const std::string message =
      text("cannot allocate ", bytes, " bytes on ", device, ": ", used, " are in use and ",
           context.parent ? "the context" : "the environment", " allows ", limit,
           TakingGradient::is_on() ? "; a gradient keeps less with checkpoint, or raise "
                                   : "; free arrays or raise ",
           setting);
  raise(BudgetError({message, bytes, used, limit}, context));
}

[[noreturn, gnu::noinline]] void fail_in_system(ContextState& payer, Device device,
                                                std::int64_t bytes) {
  take_back(&payer, nullptr, device, bytes);
  const std::int64_t used = own_account(root_context(), device).used();
  raise(MemoryLimitError(text("cannot allocate ", bytes, " bytes on ", device,
                              ": the system refused, with ", used, " in use"),
                         bytes, used, std::nullopt));
}

/// What the pool may keep: its cap, and no more than the root's limit leaves.
std::int64_t pool_allowance() noexcept {
  return std::min(pool_cap.load(), root_context().host.room());
}

/// The offset of the next large buffer in its block. Arrays that all started at the same offset in
/// their pages would compete for the same cache sets. Steps of 11 cache lines reach all 64 offsets.
std::int64_t next_stagger() noexcept {
  static constinit thread_local std::uint32_t turn = 0;
  return (std::int64_t{turn++} * 11 * cache_line) % stagger_range;
}

/// The rest of the search for a block, if the pool had none or has to shrink.
[[gnu::noinline]] void find_block(Block& block, std::int64_t bytes) {
  if (root_context().host.limit != no_limit) fit_pool();
  if (block.base == nullptr) block = pool::obtain(bytes);
  if (block.base == nullptr) {
    pool::shrink(0);
    block = pool::obtain(bytes);
  }
}

}  // namespace

void charge(ContextState& payer, Device device, std::int64_t bytes) {
  for (ContextState* context = &payer; context != nullptr; context = context->parent.get()) {
    Account& own = own_account(*context, device);
    if (!own.add(bytes)) fail_in_budget(payer, *context, own, device, bytes);
    if (device.kind == DeviceKind::cpu || context->all_gpus.add(bytes)) continue;
    own.subtract(bytes);
    fail_in_budget(payer, *context, context->all_gpus, device, bytes);
  }
}

void confirm_charge(ContextState& payer, Device device) noexcept {
  for (ContextState* context = &payer; context != nullptr; context = context->parent.get())
    own_account(*context, device).note_peak();
  if (anyone_watches()) profiler::sample_memory(payer, device);
}

void refund(ContextState& payer, Device device, std::int64_t bytes) noexcept {
  take_back(&payer, nullptr, device, bytes);
  if (anyone_watches()) profiler::sample_memory(payer, device);
}

void fit_pool() noexcept { pool::shrink(pool_allowance()); }

[[gnu::flatten]] Buffer::Buffer(ContextState& context, std::int64_t bytes) {
  if (bytes == 0) return;
  charge(context, {}, bytes);
  const bool staggered = bytes >= smallest_staggered;
  std::int64_t padding = bytes >= Buffer::smallest_aligned ? cache_line : 0;
  if (staggered) padding = stagger_range;
  if (bytes <= largest_request) {
    // Built in place, as a copy would wait for the stores of its fields.
    new (&block_) Block(pool::reuse(bytes + padding));
    if (block_.base == nullptr || root_context().host.limit != no_limit)
      find_block(block_, bytes + padding);
  }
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

[[gnu::flatten]] void Buffer::release() noexcept {
  refund(*context_, device_, bytes_);
  if (device_memory_) return;
  ASAN_UNPOISON_MEMORY_REGION(block_.base, block_.capacity);
  if (block_.capacity < pool::smallest_mapped) free_block(block_.base, block_.capacity);
  else pool::recycle(block_, pool_allowance());
}

}  // namespace ndfuse
