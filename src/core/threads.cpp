// The pool of *helper* threads. A caller posts its loop on a board, works on it itself, and then
// waits only for the helpers that have joined in. An idle helper watches the board for a while
// before it sleeps, and so joins a loop within a microsecond. A pool that steals tasks takes tens,
// which is as long as a whole pass over arrays that fit the cache.
#include "core/threads.hpp"

#include <hwy/cache_control.h>

#include <bit>
#include <chrono>
#include <mutex>
#include <optional>
#include <thread>

#include "core/context.hpp"
#include "core/fork.hpp"

namespace ndfuse {
namespace {

/// One caller's loop.
struct alignas(2 * cache_line) Posting {
  /// In `tickets`, one for each helper that is working.
  static constexpr int one_working = 1 << 16;

  /// Takes a worker's number, or gives 0 if none is left. The taker then counts as working.
  int take_ticket() noexcept;

  std::atomic<bool> is_taken = false;
  /// The workers that nobody has taken yet, which count down to 1, and those that are working.
  std::atomic<int> tickets = 0;
  void (*call)(const void*, int) = nullptr;
  const void* work = nullptr;
};

constinit std::array<Posting, 64> board;
/// A bit for each posting that has tickets left.
alignas(2 * cache_line) constinit std::atomic<std::uint64_t> wanted = 0;

struct alignas(2 * cache_line) Helpers {
  std::atomic<int> alive = 0;
  std::atomic<int> asleep = 0;
  /// Sleepers wait for it to change.
  std::atomic<int> bell = 0;
  /// Threads do not survive `fork`, and a child of a process that had some may not start any.
  std::atomic<bool> are_lost = false;
};
constinit Helpers helpers;

/// Held while helpers are started.
constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe =
    hold_across_fork(mutex, [] { helpers.are_lost = helpers.alive > 0; });

int Posting::take_ticket() noexcept {
  for (int seen = tickets; seen % one_working != 0;) {
    if (!tickets.compare_exchange_weak(seen, seen - 1 + one_working)) continue;
    // The posting cannot be reused meanwhile, since this thread counts as working.
    if (seen % one_working == 1) wanted &= ~(std::uint64_t{1} << (this - board.data()));
    return seen % one_working;
  }
  return 0;
}

/// Spins until `is_over()`, for about 200 microseconds at most, and says whether it is. Now and
/// then it yields, in case the thread that it waits for needs this processor.
template <class Test>
bool spin_until(const Test& is_over) noexcept {
  using Clock = std::chrono::steady_clock;
  for (std::optional<Clock::time_point> end; !end || Clock::now() < *end;
       std::this_thread::yield()) {
    for (int spins = 0; spins < 1024; ++spins) {
      if (is_over()) return true;
      hwy::Pause();
    }
    if (!end) end = Clock::now() + std::chrono::microseconds(200);
  }
  return false;
}

void wake_one() noexcept {
  if (helpers.asleep == 0) return;
  ++helpers.bell;
  helpers.bell.notify_one();
}

void wait_for_work() noexcept {
  if (spin_until([] { return wanted.load(std::memory_order_relaxed) != 0; })) return;
  const int rung = helpers.bell;
  // A caller posts and then looks for sleepers, so one of the two sees the other.
  ++helpers.asleep;
  if (wanted == 0) helpers.bell.wait(rung);
  --helpers.asleep;
}

/// Whether there are more helpers than the cap now allows. If so, this one no longer counts.
bool retires() noexcept {
  int alive = helpers.alive;
  return alive >= root_context().thread_cap() &&
         (helpers.alive.compare_exchange_strong(alive, alive - 1) || retires());
}

void help() noexcept {
  // Looking on from the last posting gives each caller its turn.
  for (int place = 0; wait_for_work(), !retires(); place = (place + 1) % 64) {
    const std::uint64_t open = std::rotr(wanted.load(), place);
    if (open == 0) continue;
    place = (place + std::countr_zero(open)) % 64;
    Posting& posting = board[place];
    const int worker = posting.take_ticket();
    if (worker == 0) continue;
    // Each helper wakes two more, so that the caller need wake only one.
    for (int more = std::min(worker - 1, 2); more > 0; --more) wake_one();
    posting.call(posting.work, worker);
    posting.tickets -= Posting::one_working;
    posting.tickets.notify_one();
  }
  wake_one();
}

/// Says whether there is a helper. If the system refuses a thread, the pool stays smaller.
bool start_helpers() noexcept {
  const int most = root_context().thread_cap() - 1;
  if (helpers.are_lost || most == 0) return false;
  if (helpers.alive >= most) return true;
  const std::scoped_lock lock(mutex);
  try {
    for (; helpers.alive < most; ++helpers.alive) std::thread(help).detach();
  } catch (const std::exception&) {
    return helpers.alive > 0;
  }
  return true;
}

/// Null if the board is full.
Posting* free_posting() noexcept {
  for (std::size_t tried = 0; tried < board.size(); ++tried) {
    Posting& posting = board[(thread_state().shard + tried) % board.size()];
    if (!posting.is_taken && !posting.is_taken.exchange(true)) return &posting;
  }
  return nullptr;
}

}  // namespace

void detail::run_workers(int count, void (*call)(const void*, int), const void* work) {
  Posting* const posting = start_helpers() ? free_posting() : nullptr;
  if (posting == nullptr) {
    for (int worker = 0; worker < count; ++worker) call(work, worker);
    return;
  }
  posting->call = call;
  posting->work = work;
  // The bit is set first, so that whoever takes the last ticket finds it there to clear.
  wanted |= std::uint64_t{1} << (posting - board.data());
  posting->tickets = count - 1;
  wake_one();
  call(work, 0);
  while (const int worker = posting->take_ticket()) {
    call(work, worker);
    posting->tickets -= Posting::one_working;
  }
  if (!spin_until([&] { return posting->tickets == 0; })) {
    while (const int working = posting->tickets) posting->tickets.wait(working);
  }
  posting->is_taken.store(false, std::memory_order_release);
}

}  // namespace ndfuse
