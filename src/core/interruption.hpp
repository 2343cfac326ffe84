#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <thread>

#include "core/context.hpp"

namespace ndfuse {

/// Tells the threads of one call when to stop: once its context is cancelled, or the interrupt
/// check has thrown.
class Interruption {
 public:
  explicit Interruption(ContextState& context) noexcept;

  /// Any thread may ask, and should after about a millisecond of work.
  bool poll() noexcept;
  bool has_stopped() const noexcept { return stopped_.load(std::memory_order_relaxed); }

  /// Only the thread that made it may call these two.
  void throw_if_stopped();
  /// Does not run the interrupt check, so it is cheap.
  void throw_if_cancelled();

 private:
  bool is_cancelled() const noexcept;

  ContextState& context_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::uint64_t delivered_before_ = 0;
  std::atomic<bool> stopped_ = false;
  bool is_deaf_;
  std::exception_ptr thrown_;
};

/// While one is alive, what this thread starts runs to its end: it is the rest of a write.
class Uninterrupted {
 public:
  Uninterrupted() noexcept;
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

/// While one is alive, only a cancel of this thread's own context stops what the thread runs. It is
/// for computing other contexts' pending arrays on the way to something else, as before a write:
/// their cancels are meant for their own calls.
class OwnCancelsOnly {
 public:
  OwnCancelsOnly() noexcept;
  OwnCancelsOnly(const OwnCancelsOnly&) = delete;
  OwnCancelsOnly& operator=(const OwnCancelsOnly&) = delete;
  ~OwnCancelsOnly();
};

inline constinit std::atomic<void (*)()> interrupt_check = nullptr;

/// The arrays that this thread may make before it next looks at the clock. A pass or job may have
/// been long, so it sets this to 0.
inline constinit thread_local int arrays_until_check = 0;

/// Runs the interrupt check if it is due.
void check_between_ops();

/// Call it before making an array, so that a loop of short ops can be interrupted as a long pass
/// can.
inline void count_new_array() {
  if (--arrays_until_check < 0) [[unlikely]]
    check_between_ops();
}

}  // namespace ndfuse
