#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "random_program.hpp"

namespace ndfuse::test {
namespace {

TEST(Threads, ManyReadOnePendingArray) {
  constexpr std::int64_t n = 100'000;
  const Array x = arange(n);
  for (int round = 0; round < rounds(30); ++round) {
    const Array a = x + round;
    const Array b = (a * 2) - min(a);
    on_threads(6, [&](int thread) {
      EXPECT_EQ((thread == 0 ? a(5) : x(5) + round).item<int>(), 5 + round);
      EXPECT_FALSE(explain(thread == 1 ? b : x).empty());
      EXPECT_EQ(sum(b + thread).item<std::int64_t>(), n * (n - 1 + round + thread));
    });
  }
}

TEST(Threads, WritersOfDisjointRowsDoNotRace) {
  const Array x = zeros({4, large});
  const int steps = rounds(100);
  on_threads(4, [&](int thread) {
    const Array row = x(thread);
    for (int step = 0; step < steps; ++step) {
      const Array before = row + 0;
      row += thread + 1;
      ASSERT_EQ(max(row - before).item<int>(), thread + 1);
    }
  });
  EXPECT_TRUE(same_bits(x(slice(), -1), arange(1.0, 5) * steps));
}

TEST(Threads, AWriteWaitsForAnotherThreadComputingAnEarlierResult) {
  for (int round = 0; round < rounds(60); ++round) {
    const Array x = ones({200'000});
    const Array total = sum(exp(x - 1) * x);
    on_threads(2, [&](int thread) {
      if (thread == 0) EXPECT_EQ(total.item<double>(), 200'000);
      else x(slice(-10, none)).assign(0);
    });
  }
}

// The broadcast is given a copy of `p`, but the pass that is under way still reads `p` itself.
TEST(Threads, AWriteUnderANamedBroadcastWaitsForAPassThatReadsIt) {
  const Array p = arange(500.0);
  eval(p);
  const Array differences = p(slice(), newaxis) - p;
  PassCounter counter;
  counter.before_first_pass = [&] {
    counter.passes.notify_all();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  };
  on_threads(2, [&](int thread) {
    if (thread == 0) {
      EXPECT_EQ(max(differences).item<double>(), 499);
    } else {
      counter.passes.wait(0);
      p.assign(0);
    }
  });
}

TEST(Threads, IndependentProgramsGiveWhatTheyGiveAlone) {
  on_threads(4, [](int thread) {
    for (int seed = thread; seed < rounds(40); seed += 4) {
      const ProgramResults fused = run_random_program(seed, 20'000, false);
      Tenant plain;
      plain.context.set_fusion(false);
      EXPECT_TRUE(same_bits(fused, run_random_program(seed, 20'000, false))) << "seed " << seed;
    }
  });
}

TEST(Threads, AForkedChildComputesWhileTheParentIsBusy) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "the sanitizers' own allocator can be left locked in a child";
#endif
  const Array x = linspace(0, 1, 1 << 21);
  const auto expected = sum(sin(x)).item<double>();
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) eval(sum(cos(x)), x + 1);
  });
  for (int round = 0; round < 20; ++round) {
    const Array pending = sum(sin(x));
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(pending.item<double>() == expected ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
    EXPECT_EQ(pending.item<double>(), expected);
  }
}

TEST(Threads, ALogSinkMayFork) {
  const Array x = ones({large}) + 1;
  double total = 0;
  std::vector<pid_t> children;
  bool is_child = false;
  env().set_log_sink([&](LogLevel /*level*/, std::string_view /*line*/) {
    if (is_child) return;
    children.push_back(fork());
    is_child = children.back() == 0;
    if (is_child) alarm(60);
  });
  {
    Tenant tenant;
    tenant.context.set_log_level(LogLevel::trace);
    total = sum(matmul(reshape(x, {100, -1}), reshape(x, {-1, 100}))).item<double>();
  }
  constexpr double expected = 4.0 * large * 100;
  if (is_child) _exit(total == expected ? 0 : 1);
  env().set_log_sink(nullptr);
  EXPECT_EQ(total, expected);
  EXPECT_GT(children.size(), 2);
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace ndfuse::test
