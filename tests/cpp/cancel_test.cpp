#include <chrono>
#include <thread>

#include "support.hpp"

namespace ndfuse::test {
namespace {

/// Hours of work on a few megabytes, so that a test ends only if the pass is stopped.
Array endless(const Array& x, const Axes& axis = {}) {
  const Array y = x(slice(0, 8000));
  return sum(sin(x(slice(), newaxis, newaxis) + y(slice(), newaxis) + y), {.axis = axis});
}

std::jthread cancel_soon(Context context) {
  return std::jthread([context]() mutable {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    context.cancel();
  });
}

TEST(Cancel, StopsEachKindOfPassAndLeavesTheArraysUsable) {
  Tenant tenant;
  const Array x = linspace(0, 1, 200'000);
  const Array destination = zeros({200'000});
  eval(x);
  const std::vector<std::function<void()>> calls = {
      [&] { eval(endless(x)); }, [&] { eval(endless(x, {0, 1})); },
      [&] {
        eval(sum(sin(x(slice(), newaxis) * x(slice(0, 16'000)) + 1) * exp(x(slice(0, 16'000))),
                 {.axis = 1}) +
             pow(x, x));
      },
      [&] { destination.assign(sum(pow(x(slice(), newaxis), x(slice(0, 16'000))), {.axis = 1})); }};
  const std::int64_t before = tenant.context.device_counter();
  for (const auto& call : calls) {
    const std::jthread canceller = cancel_soon(tenant.context);
    EXPECT_ERROR(CancelledError, call(), "cancelled");
    EXPECT_EQ(tenant.context.device_counter(), before);
    EXPECT_EQ(max(x).item<double>(), 1);
    EXPECT_FALSE(any(destination));
  }
}

TEST(Cancel, ReachesDescendantsAndWaitersButNoOtherTenant) {
  const Context parent;
  const Array x = linspace(0, 1, 200'000);
  const Array shared = endless(x);
  std::atomic<int> started = 0;
  std::atomic<int> stopped = 0;
  on_threads(3, [&](int thread) {
    const ContextScope scope(thread < 2 ? parent.child() : Context());
    if (thread < 2) {
      ++started;
      EXPECT_ERROR(CancelledError, eval(shared));
      ++stopped;
      return;
    }
    while (started < 2) std::this_thread::yield();
    while (stopped < 2) {
      const std::jthread canceller = cancel_soon(parent);
      EXPECT_EQ(max(x * 2).item<double>(), 2);
    }
  });
  EXPECT_TRUE(shared.is_pending());
}

TEST(Cancel, WithNothingRunningStopsTheNextCallOnly) {
  Tenant tenant;
  const Array x = ones({4});
  const Array y = ones({large}) + 1;
  tenant.context.cancel();
  EXPECT_ERROR(CancelledError, x + x);
  EXPECT_EQ(sum(y).item<int>(), 2 * large);
}

TEST(Cancel, WhatTheInterruptCheckThrowsComesFromTheCall) {
  const Array total = endless(linspace(0, 1, 200'000));
  env().set_interrupt_check([] { throw std::domain_error("stop"); });
  EXPECT_ERROR(std::domain_error, eval(total), "stop");
  env().set_interrupt_check(nullptr);
}

TEST(Cancel, AfterAnyPassOfARotationLeavesBothVectorsOrNeitherChanged) {
  int cancelled = 0;
  for (int last_line = 1; last_line < 12; ++last_line) {
    const Array x = ones({large});
    const Array y = full({large}, 2.0);
    eval(x, y);
    {
      Tenant tenant;
      tenant.context.set_log_level(LogLevel::trace);
      int lines = 0;
      env().set_log_sink([&](LogLevel /*level*/, std::string_view /*line*/) {
        if (++lines == last_line) tenant.context.cancel();
      });
      cancelled += throws<CancelledError>([&] { blas::rot(x, y, 0, 1); }) ? 1 : 0;
      env().set_log_sink(nullptr);
    }
    const bool is_rotated = all(x == 2).item<bool>();
    EXPECT_TRUE(is_rotated ? all(y == -1) : all((x == 1) & (y == 2))) << last_line;
  }
  EXPECT_GT(cancelled, 0);
}

}  // namespace
}  // namespace ndfuse::test
