// Keeps generated loops by their chains, in memory that is executable and never writable.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <unordered_map>

#include "core/fork.hpp"
#include "core/tuning.hpp"
#include "devices/cpu/codegen/loop_writer.hpp"

namespace ndfuse::devices::cpu {
namespace {

struct Entry {
  std::shared_ptr<const GeneratedLoop> loop;
  std::uint64_t last_use;
};

struct Hash {
  std::size_t operator()(const Chain& chain) const noexcept { return chain.program.hash(); }
};

constinit std::atomic<bool> is_refused = false;
constinit std::atomic<std::uint64_t> evictions = 0;
/// Guards the three below. A loop that is evicted lives on while some pass still has it.
constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);
auto* const entries = new std::unordered_map<Chain, Entry, Hash>;
constinit std::int64_t cached_bytes = 0;
constinit std::uint64_t uses = 0;

/// Each loop has pages of its own, so that none that is running ever has to become writable.
[[maybe_unused]] std::shared_ptr<const GeneratedLoop> made_executable(const MachineCode& code) {
  const std::size_t size = round_up(static_cast<std::int64_t>(code.size), sysconf(_SC_PAGESIZE));
  void* const pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  std::memcpy(pages, code.bytes.get(), code.size);
  const std::span mapping(static_cast<std::byte*>(pages), size);
  std::shared_ptr<const GeneratedLoop> loop;
  try {
    loop = std::make_shared<GeneratedLoop>(mapping, code.entry, code.frame_bytes);
  } catch (...) {
    munmap(pages, size);
    throw;
  }
  if (mprotect(pages, size, PROT_READ | PROT_EXEC) == 0) return loop;
  // A want of memory may pass, but a security policy will not.
  if (errno != ENOMEM) is_refused = true;
  return nullptr;
}

}  // namespace

GeneratedLoop::~GeneratedLoop() { munmap(memory.data(), memory.size()); }

std::uint64_t evicted_loops() noexcept { return evictions; }

bool may_generate_code() noexcept { return !is_refused.load(std::memory_order_relaxed); }

std::shared_ptr<const GeneratedLoop> loop_for(const Chain& chain,
                                              [[maybe_unused]] const Kernels& kernels) {
  std::unique_lock lock(mutex);
  if (const auto found = entries->find(chain); found != entries->end()) {
    found->second.last_use = ++uses;
    return found->second.loop;
  }
  lock.unlock();
  std::shared_ptr<const GeneratedLoop> loop;
#ifdef __x86_64__
  loop = made_executable(write_loop(chain, kernels));
#endif
  if (!loop) return nullptr;
  lock.lock();
  if (entries->try_emplace(chain, loop, ++uses).second) cached_bytes += std::ssize(loop->memory);
  while (cached_bytes > tuning.generated_code_bytes) {
    const auto oldest = std::ranges::min_element(
        *entries, {}, [](const auto& entry) { return entry.second.last_use; });
    cached_bytes -= std::ssize(oldest->second.loop->memory);
    entries->erase(oldest);
    ++evictions;
  }
  return loop;
}

}  // namespace ndfuse::devices::cpu
