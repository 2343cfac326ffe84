// Detects a cancellation by comparing the counts of those requested and delivered, summed from a
// context up to the root. Also runs the interrupt check, at most every 50 ms on each thread.
#include "core/interruption.hpp"

#include <chrono>

#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

constinit thread_local int uninterrupted_depth = 0;
constinit thread_local int own_cancels_depth = 0;

void check_now_and_then() {
  using Clock = std::chrono::steady_clock;
  static constinit thread_local Clock::time_point due;
  const auto check = interrupt_check.load();
  if (check == nullptr || Clock::now() < due) return;
  due = Clock::now() + std::chrono::milliseconds(50);
  // Many short ops add up.
  announce_long_work();
  check();
}

}  // namespace

void Context::cancel() noexcept {
  ++state_->cancels_requested;
  state_->refresh_watch();
}

Uninterrupted::Uninterrupted() noexcept { ++uninterrupted_depth; }
Uninterrupted::~Uninterrupted() { --uninterrupted_depth; }

OwnCancelsOnly::OwnCancelsOnly() noexcept { ++own_cancels_depth; }
OwnCancelsOnly::~OwnCancelsOnly() { --own_cancels_depth; }

void check_between_ops() {
  thread_state().arrays_until_check = 256;
  if (uninterrupted_depth == 0) check_now_and_then();
}

Interruption::Interruption(ContextState& context) noexcept
    : context_(own_cancels_depth > 0 ? this_context() : context),
      is_deaf_(uninterrupted_depth > 0) {
  for (const ContextState* at = &context_; at != nullptr; at = at->parent.get()) {
    delivered_before_ += at->cancels_delivered;
  }
}

// A cancellation stops every call that is running. So it still counts here if another call has
// delivered it since this one began.
bool Interruption::is_cancelled() const noexcept {
  std::uint64_t requested = 0;
  for (const ContextState* at = &context_; at != nullptr; at = at->parent.get()) {
    requested += at->cancels_requested;
  }
  return !is_deaf_ && requested > delivered_before_;
}

bool Interruption::poll() noexcept {
  if (is_deaf_) return false;
  try {
    if (!has_stopped() && std::this_thread::get_id() == caller_) check_now_and_then();
    if (is_cancelled()) stopped_ = true;
  } catch (...) {
    thrown_ = std::current_exception();
    stopped_ = true;
  }
  return has_stopped();
}

void Interruption::throw_if_stopped() {
  if (thrown_) std::rethrow_exception(thrown_);
  if (has_stopped()) throw_if_cancelled();
}

void Interruption::throw_if_cancelled() {
  if (!is_cancelled()) return;
  for (ContextState* at = &context_; at != nullptr; at = at->parent.get()) {
    std::uint64_t delivered = at->cancels_delivered;
    while (!at->cancels_delivered.compare_exchange_weak(delivered, at->cancels_requested)) {
    }
    at->refresh_watch();
  }
  fail<CancelledError>("the context was cancelled");
}

}  // namespace ndfuse
