// Lets an inner loop notice a cancellation without paying for a poll at each step.
#pragma once

#include <cstdint>

#include "core/interruption.hpp"

namespace ndfuse {

/// Counts one thread's work, and asks after each millisecond or so whether to go on.
class PollCounter {
 public:
  /// `cost` is the work of one element, in additions. With a null `interruption` it never stops.
  PollCounter(Interruption* interruption, int cost) noexcept
      : interruption_(interruption), cost_(cost) {}

  bool should_stop_after(std::int64_t elements) noexcept {
    constexpr std::int64_t work_between_polls = std::int64_t{1} << 22U;
    work_ += elements * cost_;
    if (work_ < work_between_polls) return false;
    work_ = 0;
    return interruption_ != nullptr && interruption_->poll();
  }

  /// For work that runs on the calling thread alone.
  void throw_if_stopped_after(std::int64_t elements) {
    if (should_stop_after(elements)) interruption_->throw_if_stopped();
  }

 private:
  Interruption* interruption_;
  std::int64_t cost_;
  std::int64_t work_ = 0;
};

}  // namespace ndfuse
