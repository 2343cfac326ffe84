// The one wrapper around oneTBB. A packaged oneTBB is not instrumented, so under ThreadSanitizer
// this file is not either, and it declares the ordering that a parallel loop gives.
#include "core/threads.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <memory>
#include <mutex>
#include <optional>

#include "core/context.hpp"
#include "core/fork.hpp"

#ifdef NDFUSE_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace ndfuse {
namespace {

#ifdef NDFUSE_THREAD_SANITIZER
void happens_before(void* event) { __tsan_release(event); }
void happens_after(void* event) { __tsan_acquire(event); }
#else
void happens_before(void* /*event*/) {}
void happens_after(void* /*event*/) {}
#endif

/// A oneTBB arena with `threads - 1` helper threads, which all the application's threads share. It
/// has `caller_slots` more places, for the calling threads themselves.
struct ThreadPool {
  static constexpr int caller_slots = 64;

  explicit ThreadPool(int size) : threads(size), arena(size - 1 + caller_slots, caller_slots) {
    if (size > tbb::info::default_concurrency()) {
      oversubscription.emplace(tbb::global_control::max_allowed_parallelism, size);
    }
  }

  int threads;
  std::optional<tbb::global_control> oversubscription;
  tbb::task_arena arena;
};

constinit std::mutex mutex;
/// Never destroyed, as oneTBB may be gone by then.
constinit std::shared_ptr<ThreadPool>* current_pool = nullptr;
/// oneTBB's threads do not survive `fork`, and its locks may be held, so a child stays out of it.
constinit bool pool_lost = false;
[[maybe_unused]] const bool fork_safe =
    hold_across_fork(mutex, [] { pool_lost = current_pool != nullptr; });

std::shared_ptr<ThreadPool> thread_pool() {
  const int threads = root_context().thread_cap();
  const std::scoped_lock lock(mutex);
  if (pool_lost || threads == 1) return nullptr;
  if (current_pool == nullptr) current_pool = new std::shared_ptr<ThreadPool>;
  if (!*current_pool || (*current_pool)->threads != threads) {
    *current_pool = std::make_shared<ThreadPool>(threads);
  }
  return *current_pool;
}

}  // namespace

void detail::run_workers(int count, void (*call)(const void*, int), const void* work) {
  const std::shared_ptr<ThreadPool> pool = thread_pool();
  if (!pool) {
    for (int worker = 0; worker < count; ++worker) call(work, worker);
    return;
  }
  char started = 0;
  char finished = 0;
  const auto run_one = [&](int worker) {
    happens_after(&started);
    call(work, worker);
    happens_before(&finished);
  };
  happens_before(&started);
  // Isolation keeps a caller that has finished its own share from taking on another caller's.
  pool->arena.execute([&] {
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(0, count, run_one, tbb::simple_partitioner()); });
  });
  happens_after(&finished);
}

}  // namespace ndfuse
