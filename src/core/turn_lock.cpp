// All `TurnLock`s share one mutex and one condition variable. A waiter wakes every 20 ms to poll
// for an interruption.
#include "core/turn_lock.hpp"

#include <chrono>
#include <condition_variable>

#include "core/fork.hpp"
#include "core/interruption.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

/// Guards the holder of every lock.
constinit std::mutex mutex;
/// Never destroyed, and made afresh in a forked child, where its waiters are gone.
constinit std::condition_variable* turn_ended = nullptr;
/// The number of forks that led to this process.
constinit std::uint64_t generation = 0;
std::thread::id thread_that_forked;

[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex, [] {
  turn_ended = nullptr;
  ++generation;
  thread_that_forked = std::this_thread::get_id();
});

}  // namespace

TurnLock::Turn::Turn(TurnLock& lock, std::string_view op) : lock_(lock) {
  Interruption interruption(this_context());
  std::unique_lock guard(mutex);
  while (lock.holder_ != std::thread::id()) {
    // The holder was a thread of the parent process, and does not exist in this one.
    if (lock.generation_ != generation && lock.holder_ != thread_that_forked) {
      lock.needs_repair_ = true;
      break;
    }
    if (lock.holder_ == std::this_thread::get_id()) {
      fail<ArgumentError>(op, ": a signal handler or log sink cannot use an object that the ",
                          "interrupted call is using");
    }
    announce_long_work();
    if (turn_ended == nullptr) turn_ended = new std::condition_variable;
    turn_ended->wait_for(guard, std::chrono::milliseconds(20));
    guard.unlock();
    if (interruption.poll()) interruption.throw_if_stopped();
    guard.lock();
  }
  lock.holder_ = std::this_thread::get_id();
  lock.generation_ = generation;
}

TurnLock::Turn::~Turn() {
  const std::scoped_lock guard(mutex);
  lock_.holder_ = {};
  if (turn_ended != nullptr) turn_ended->notify_all();
}

}  // namespace ndfuse
