// Blocks of 128 KB or more are mapped directly, on huge pages from 2 MB, and up to 256 freed ones
// are kept.
#include "core/pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <span>

#include "core/block_lists.hpp"
#include "core/fork.hpp"
#include "core/headroom.hpp"
#include "core/layout.hpp"
#include "core/pool_guest.hpp"

namespace ndfuse::pool {
namespace {

constexpr std::int64_t huge_page = std::int64_t{2} << 20U;

constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);
/// The blocks that are kept, oldest first.
constinit std::array<Block, 256> blocks;
constinit std::size_t block_count = 0;
constinit std::atomic<std::int64_t> kept = 0;

Block remove(std::size_t index) noexcept {
  const Block block = blocks[index];
  std::copy(blocks.begin() + index + 1, blocks.begin() + block_count, blocks.begin() + index);
  --block_count;
  kept -= block.capacity;
  return block;
}

/// A block of 2 MB or more is mapped with padding and then trimmed, so that it starts on a huge
/// page.
Block map_pages(std::int64_t bytes) {
  const std::int64_t capacity = round_up(bytes, sysconf(_SC_PAGESIZE));
  const std::int64_t padding = capacity >= huge_page ? huge_page : 0;
  if (Headroom::is_kept() && !Headroom::has_room_for(capacity + padding)) return {};
  void* mapped =
      mmap(nullptr, capacity + padding, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return {};
  auto* base = static_cast<std::byte*>(mapped);
  if (padding != 0) {
    const auto address = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(base));
    const std::int64_t lead = round_up(address, huge_page) - address;
    if (lead != 0) munmap(base, lead);
    base += lead;
    munmap(base + capacity, padding - lead);
    madvise(base, capacity, MADV_HUGEPAGE);
  }
  return {.base = base, .capacity = capacity, .zeroed = true};
}

/// Cuts `capacity` bytes from the shortest run of adjacent kept blocks that has them. Without this,
/// a program would keep blocks for each size that it ever uses, and so several times its peak.
Block cut_from_run(std::int64_t capacity) noexcept {
  std::array<Block, blocks.size()> sorted;
  std::ranges::partial_sort_copy(std::span(blocks).first(block_count), sorted, {}, &Block::base,
                                 &Block::base);
  Block best;
  for (std::size_t next = 0; next < block_count;) {
    Block run = sorted[next++];
    while (next < block_count && sorted[next].base == run.base + run.capacity)
      run.capacity += sorted[next++].capacity;
    if (run.capacity >= capacity && (best.base == nullptr || run.capacity < best.capacity))
      best = run;
  }
  if (best.base == nullptr) return {};
  std::byte* const end = best.base + capacity;
  for (std::size_t index = block_count; index-- > 0;) {
    Block& block = blocks[index];
    if (block.base < best.base || block.base >= end) continue;
    const std::int64_t taken = std::min<std::int64_t>(end - block.base, block.capacity);
    block.base += taken;
    block.capacity -= taken;
    kept -= taken;
    if (block.capacity == 0) remove(index);
  }
  return {.base = best.base, .capacity = capacity};
}

[[gnu::noinline]] Block kept_block(std::int64_t bytes) {
  const std::int64_t largest = bytes + (bytes / 16) + sysconf(_SC_PAGESIZE);
  const int shard = thread_state().shard;
  const std::scoped_lock lock(mutex);
  // The newest of this thread's own is the likeliest to be in its cache.
  std::optional<std::size_t> found;
  for (std::size_t index = block_count; index-- > 0;) {
    if (blocks[index].capacity < bytes || blocks[index].capacity > largest) continue;
    if (blocks[index].shard == shard) return remove(index);
    found = found.value_or(index);
  }
  return found ? remove(*found) : cut_from_run(round_up(bytes, sysconf(_SC_PAGESIZE)));
}

}  // namespace

Block reuse(std::int64_t bytes) {
  if (bytes >= smallest_mapped) return kept_block(bytes);
  return {.base = static_cast<std::byte*>(take_listed_block(bytes)), .capacity = bytes};
}

Block obtain(std::int64_t bytes) {
  if (bytes >= smallest_mapped) return map_pages(bytes);
  return {.base = static_cast<std::byte*>(new_block(bytes)), .capacity = bytes};
}

void recycle(Block block, std::int64_t keep_bytes) noexcept {
  if (block.capacity <= keep_bytes) {
    const std::scoped_lock lock(mutex);
    const Block evicted = block_count == blocks.size() ? remove(0) : Block{};
    blocks[block_count++] = {
        .base = block.base, .capacity = block.capacity, .shard = thread_state().shard};
    kept += block.capacity;
    block = evicted;
  }
  if (block.base != nullptr) munmap(block.base, block.capacity);
  shrink(keep_bytes);
}

void shrink(std::int64_t keep_bytes) noexcept {
  while (kept_bytes() > std::max<std::int64_t>(keep_bytes, 0)) {
    if (guest.bytes > kept) {
      guest.drop_oldest.load()();
      continue;
    }
    std::unique_lock lock(mutex);
    if (block_count == 0) continue;
    const Block oldest = remove(0);
    lock.unlock();
    munmap(oldest.base, oldest.capacity);
  }
}

std::int64_t kept_bytes() noexcept { return kept + guest.bytes; }

}  // namespace ndfuse::pool
