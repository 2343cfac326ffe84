#pragma once

#include <algorithm>
#include <atomic>

#include "core/threads.hpp"
#include "devices/cpu/jobs/jobs.hpp"

namespace ndfuse::devices::cpu {

/// The threads of one job.
struct Team {
  const Execution& execution;
  int threads;

  /// Items of this many elements each that make a turn of about a millisecond or less.
  static std::int64_t turn_for(std::int64_t elements) noexcept { return ceil_div(65536, elements); }

  bool should_stop() const noexcept {
    return execution.interruption != nullptr && execution.interruption->poll();
  }

  /// For a job that runs on the calling thread alone.
  void throw_if_interrupted() const {
    if (should_stop()) execution.interruption->throw_if_stopped();
  }

  /// Calls `work(begin, end)` for each `turn` of `count` items, in parallel.
  template <class Work>
  void share(std::int64_t count, std::int64_t turn, const Work& work) const {
    share_out(count, turn,
              [&](int /*worker*/, std::int64_t begin, std::int64_t end) { work(begin, end); });
  }

  /// The same with `work(worker, begin, end)`, where the worker is below `threads`.
  template <class Work>
  void share_out(std::int64_t count, std::int64_t turn, const Work& work) const {
    std::atomic<std::int64_t> next = 0;
    run_workers(static_cast<int>(std::clamp<std::int64_t>(ceil_div(count, turn), 1, threads)),
                [&](int worker) {
                  for (std::int64_t begin = 0; (begin = next.fetch_add(turn)) < count;) {
                    if (begin > 0 && should_stop()) return;
                    work(worker, begin, std::min(begin + turn, count));
                  }
                });
    if (execution.interruption != nullptr) execution.interruption->throw_if_stopped();
  }
};

/// Calls `visit(T{})` with the type of `dtype`, which must be among `choices`.
template <DType... choices, class Visit>
void with_type(DType dtype, const Visit& visit) {
  ((dtype == choices ? visit(Native<choices>{}) : void()), ...);
}

void run_indexing(const Job& job, const Team& team);
void run_scan(const Job& job, const Team& team);
void run_sorting(const Job& job, const Team& team);
void run_fft(const Job& job, const Team& team);

}  // namespace ndfuse::devices::cpu
