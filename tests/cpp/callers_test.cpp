// What threads keep for themselves so that they do not meet, and what happens when they do.
#include <barrier>
#include <thread>

#include "core/threads.hpp"
#include "support.hpp"

namespace ndfuse::test {
namespace {

TEST(Callers, PendingArraysOfSeveralThreadsMeetInOneExpression) {
  constexpr int count = 4;
  for (int round = 0; round < rounds(30); ++round) {
    std::array<Array, count> stored;
    std::array<Array, count> pending;
    std::barrier together(count);
    on_threads(count, [&](int thread) {
      stored[thread] = full({large}, thread);
      pending[thread] = stored[thread] * 2;
      together.arrive_and_wait();
      const int next = (thread + 1) % count;
      const Array both = pending[thread] + pending[next];
      if (round % 2 == 0) stored[next].assign(-1);
      EXPECT_EQ(sum(both).item<std::int64_t>(), 2 * large * (thread + next));
    });
  }
}

TEST(Callers, ABudgetIsExactWhateverThreadsHaveFreed) {
  Tenant tenant;
  const auto kilobytes = [](std::int64_t count) { return empty({count << 10U}, {.dtype = uint8}); };
  tenant.context.set_max_primary_memory(96 << 10U);
  std::array<Array, 6> kept;
  on_threads(6, [&](int thread) {
    const ContextScope scope(tenant.context);
    for (int step = 0; step < rounds(300); ++step) EXPECT_EQ(kilobytes(16).size(), 16 << 10U);
    kept[thread] = kilobytes(8);
  });
  EXPECT_EQ(tenant.context.device_counter(), 48 << 10U);
  EXPECT_ERROR(MemoryLimitError, kilobytes(49));
  const Array rest = kilobytes(48);
  EXPECT_EQ(tenant.context.device_peak(), 96 << 10U);
}

TEST(Callers, FreedBytesDoNotCountTowardsThePeak) {
  Tenant tenant;
  for (int turn = 0; turn < 5; ++turn) {
    std::jthread([&] {
      const ContextScope scope(tenant.context);
      EXPECT_EQ(empty({1024}).size(), 1024);
    }).join();
  }
  EXPECT_EQ(tenant.context.device_peak(), 8192);
  EXPECT_EQ(tenant.context.device_counter(), 0);
}

// There are more callers than the board of the pool has places.
TEST(Callers, EachWorkerOfEachLoopRunsOnce) {
  const Engine engine;
  env().set_max_threads(4);
  on_threads(70, [&](int thread) {
    for (int round = 0; round < rounds(20); ++round) {
      std::vector<int> calls(1 + ((thread + round) % 5));
      run_workers(static_cast<int>(calls.size()), [&](int worker) {
        std::this_thread::yield();
        ++calls[worker];
      });
      ASSERT_EQ(calls, std::vector(calls.size(), 1));
    }
  });
}

}  // namespace
}  // namespace ndfuse::test
