#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "core/machine.hpp"
#include "core/thread_lease.hpp"
#include "core/threads.hpp"
#include "support.hpp"

namespace ndfuse::test {
namespace {

/// The threads that the last pass of `x` ran on, by the verbose log.
int threads_for(const Array& x) {
  LogCapture log;
  current_context().set_verbose(true);
  eval(x);
  current_context().set_verbose(false);
  const std::string line = log.take().back();
  return std::stoi(line.substr(line.find("threads ") + 8));
}

TEST(ThreadSettings, CapsNest) {
  const Engine engine;
  env().set_max_threads(8);
  Tenant tenant;
  const Array x = ones({1 << 21});
  EXPECT_EQ(threads_for(x + 1), 8);
  tenant.context.set_max_threads(5);
  EXPECT_EQ(threads_for(x + 1), 5);
  tenant.context.set_max_master_threads(3);
  EXPECT_EQ(threads_for(x + 1), 3);
  env().set_max_threads(2);
  EXPECT_EQ(threads_for(x + 1), 2);
  EXPECT_EQ(tenant.context.max_master_threads(), 2);
  EXPECT_ERROR(ArgumentError, tenant.context.set_max_master_threads(0), "max_master_threads", "0");
}

TEST(ThreadSettings, OperationsOfOneContextShareItsCap) {
  const Engine engine;
  env().set_max_threads(8);
  Context parent;
  parent.set_max_threads(4);
  const Context child = parent.child();
  const ContextScope scope(child);
  const Array x = ones({1 << 21});
  {
    const ThreadLease other(*detail::ContextAccess::state(parent), 3);
    EXPECT_EQ(threads_for(x + 1), 1);
  }
  EXPECT_EQ(threads_for(x + 1), 4);
}

TEST(ThreadSettings, ThePoolHasMaxThreads) {
  const Engine engine;
  for (const std::size_t size : {1, 3, 2}) {
    env().set_max_threads(static_cast<int>(size));
    std::atomic<std::size_t> working = 0;
    std::atomic<bool> filled = false;
    run_workers(8, [&](int /*worker*/) {
      const std::size_t now = ++working;
      EXPECT_LE(now, size);
      if (now == size) filled = true;
      while (!filled) std::this_thread::yield();
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      --working;
    });
  }
}

TEST(ThreadSettings, Thresholds) {
  const Engine engine;
  env().set_max_threads(8);
  Tenant tenant;
  const Array x = ones({60, 1000});
  tenant.context.set_elementwise_threshold(20'000);
  EXPECT_EQ(threads_for(pow(x, x)), 3);
  EXPECT_EQ(threads_for(x + x), 1);
  tenant.context.set_elementwise_threshold(1);
  EXPECT_EQ(threads_for(sum(x, {.axis = 1})), 8);
  tenant.context.set_tad_threshold(12);
  EXPECT_EQ(threads_for(sum(x, {.axis = 1})), 5);
  EXPECT_EQ(threads_for(x + x), 8);
  tenant.context.set_tad_threshold(2000);
  EXPECT_EQ(threads_for(sum(x, {.axis = 0})), 1);
  EXPECT_ERROR(ArgumentError, tenant.context.set_tad_threshold(-1), "tad_threshold", "-1");
}

TEST(ThreadSettings, TheDefaultKeepsToAffinityAndControlGroups) {
  const std::string root = testing::TempDir() + "machine" + std::to_string(getpid());
  const auto write = [&](const std::string& file, const char* contents) {
    std::filesystem::create_directories(std::filesystem::path(root + file).parent_path());
    std::ofstream(root + file) << contents;
  };
  const int all = available_processors(root);
  write("/proc/self/cgroup", "4:memory:/box\n3:cpu,cpuacct:/unseen/here\n0::/a/b\n");
  write("/sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  write("/sys/fs/cgroup/a/b/memory.max", "max\n");
  write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(available_processors(root), all);
  write("/sys/fs/cgroup/a/cpu.max", "50000 100000\n");
  EXPECT_EQ(available_processors(root), 1);
  write("/sys/fs/cgroup/a/cpu.max", "150000 100000\n");
  EXPECT_EQ(available_processors(root), std::min(all, 2));
  write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(available_processors(root), 1);
  write("/sys/fs/cgroup/a/memory.max", "5000\n");
  EXPECT_EQ(available_memory(root), 5000);
  write("/sys/fs/cgroup/memory/box/memory.limit_in_bytes", "4000\n");
  EXPECT_EQ(available_memory(root), 4000);
  std::filesystem::remove_all(root);

  on_threads(1, [](int /*thread*/) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(available_processors(), 1);
  });
}

}  // namespace
}  // namespace ndfuse::test
