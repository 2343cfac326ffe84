// Logging, debugging, the profiler and the leak detector.
#include <cmath>

#include "support.hpp"

namespace ndfuse::test {
namespace {

using Lines = std::vector<std::string>;

bool has(const std::string& whole, const char* part) {
  return whole.find(part) != std::string::npos;
}

TEST(Log, TraceShowsEachCallOnceWithShapesAndDTypes) {
  Tenant tenant;
  LogCapture log;
  tenant.context.set_log_level(LogLevel::trace);
  const Array x = ones({2, 3}, {.dtype = float32});
  const Array y = stddev(x * 2, {.axis = 1});
  x(1, slice(0, none, 2)) += 1;
  reshape(y, {1, 2})(0, 0).item();
  EXPECT_EQ(log.take(), (Lines{"ones((2, 3), float32, 1)", "multiply(float32 (2, 3), 2)",
                               "std(float32 (2, 3), axes (1,))", "index(float32 (2, 3), [1, 0::2])",
                               "add(in place, float32 (2,), 1)", "reshape(float32 (2,), (1, 2))",
                               "index(float32 (1, 2), [0, 0])", "item(float32 ())"}));
  const ContextScope other{env().child()};
  sum(x);
  EXPECT_EQ(log.take(), Lines());
}

TEST(Log, TheErrorLevelShowsOnlyErrorsThatReachTheCaller) {
  Tenant tenant;
  LogCapture log;
  EXPECT_ERROR(ShapeError, ones({2}) + ones({3}));
  EXPECT_EQ(log.take(), Lines());
  tenant.context.set_log_level(LogLevel::error);
  tenant.context.set_max_primary_memory(5 * megabyte);
  const Array total = sum(megabytes(3));
  megabytes(3);
  EXPECT_ERROR(AxisError, mean(total, {.axis = 4}));
  EXPECT_EQ(log.take(), Lines{"mean: axis 4 is out of range for rank 0"});
}

TEST(Log, VerboseShowsPassesAndKernels) {
  Tenant tenant;
  const Array x = ones({50, 200});
  LogCapture log;
  tenant.context.set_verbose(true);
  eval(sum(exp(x * 2), {.axis = 1}));
  const Lines lines = log.take();
  ASSERT_EQ(lines.size(), 1U);
  EXPECT_PRED2(has, lines[0], "multiply, exp, sum: float64 (50, 200) reducing (200,)");
  EXPECT_PRED2(has, lines[0], (env().simd_target() + ": rows in cache").c_str());
}

TEST(Log, ASinkMayUseArraysAndThrow) {
  Tenant tenant;
  tenant.context.set_log_level(LogLevel::trace);
  tenant.context.set_verbose(true);
  const Array y = ones({large}) + 1;
  int calls = 0;
  env().set_log_sink([&](LogLevel /*level*/, std::string_view message) {
    ++calls;
    if (message.starts_with("pass")) eval(y);
    throw std::runtime_error(to_string(arange(2)));
  });
  eval(y);
  env().set_log_sink({});
  tenant.context.set_log_level(LogLevel::quiet);
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(values(y).back(), 2);
}

TEST(Debug, EveryOpFinishesAtItsCall) {
  Tenant tenant;
  const Array x = ones({large});
  EXPECT_TRUE((x + 1).is_pending());
  tenant.context.set_debug(true);
  for (const Array& y : {x + 1, var(x), astype(x, int8), clip(x, 0, 1), pow(x, 0.5), copy(x)}) {
    EXPECT_FALSE(y.is_pending());
  }
}

TEST(Debug, StopsAtTheOpThatMakesANonFiniteValue) {
  for (const std::int64_t size : {std::int64_t{3}, large}) {
    Tenant tenant;
    tenant.context.set_stop_at_non_finite(true);
    const Array x = arange(size, {.dtype = float64});
    EXPECT_ERROR(NonFiniteError, exp(sqrt(x - 1) * 2), "sqrt made a NaN", "float64");
    EXPECT_ERROR(NonFiniteError, 1 / x, "divide made an infinity");
    EXPECT_ERROR(NonFiniteError, astype(x * 1e9, float16), "astype made an infinity");
    EXPECT_ERROR(NonFiniteError, sum(full({size}, 1e308)), "sum made an infinity");
    EXPECT_ERROR(NonFiniteError, x /= 0, "divide made a NaN");
    const Array narrow = zeros({size}, {.dtype = float32});
    EXPECT_ERROR(NonFiniteError, narrow.assign(x * 1e99), "assign");
    EXPECT_EQ(x(2).item<int>(), 2);

    // What is only passed on does not stop it, nor hide what is made beside it.
    const Array masked = where(x == 1, -INFINITY, where(x == 0, NAN, x));
    EXPECT_TRUE(std::isnan(sum(masked * 2).item<double>()));
    EXPECT_ERROR(NonFiniteError, masked - masked, "subtract made a NaN");
  }
}

TEST(Profiler, RecordsPassesUnderTheirScopes) {
  Tenant tenant;
  const Array x = ones({100, 300}, {.dtype = float32});
  tenant.context.set_profiling(true);
  Array later;
  {
    const ProfileScope outer("step");
    later = x(slice(1, none)) + x(slice(0, -1));
    const ProfileScope inner("rows");
    eval(sum(exp(x), {.axis = 1}));
  }
  eval(later);
  tenant.context.set_profiling(false);
  eval(x * 2);

  const Profile profile = tenant.context.profile();
  ASSERT_EQ(profile.passes.size(), 2U);
  const ProfilePass& rows = profile.passes[0];
  EXPECT_EQ(
      std::tie(rows.scope, rows.ops, rows.shape, rows.reduced, rows.bytes_read, rows.bytes_written),
      std::tuple("step/rows", "exp, sum", Shape{100, 300}, Shape{300}, 120'000, 400));
  EXPECT_DOUBLE_EQ(rows.gigabytes_per_second(), 120'400 / rows.seconds / 1e9);
  EXPECT_EQ(profile.passes[1].scope, "step");
  EXPECT_EQ(profile.passes[1].bytes_read, 120'000);
  ASSERT_EQ(profile.scopes.size(), 2U);
  EXPECT_LT(profile.scopes[0].start, rows.start);
  EXPECT_GT(profile.scopes[0].seconds, rows.seconds);
  EXPECT_EQ(profile.memory.back().bytes, tenant.context.device_counter());
  EXPECT_PRED2(has, to_string(profile), "float32 (100, 300) reducing (300,): exp, sum");

  EXPECT_TRUE(env().profile().passes.empty());
  tenant.context.reset_profile();
  EXPECT_TRUE(tenant.context.profile().passes.empty());
}

[[gnu::noinline]] Array make_the_leak() { return zeros({10, 30}, {.dtype = int16}); }

TEST(Leaks, LiveStorageIsListedWithTheStackThatMadeIt) {
  Tenant tenant;
  const Array untracked = ones({7});
  tenant.context.set_detect_leaks(true);
  Array view = make_the_leak()(3);
  eval(ones({large}) + 1);
  const Array also_untracked = untracked(0);

  const std::vector<LiveStorage> live = tenant.context.live_storage();
  ASSERT_EQ(live.size(), 1U);
  EXPECT_EQ(std::tie(live[0].bytes, live[0].dtype, live[0].shape),
            std::tuple(600, int16, Shape{10, 30}));
  EXPECT_PRED2(has, live[0].stack, "make_the_leak");
  EXPECT_PRED2(has, env().leak_report(), "600 bytes in 1 x int16 (10, 30) on cpu");
  EXPECT_EQ(Context().leak_report(), "");
  view = Array();
  EXPECT_EQ(tenant.context.leak_report(), "");
}

}  // namespace
}  // namespace ndfuse::test
