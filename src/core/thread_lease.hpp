#pragma once

#include "core/context.hpp"

namespace ndfuse {

struct Workload {
  std::int64_t elements;
  /// Of one element, in additions.
  int cost;
  /// 1 unless it works along an axis.
  std::int64_t sub_arrays = 1;
};

/// The threads that some work is worth under the context's thresholds and cap for one operation.
int threads_wanted(const Workload& work, const ContextState& context) noexcept;

/// Takes threads from what the caps of a context and its ancestors leave, and always at least the
/// caller's own. The root's cap is the size of the pool, which shares itself out.
class ThreadLease {
 public:
  ThreadLease(ContextState& context, int wanted) noexcept;
  ThreadLease(const ThreadLease&) = delete;
  ThreadLease& operator=(const ThreadLease&) = delete;
  ~ThreadLease();

  int count() const noexcept { return count_; }

 private:
  ContextState& context_;
  int count_;
};

}  // namespace ndfuse
