// Seats a thread at its first call, and frees its seat and its blocks when it ends.
#include "core/thread_state.hpp"

#include <pthread.h>

#include <utility>

#include "core/block_lists.hpp"

namespace ndfuse {

constinit std::array<detail::Seat, 256> detail::seats = {};

namespace {

/// The state of a thread that has no seat.
constinit thread_local ThreadState standing;
constinit thread_local bool has_arrived = false;
constinit std::atomic<unsigned> arrivals = 0;

/// Destructors that run after this one may still use arrays, so the thread keeps a state.
struct Departure {
  ~Departure() {
    ThreadState& state = thread_state();
    state.is_ending = true;
    empty_block_lists();
    if (&state == &standing) return;
    standing = state;
    detail::seat_of(__builtin_thread_pointer()).thread = nullptr;
  }
};

/// In a forked child, a new thread may get the address of one that was in the middle of a call.
void free_other_seats() {
  for (detail::Seat& seat : detail::seats) {
    if (seat.thread != nullptr && seat.thread != __builtin_thread_pointer()) seat.thread = nullptr;
  }
}

[[maybe_unused]] const int fork_safe = pthread_atfork(nullptr, nullptr, free_other_seats);

}  // namespace

ThreadState& detail::find_thread_state() noexcept {
  if (std::exchange(has_arrived, true)) return standing;
  [[maybe_unused]] static thread_local const Departure departure;
  const void* const self = __builtin_thread_pointer();
  Seat& seat = seat_of(self);
  const void* nobody = nullptr;
  ThreadState& state = seat.thread.compare_exchange_strong(nobody, self) ? seat.state : standing;
  state = {.shard = static_cast<int>(arrivals++ % shard_count)};
  return state;
}

}  // namespace ndfuse
