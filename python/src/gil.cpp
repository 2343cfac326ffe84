#include "gil.hpp"

#include <unistd.h>

namespace ndfuse::python {
namespace {

[[noreturn]] void sleep_for_ever() noexcept {
  while (true) pause();
}

/// It must stay a function of its own: inlined into one that may not throw, it would lose the
/// destructor that catches the unwinding.
template <class Take>
[[gnu::noinline]] void take_or_sleep(const Take& take) {
  struct Sentry {
    bool has_returned = false;
    ~Sentry() {
      if (!has_returned) sleep_for_ever();
    }
  } sentry;
  take();
  sentry.has_returned = true;
}

}  // namespace

void sleep_if_stopped() noexcept {
  // Only a thread that has the lock has a dictionary.
  if (PyThreadState_GetDict() == nullptr) sleep_for_ever();
}

GilRelease::~GilRelease() {
  take_or_sleep([&] { PyEval_RestoreThread(state_); });
}

GilAcquire::GilAcquire() noexcept : state_(PyGILState_UNLOCKED) {
  MaybeWithoutGil::release_now();
  // Past this point of the exit, only the thread that runs it still has a state to take up.
  if (Py_IsInitialized() == 0 && PyGILState_GetThisThreadState() == nullptr) sleep_for_ever();
  take_or_sleep([&] { state_ = PyGILState_Ensure(); });
}

GilAcquire::~GilAcquire() {
  if (is_exiting) sleep_if_stopped();
  PyGILState_Release(state_);
}

}  // namespace ndfuse::python
