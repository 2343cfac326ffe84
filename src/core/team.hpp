// The one way in which work is shared among threads. Passes, jobs, the compressor and the readers
// of files all cut their work into numbered items, and a `Team` hands those out a turn at a time.
#pragma once

#include <algorithm>
#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "core/interruption.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"
#include "core/thread_lease.hpp"
#include "core/threads.hpp"

namespace ndfuse {

/// What one pass or job may use while it runs.
struct Execution {
  /// The context whose budget pays for the scratch memory.
  ContextState& payer = this_context();
  /// The context that gives the threads, the stream and the settings.
  ContextState& governor = payer;
  /// Says when to stop early. Null if the work must run to its end, as a write in place must.
  Interruption* interruption = nullptr;
  /// If this is not null, the back end describes here how it ran the work, for the verbose log.
  std::string* choices = nullptr;
};

/// The threads that one pass or job has leased, the caller's own among them.
class Team {
  std::optional<ThreadLease> lease_;

 public:
  /// Leases up to `wanted` threads, as far as the governor's caps allow.
  Team(const Execution& given, int wanted)
      : lease_(std::in_place, given.governor, wanted), execution(given), threads(lease_->count()) {
    if (execution.choices != nullptr) *execution.choices = text("threads ", threads);
  }
  /// Leases as many threads as `work` is worth.
  Team(const Execution& given, const Workload& work)
      : Team(given, threads_wanted(work, given.governor)) {}
  /// At most `most` of the threads that `whole` has leased.
  Team(const Team& whole, std::int64_t most)
      : execution(whole.execution),
        threads(static_cast<int>(std::min<std::int64_t>(whole.threads, most))) {}

  /// How many items, of so many `elements` each, make a turn of about a millisecond or less.
  static std::int64_t turn_for(std::int64_t elements) noexcept { return ceil_div(65536, elements); }

  bool should_stop() const noexcept {
    return execution.interruption != nullptr && execution.interruption->poll();
  }
  /// For work that runs on the calling thread alone.
  void throw_if_interrupted() const {
    if (should_stop()) execution.interruption->throw_if_stopped();
  }

  /// Cuts `count` items into turns of `turn` items, and calls `work(begin, end)` for each, in
  /// parallel. Turns start in order. `work` may not throw, but `share` throws if it is interrupted.
  template <class Work>
  void share(std::int64_t count, std::int64_t turn, const Work& work) const {
    share_out(count, turn,
              [&](int /*worker*/, std::int64_t begin, std::int64_t end) { work(begin, end); });
  }

  /// Like `share`, but calls `work(worker, begin, end)`, where `worker` is below `threads`.
  template <class Work>
  void share_out(std::int64_t count, std::int64_t turn, const Work& work) const {
    run(count, turn, 1, [&](int worker, const auto& take_turns) {
      take_turns([&](std::int64_t begin, std::int64_t end) {
        if (begin > 0 && should_stop()) return false;
        work(worker, begin, end);
        return true;
      });
    });
  }

  /// Calls `body(worker, take_turns)` on each thread. `take_turns(work)` then calls
  /// `work(begin, end)` for one turn after another, until none is left or `work` returns false.
  ///
  /// The items are cut into `queues` contiguous ranges. A worker starts on its own queue, whose
  /// data its cache may still hold from the pass before, and then helps with the others.
  template <class Body>
  void run(std::int64_t count, std::int64_t turn, int queues, const Body& body) const {
    struct alignas(64) Queue {
      std::atomic<std::int64_t> taken = 0;
    } only;
    std::vector<Queue> several(queues > 1 ? queues : 0);
    const std::int64_t length = ceil_div(count, queues);
    const auto workers = std::clamp<std::int64_t>(ceil_div(count, turn), 1, threads);
    run_workers(static_cast<int>(workers), [&](int worker) {
      body(worker, [&](const auto& work) {
        for (int next = worker; next < worker + queues; ++next) {
          Queue& queue = queues > 1 ? several[next % queues] : only;
          const std::int64_t start = next % queues * length;
          const std::int64_t end = std::min(start + length, count);
          for (std::int64_t first = 0; (first = start + queue.taken.fetch_add(turn)) < end;) {
            if (!work(first, std::min(first + turn, end))) return;
          }
        }
      });
    });
    if (execution.interruption != nullptr) execution.interruption->throw_if_stopped();
  }

  const Execution execution;
  const int threads;
};

}  // namespace ndfuse
