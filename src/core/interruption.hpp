// How long work is stopped early: by `Context::cancel`, or by the application's *interrupt check*,
// with which Python handles Ctrl-C. `devices::launch` makes an `Interruption` for each pass and
// job.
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

  /// Whether the work should stop. Any thread may ask, and should after each millisecond or so of
  /// work. The interrupt check runs only on the thread that made this object.
  bool poll() noexcept;
  bool has_stopped() const noexcept { return stopped_.load(std::memory_order_relaxed); }

  /// If `poll` has said to stop, throws what the interrupt check threw, or else `CancelledError`.
  /// Only the thread that made this object may call this function or the next.
  void throw_if_stopped();
  /// Throws `CancelledError` if the context is cancelled. It is cheap, as it does not run the
  /// interrupt check.
  void throw_if_cancelled();

 private:
  bool is_cancelled() const noexcept;

  ContextState& context_;
  std::thread::id caller_ = std::this_thread::get_id();
  /// The cancellations that the context and its ancestors had delivered when the call began.
  std::uint64_t delivered_before_ = 0;
  std::atomic<bool> stopped_ = false;
  /// Set if it was made under an `Uninterrupted`, so that it never says to stop.
  bool is_deaf_;
  std::exception_ptr thrown_;
};

/// While one is alive, whatever this thread starts runs to its end. It is for a write that takes
/// several passes or jobs, and must not be left half done.
class Uninterrupted : Noncopyable {
 public:
  Uninterrupted() noexcept;
  ~Uninterrupted();
};

/// While one is alive, only a cancellation of this thread's own context stops what the thread runs.
/// It is for computing other contexts' pending arrays on the way to something else, as before a
/// write. A cancellation of one of those contexts is meant for that context's own calls.
class OwnCancelsOnly : Noncopyable {
 public:
  OwnCancelsOnly() noexcept;
  ~OwnCancelsOnly();
};

/// The function given to `Environment::set_interrupt_check`. It throws to stop the work.
inline constinit std::atomic<void (*)()> interrupt_check = nullptr;

/// What a front has set by `detail::set_long_work_hook`.
inline constinit std::atomic<void (*)() noexcept> long_work_hook = nullptr;

/// Call it before work that takes more than a few microseconds, and before waiting for another
/// thread. Python keeps its global lock until then.
inline void announce_long_work() noexcept {
  thread_state().arrays_until_check = 0;
  if (const auto hook = long_work_hook.load(std::memory_order_relaxed)) hook();
}

/// Runs the interrupt check if it is due.
void check_between_ops();

/// Call it before making an array, so that a loop of short ops can be interrupted as a long pass
/// can.
inline void count_new_array() {
  if (--thread_state().arrays_until_check < 0) [[unlikely]]
    check_between_ops();
}

}  // namespace ndfuse
