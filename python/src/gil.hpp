#pragma once

#include <Python.h>

#include <optional>
#include <utility>

// Python's global lock, taken and given up in a way that is safe at exit. Once the interpreter is
// ending, Python stops a daemon thread that asks for the lock by unwinding its stack, which aborts
// the process if C++ frames are on it. Here such a thread sleeps until the process ends instead.
namespace ndfuse::python {

/// Set when Python runs its exit functions, which is before it stops any thread.
inline constinit bool is_exiting = false;

/// Never returns if Python is unwinding this thread, which should have the lock.
void sleep_if_stopped() noexcept;

/// Gives the lock up while it is alive.
class GilRelease {
 public:
  GilRelease() noexcept : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease();

 private:
  PyThreadState* state_;
};

/// Keeps the lock while it is alive, until the library begins long work or is about to wait. To
/// give it up for a brief call would cost as much as the call, and far more if another thread took
/// it.
class MaybeWithoutGil {
 public:
  MaybeWithoutGil() noexcept : holder_(holder) { holder_ = this; }
  MaybeWithoutGil(const MaybeWithoutGil&) = delete;
  MaybeWithoutGil& operator=(const MaybeWithoutGil&) = delete;
  ~MaybeWithoutGil() { holder_ = nullptr; }

  /// Gives the lock up, if this thread is keeping it in that way. Whatever the library calls back
  /// must do so before it runs Python code.
  static void release_now() noexcept {
    if (const MaybeWithoutGil* const keeper = std::exchange(holder, nullptr))
      keeper->release_.emplace();
  }

 private:
  static inline constinit thread_local const MaybeWithoutGil* holder = nullptr;

  const MaybeWithoutGil*& holder_;
  mutable std::optional<GilRelease> release_;
};

/// Holds the lock while it is alive, on any thread.
class GilAcquire {
 public:
  GilAcquire() noexcept;
  GilAcquire(const GilAcquire&) = delete;
  GilAcquire& operator=(const GilAcquire&) = delete;
  ~GilAcquire();

 private:
  PyGILState_STATE state_;
};

}  // namespace ndfuse::python
