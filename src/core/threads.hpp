// The parallel loop beneath `Team`. It knows nothing of leases or cancellation.
#pragma once

namespace ndfuse {

namespace detail {
void run_workers(int count, void (*call)(const void* work, int worker), const void* work);
}

/// Calls `work(worker)` for each worker in `[0, count)`, in parallel where threads are free, and
/// returns when all have. Workers may not throw or wait for each other.
template <class Work>
void run_workers(int count, const Work& work) {
  if (count == 1) return work(0);
  detail::run_workers(
      count, [](const void* erased, int worker) { (*static_cast<const Work*>(erased))(worker); },
      &work);
}

}  // namespace ndfuse
