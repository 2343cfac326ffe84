// Tells a thread's `Prefetcher` whether prefetching pays on this processor.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace ndfuse::devices::cpu {

/// Decides whether to prefetch, by timing short spells of a pass with and without it. Some
/// processors gain a third by it, and others, which fetch well by themselves, lose as much. Most
/// spells run the way that is ahead. A trial spell runs the other way, and is compared with the
/// spell before it. Trials grow rarer, down to one spell in 32.
class PrefetchTrial {
 public:
  /// Whether to prefetch the next tile, which reads so many bytes.
  bool wants(std::int64_t bytes) noexcept {
    if (bytes_ >= spell_bytes) end_spell();
    // A spell's first tile was fetched, or not, as the last spell chose, and so is not timed.
    if (++tiles_ == 2) start_ = Clock::now();
    if (tiles_ >= 2) bytes_ += bytes;
    return prefetches_;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::int64_t spell_bytes = std::int64_t{384} << 10U;

  void end_spell() noexcept {
    const double pace =
        static_cast<double>((Clock::now() - start_).count()) / static_cast<double>(bytes_);
    if (spells_ == next_trial_) {
      // The clamp keeps a spell in which the thread was descheduled from outweighing the others.
      const double gain = std::clamp((last_pace_ - pace) / (last_pace_ + pace + 1e-9), -0.15, 0.15);
      lead = (0.6 * lead) + (prefetches_ ? gain : -gain);
      next_trial_ += std::min<std::int64_t>(spells_ + 1, 32);
    }
    last_pace_ = pace;
    prefetches_ = (lead >= 0) != (++spells_ == next_trial_);
    bytes_ = 0;
    tiles_ = 0;
  }

  /// How much prefetching has lately gained on this thread, or if negative, lost. It carries over
  /// from one pass to the next.
  static inline thread_local double lead = 0;

  bool prefetches_ = lead >= 0;
  std::int64_t spells_ = 0;
  std::int64_t next_trial_ = 2;
  std::int64_t tiles_ = 0;
  std::int64_t bytes_ = 0;
  /// The last spell's time for each byte.
  double last_pace_ = 0;
  Clock::time_point start_;
};

}  // namespace ndfuse::devices::cpu
