#pragma once

#include <Python.h>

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
