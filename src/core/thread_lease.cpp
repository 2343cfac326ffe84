// Weighs work against a context's thresholds, and counts leased threads in each context below the
// root.
#include "core/thread_lease.hpp"

#include <algorithm>

#include "core/layout.hpp"

namespace ndfuse {

int threads_wanted(const Workload& work, const ContextState& context) noexcept {
  // Elements of 8 bytes that cost at least this many additions get a thread for each
  // `elementwise_threshold` of them. Cheaper or narrower ones need more in proportion.
  constexpr std::int64_t dear_work = 16;
  std::int64_t threads = work.elements / context.get(Setting::elementwise_threshold);
  if (threads < 2) return 1;
  threads /= ceil_div(8 * dear_work, work.item * work.cost);
  const std::int64_t least_sub_arrays = context.get(Setting::tad_threshold);
  if (least_sub_arrays > 1 && work.sub_arrays > 1) {
    threads = std::min(threads, work.sub_arrays / least_sub_arrays);
  }
  const std::int64_t cap =
      std::min(context.least(Setting::max_threads), context.least(Setting::max_master_threads));
  return static_cast<int>(std::clamp<std::int64_t>(threads, 1, cap));
}

ThreadLease::ThreadLease(ContextState& context, int wanted) noexcept
    : context_(context), count_(wanted) {
  for (ContextState* at = &context; at->parent; at = at->parent.get()) {
    // Claiming all that is wanted, and giving the excess back below, needs no lock.
    const int busy = at->busy_threads.fetch_add(wanted);
    count_ = std::clamp(at->thread_cap() - busy, 1, count_);
  }
  for (ContextState* at = &context; at->parent; at = at->parent.get()) {
    at->busy_threads -= wanted - count_;
  }
}

ThreadLease::~ThreadLease() {
  for (ContextState* at = &context_; at->parent; at = at->parent.get()) at->busy_threads -= count_;
}

}  // namespace ndfuse
