// When loops are generated, and the executable memory that they are kept in.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <fstream>
#include <sstream>

#include "support.hpp"

namespace ndfuse::test {
namespace {

/// The bytes of the mappings that have no file, and these permissions.
std::int64_t anonymous_bytes(const std::string& permissions) {
  std::ifstream maps("/proc/self/maps");
  std::int64_t total = 0;
  for (std::string line; std::getline(maps, line);) {
    std::istringstream fields(line);
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    char dash = 0;
    std::array<std::string, 5> rest;
    fields >> std::hex >> begin >> dash >> end >> rest[0] >> rest[1] >> rest[2] >> rest[3] >>
        rest[4];
    if (rest[0] == permissions && rest[4].empty()) total += static_cast<std::int64_t>(end - begin);
  }
  return total;
}

std::int64_t code_bytes() { return anonymous_bytes("r-xp"); }

/// Whether a program whose structure is particular to `number` gives the right result.
bool computes_rightly(int number, std::int64_t count = large, std::int64_t scalar = 3) {
  Array x = arange(count);
  eval(x);
  std::int64_t last = count - 1;
  for (int bit = 0; bit < 12; ++bit) {
    x = (number >> bit & 1) != 0 ? x + scalar : x ^ scalar;
    last = (number >> bit & 1) != 0 ? last + scalar : last ^ scalar;
  }
  return x(-1).item<std::int64_t>() == last;
}

class LoopCache : public testing::Test {
  void SetUp() override {
    if (env().simd_target() == "baseline")
      GTEST_SKIP() << "there is no generator for this processor";
    // Other tests may have filled the cache. It is emptied when it next generates a loop.
    static int unused = 3000;
    tuning.generated_code_bytes = 0;
    computes_rightly(++unused);
    tuning.generated_code_bytes = Tuning().generated_code_bytes;
  }

  Engine engine_;
};

TEST_F(LoopCache, NewSizesAndScalarsGenerateNothing) {
  const std::int64_t before = code_bytes();
  EXPECT_TRUE(computes_rightly(4001));
  const std::int64_t after = code_bytes();
  EXPECT_GT(after, before);
  for (const std::int64_t count : {4999, 65'536, 300'007})
    EXPECT_TRUE(computes_rightly(4001, count, count / 7));
  EXPECT_EQ(code_bytes(), after);
  EXPECT_EQ(anonymous_bytes("rwxp"), 0);
}

TEST_F(LoopCache, TheSettingTurnsItOffAndExplainAndTheLogSaySo) {
  const Array x = linspace(0, 1, large);
  eval(x);
  const std::int64_t before = code_bytes();
  for (const bool on : {false, true}) {
    Tenant tenant;
    tenant.context.set_codegen(on);
    const Array y = special::erf(cosh(x) + x) * x;
    const std::string path =
        on ? "generated loops 2, kernel calls 1" : "generated loops 0, kernel calls 4";
    EXPECT_NE(explain(y).find(path), std::string::npos) << explain(y);
    EXPECT_EQ(code_bytes(), before);
    LogCapture log;
    tenant.context.set_verbose(true);
    eval(y);
    EXPECT_NE(log.take().at(0).find(path), std::string::npos);
    EXPECT_EQ(code_bytes() > before, on);
  }
}

TEST_F(LoopCache, StaysBoundedWhileThreadsRunWhatItEvicts) {
  tuning.generated_code_bytes = 32 << 10;
  on_threads(4, [](int thread) {
    for (int number = 0; number < 150; ++number)
      EXPECT_TRUE(computes_rightly((number * (thread + 1)) % 97));
  });
  EXPECT_TRUE(computes_rightly(4002));
  EXPECT_LE(code_bytes(), tuning.generated_code_bytes);
}

/// Whether `check` holds in a forked child.
bool holds_in_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST_F(LoopCache, AForkedChildGeneratesWhileTheParentDoes) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "the sanitizers' own allocator can be left locked in a child";
#endif
  tuning.generated_code_bytes = 32 << 10;
  const std::jthread busy([](const std::stop_token& stop) {
    for (int number = 0; !stop.stop_requested(); ++number) computes_rightly(number);
  });
  for (int round = 0; round < 30; ++round) {
    ASSERT_TRUE(holds_in_child([&] { return computes_rightly(round) && computes_rightly(4003); }));
  }
}

/// Has `mprotect` refuse this thread executable memory, as SELinux or systemd may.
bool refuse_executable_memory() {
  std::array<sock_filter, 6> filter = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program = {filter.size(), filter.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

TEST_F(LoopCache, KernelsRunWhereExecutableMemoryIsRefused) {
  if (!holds_in_child(refuse_executable_memory)) GTEST_SKIP() << "this system has no seccomp";
  EXPECT_TRUE(holds_in_child([] {
    const std::int64_t before = code_bytes();
    return refuse_executable_memory() && computes_rightly(4004) && computes_rightly(4005) &&
           code_bytes() == before &&
           explain(linspace(0, 1, large) * 2).find("generated loops 0") != std::string::npos;
  }));
}

}  // namespace
}  // namespace ndfuse::test
