// Decides how many threads a pass or job gets: as many as its work is worth, within what the
// contexts' caps leave free. A `Team` holds the lease.
#pragma once

#include "core/context.hpp"

namespace ndfuse {

/// The size of a pass or job.
struct Workload {
  std::int64_t elements;
  /// The work of one element, in additions.
  int cost;
  /// For work along an axis, the number of independent pieces, such as rows. Otherwise 1.
  std::int64_t sub_arrays = 1;
  /// The bytes of the widest element.
  std::int64_t item = 8;
};

/// The threads that some work is worth under the context's thresholds and cap for one operation.
int threads_wanted(const Workload& work, const ContextState& context) noexcept;

/// Reserves up to `wanted` threads, from those that the caps of a context and its ancestors leave
/// free. It always gets at least the caller's own. Nothing is counted against the root, whose cap
/// is the size of the thread pool itself.
class ThreadLease : Noncopyable {
 public:
  ThreadLease(ContextState& context, int wanted) noexcept;
  ~ThreadLease();

  int count() const noexcept { return count_; }

 private:
  ContextState& context_;
  int count_;
};

}  // namespace ndfuse
