// The handlers that `fork` runs. They wait for the other threads' barriers to end, and then take
// every registered mutex.
#include "core/fork.hpp"

#include <pthread.h>

#include <array>
#include <chrono>
#include <exception>
#include <span>
#include <thread>

namespace ndfuse {
namespace {

/// The arguments of one call of `hold_across_fork`.
struct Held {
  std::mutex* mutex = nullptr;
  void (*in_child)() = nullptr;
};

constinit std::array<Held, 64> slots;
constinit std::size_t used = 0;

/// The threads that have a barrier, and those of them that are loading a library.
constinit std::atomic<int> barrier_threads = 0;
constinit std::atomic<int> loading_threads = 0;
/// The threads that are in `fork`, or are ending the process.
constinit std::atomic<int> closing_threads = 0;
/// How many times the barriers' handlers have been registered.
constinit std::atomic<int> registrations = 0;
/// Only a forked child sets these two. `LibraryLoad` says what they mean.
constinit bool load_cut_short = false;
constinit bool handlers_missed = false;

constinit thread_local int barrier_depth = 0;
constinit thread_local int exceptions_before_load = 0;
/// How often `close_barriers` has run for this thread's `fork`: once for each registration.
constinit thread_local int closing_depth = 0;

std::span<const Held> registered() { return std::span(slots).first(used); }

void lock_all() {
  for (const Held& held : registered()) held.mutex->lock();
}

void unlock_all() {
  for (const Held& held : registered()) held.mutex->unlock();
}

void start_child() {
  for (const Held& held : registered()) {
    if (held.in_child != nullptr) held.in_child();
  }
  unlock_all();
  load_cut_short = load_cut_short || loading_threads > 0;
  handlers_missed = handlers_missed || closing_depth < registrations;
  barrier_threads = barrier_depth > 0 ? 1 : 0;
  loading_threads = 0;
  closing_threads = 1;
}

void pause_briefly() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

/// Stops other threads from making barriers, and waits for theirs to end. After 10 seconds it no
/// longer waits for the threads that are loading a library.
void close_barriers() {
  if (closing_depth++ > 0) return;
  ++closing_threads;
  const int own = barrier_depth > 0 ? 1 : 0;
  const auto patience = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (barrier_threads >
         own + (std::chrono::steady_clock::now() > patience ? loading_threads.load() : 0)) {
    pause_briefly();
  }
}

void open_barriers() {
  if (--closing_depth == 0) --closing_threads;
}

/// Before it forks, `fork` runs the newest handler first. Ours are registered again after each
/// load, so that `fork` waits for the barriers before a library's own handler stops that library's
/// threads.
bool register_barriers() {
  const bool done = pthread_atfork(close_barriers, open_barriers, open_barriers) == 0;
  registrations += done ? 1 : 0;
  return done;
}

}  // namespace

bool hold_across_fork(std::mutex& mutex, void (*in_child)()) noexcept {
  slots.at(used++) = {.mutex = &mutex, .in_child = in_child};
  return used > 1 ||
         (pthread_atfork(lock_all, unlock_all, start_child) == 0 && register_barriers());
}

ForkBarrier::ForkBarrier() noexcept {
  if (barrier_depth++ > 0) return;
  // This thread and a forking thread each count themselves before they read the other's count, so
  // at least one of them sees the other.
  for (++barrier_threads; closing_threads > 0 && closing_depth == 0; ++barrier_threads) {
    --barrier_threads;
    while (closing_threads > 0) pause_briefly();
  }
}

ForkBarrier::~ForkBarrier() {
  if (--barrier_depth == 0) --barrier_threads;
}

void stop_other_threads_at_barriers() noexcept { close_barriers(); }

bool are_other_threads_stopped() noexcept { return closing_depth > 0; }

LibraryLoad::LibraryLoad() noexcept {
  exceptions_before_load = std::uncaught_exceptions();
  ++loading_threads;
}

LibraryLoad::~LibraryLoad() {
  // A load that fails may be tried again and again, and handlers are never removed.
  if (std::uncaught_exceptions() == exceptions_before_load) register_barriers();
  --loading_threads;
}

bool LibraryLoad::was_cut_short() noexcept { return load_cut_short; }
bool LibraryLoad::missed_its_handlers() noexcept { return handlers_missed; }

}  // namespace ndfuse
