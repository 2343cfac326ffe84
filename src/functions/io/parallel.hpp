#pragma once

#include <atomic>

#include "core/thread_lease.hpp"
#include "core/threads.hpp"

namespace ndfuse::io {

/// Calls `task(index)` for each index under `count`, on the threads that all of the `work` is
/// worth. Tasks may not throw.
template <class Task>
void share_out(std::int64_t count, const Workload& work, const Task& task) {
  const ThreadLease threads(this_context(), count > 1 ? threads_wanted(work, this_context()) : 1);
  std::atomic<std::int64_t> next = 0;
  run_workers(threads.count(), [&](int /*worker*/) {
    for (std::int64_t index = 0; (index = next++) < count;) task(index);
  });
}

/// Parses the pieces of a block of text of so many `bytes`.
template <class Pieces>
void parse_all(Pieces& pieces, std::int64_t bytes) {
  constexpr int cost_of_a_byte = 12;
  share_out(std::ssize(pieces), {bytes, cost_of_a_byte, 1},
            [&](std::int64_t index) { pieces[index].parse(); });
}

}  // namespace ndfuse::io
