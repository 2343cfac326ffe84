#include "core/pool.hpp"
#include "support.hpp"

namespace ndfuse::test {
namespace {

constexpr std::int64_t megabyte = 1 << 20;

Array megabytes(std::int64_t count) { return ones({count * megabyte}, {.dtype = uint8}); }

TEST(Memory, AnArrayChargesItsContextAndTheAncestors) {
  const std::int64_t before = env().device_counter();
  const Context parent;
  const Context child = parent.child();
  Array x;
  {
    const ContextScope scope(child);
    x = megabytes(2) + 1;
  }
  eval(x);
  EXPECT_EQ(child.device_counter(), 2 * megabyte);
  EXPECT_EQ(parent.device_counter(), 2 * megabyte);
  EXPECT_EQ(env().device_counter(), before + (2 * megabyte));
  x = Array();
  EXPECT_EQ(env().device_counter(), before);
  EXPECT_GE(child.device_peak(), 4 * megabyte);
}

TEST(Memory, ALimitIsReportedByTheCallThatNeedsTheBytes) {
  Tenant tenant;
  tenant.context.set_max_primary_memory(5 * megabyte);
  const Array x = megabytes(3);
  const Array y = x + 1;
  try {
    eval(y);
    FAIL();
  } catch (const MemoryLimitError& error) {
    EXPECT_EQ(error.requested(), 3 * megabyte);
    EXPECT_EQ(error.in_use(), 3 * megabyte);
    EXPECT_EQ(error.allowed(), 5 * megabyte);
  }
  EXPECT_EQ(sum(y).item<std::int64_t>(), 6 * megabyte);
  EXPECT_ERROR(MemoryLimitError, x.assign(7), "max_primary_memory");
  tenant.context.set_max_primary_memory(none);
  EXPECT_EQ(x(0).item<int>(), 1);
  EXPECT_EQ(y(0).item<int>(), 2);
}

TEST(Memory, AtTheLimitPendingWorkThatHoldsMemoryIsDoneFirst) {
  Tenant tenant;
  tenant.context.set_max_primary_memory(5 * megabyte);
  const Array total = sum(megabytes(3));
  ASSERT_TRUE(total.is_pending());
  EXPECT_EQ(megabytes(3).size(), 3 * megabyte);
  EXPECT_EQ(total.item<std::int64_t>(), 3 * megabyte);
}

TEST(Memory, WhatTheSystemRefusesIsATypedError) {
  const std::int64_t before = env().device_counter();
  EXPECT_ERROR(MemoryLimitError, empty({std::int64_t{1} << 57U}), "the system refused");
  EXPECT_EQ(env().device_counter(), before);
}

TEST(Memory, ThePoolReusesBlocksUntilTrimmed) {
  env().trim();
  megabytes(4);
  const std::int64_t kept = pool::kept_bytes();
  EXPECT_GE(kept, 4 * megabyte);
  megabytes(4);
  EXPECT_EQ(pool::kept_bytes(), kept);
  env().trim();
  EXPECT_EQ(pool::kept_bytes(), 0);
}

}  // namespace
}  // namespace ndfuse::test
