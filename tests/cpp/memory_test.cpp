#include "core/memory.hpp"
#include "support.hpp"

namespace ndfuse::test {
namespace {

TEST(Memory, AnArrayChargesItsContextAndTheAncestors) {
  const std::int64_t before = env().device_counter();
  const Context parent;
  const Context child = parent.child();
  Array x;
  {
    const ContextScope scope(child);
    const Array input = megabytes(2);
    x = input + 1;
    eval(x);
  }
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

TEST(Memory, APassWritesOverAnInputThatNothingElseReaches) {
  const Array q = sin(reshape(arange(1024.0 * 8), {1024, 8}));
  const Array scores = matmul(q, q.mT());
  const Array expected = softmax(scores);
  eval(expected);
  EXPECT_TRUE(same_bits(scores, matmul(q, q.mT())));
  Tenant tenant;
  tenant.context.set_max_primary_memory(10 * megabyte);
  const Array found = softmax(matmul(q, q.mT()));
  eval(found);
  EXPECT_TRUE(same_bits(found, expected));
}

TEST(Memory, RangesAreNotStored) {
  Tenant tenant;
  tenant.context.set_max_primary_memory(megabyte);
  EXPECT_EQ(sum(arange(4'000'000) % 2).item<std::int64_t>(), 2'000'000);
  EXPECT_NEAR(mean(linspace(0, 3, 4'000'000)).item<double>(), 1.5, 1e-12);
}

TEST(Memory, HalfPrecisionWeightsAreWidenedInBlocks) {
  for (const DType dtype : {float16, bfloat16}) {
    const Array weights = astype(reshape(arange(9001 * 700) % 7, {9001, 700}), dtype);
    for (const Array& w : {weights, Array(weights.T())}) {
      for (const Shape& shape : {Shape{w.shape(1)}, Shape{w.shape(1), 3}, Shape{w.shape(1), 40}}) {
        const Array x = astype(random::Generator(0).standard_normal({.size = shape}) > 0, float32);
        const Array expected = matmul(astype(w, float32), x);
        eval(expected, w, x);
        Tenant tenant;
        tenant.context.set_max_primary_memory(8 * megabyte);
        EXPECT_TRUE(same_bits(matmul(w, x), expected));
        if (x.ndim() == 2) {
          EXPECT_TRUE(same_bits(matmul(x.T(), w.T()), expected.T()));
        }
      }
    }
  }
}

TEST(Memory, WhatTheSystemRefusesIsATypedError) {
  const std::int64_t before = env().device_counter();
  EXPECT_ERROR(MemoryLimitError, empty({std::int64_t{1} << 57U}), "the system refused");
  EXPECT_EQ(env().device_counter(), before);
}

TEST(Memory, ThePoolReusesBlocksUntilTrimmed) {
  env().trim();
  megabytes(4);
  const std::int64_t kept = env().pool_bytes();
  EXPECT_GE(kept, 4 * megabyte);
  megabytes(4);
  EXPECT_EQ(env().pool_bytes(), kept);
  env().trim();
  EXPECT_EQ(env().pool_bytes(), 0);
}

TEST(Memory, ThePoolKeepsToItsCapAndCountsAgainstTheLimit) {
  const MemoryLimit usual = env().max_pool_memory();
  ASSERT_TRUE(usual.has_value());
  env().set_max_pool_memory("10M");
  for (const int size : {3, 4, 5, 11}) megabytes(size);
  EXPECT_GE(env().pool_bytes(), 9 * megabyte);
  EXPECT_LE(env().pool_bytes(), 10 * megabyte);
  env().set_max_primary_memory(env().device_counter() + (13 * megabyte));
  const Array x = megabytes(7);
  EXPECT_LE(env().pool_bytes(), 6 * megabyte);
  env().set_max_primary_memory(none);
  env().set_max_pool_memory(usual);
}

TEST(Memory, LimitsAreViewsOfOneMechanism) {
  Context context;
  constexpr Device gpu = {DeviceKind::cuda, 3};
  context.set_max_primary_memory("4GiB");
  EXPECT_EQ(context.group_limit(MemoryGroup::host), 4096 * megabyte);
  EXPECT_EQ(context.device_limit(Device{}), 4096 * megabyte);
  context.set_device_limit(Device{}, none);
  EXPECT_EQ(context.max_primary_memory(), none);
  context.set_group_limit(MemoryGroup::cuda, 0);
  EXPECT_EQ(context.max_special_memory(), 0);
  context.set_max_device_memory(7U);
  EXPECT_EQ(context.max_device_memory(), 7);
  EXPECT_EQ(context.device_limit(gpu), 7);
  EXPECT_ERROR(ArgumentError, context.set_max_device_memory(-1), "-1");
  EXPECT_ERROR(DeviceError, context.set_device_limit({DeviceKind::cuda, 64}, 1), "cuda:64");
}

TEST(Memory, SizesAsText) {
  for (const auto& [size, bytes] : {std::pair{"0", 0LL},
                                    {"4096", 4096},
                                    {"512M", 512LL << 20},
                                    {"4GiB", 4LL << 30},
                                    {" 1.5 gib ", 3LL << 29},
                                    {"2kB", 2000},
                                    {"1e9", 1'000'000'000},
                                    {"1Ti", 1LL << 40},
                                    {"7b", 7}}) {
    EXPECT_EQ(parse_limit(size), bytes) << size;
  }
  EXPECT_EQ(parse_limit("None"), none);
  for (const char* size :
       {"", "M", "-1", "1.5", "1,5G", "4GG", "4 X", "inf", "nan", "1e19", "9999999T", "0x10"}) {
    EXPECT_ERROR(ArgumentError, parse_limit(size), size);
  }
}

/// A GPU that gives out addresses and no memory.
struct PretendSource : MemorySource {
  explicit PretendSource(int index) : MemorySource({DeviceKind::cuda, index}) {}
  std::unique_ptr<DeviceMemory> obtain(std::int64_t bytes) override {
    return bytes < 1000 ? std::make_unique<DeviceMemory>() : nullptr;
  }
};

TEST(Memory, AGpuIsHeldToItsOwnLimitAndItsGroups) {
  Context parent;
  Context child = parent.child();
  ContextState& payer = *detail::ContextAccess::state(child);
  PretendSource first(0);
  PretendSource second(1);
  parent.set_max_special_memory(100);
  child.set_max_device_memory(70);
  child.set_max_primary_memory(0);
  {
    const Buffer a(payer, 60, first);
    EXPECT_ERROR(MemoryLimitError, Buffer(payer, 11, first), "cuda:0", "60", "70",
                 "max_device_memory");
    EXPECT_ERROR(MemoryLimitError, Buffer(payer, 41, second), "cuda:1", "60", "100",
                 "max_special_memory");
    const Buffer b(payer, 40, second);
    EXPECT_EQ(parent.device_counter(first.device()), 60);
    EXPECT_EQ(child.device_counter(second.device()), 40);
    EXPECT_EQ(child.device_counter(), 0);
  }
  parent.set_max_special_memory(none);
  child.set_device_limit(second.device(), none);
  EXPECT_ERROR(MemoryLimitError, Buffer(payer, 1000, second), "the system refused");
  EXPECT_EQ(Buffer(payer, 500, second).bytes(), 500);
  EXPECT_EQ(parent.device_peak(first.device()), 60);
  EXPECT_EQ(parent.device_peak(second.device()), 500);
  EXPECT_EQ(payer.all_gpus.used(), 0);
  EXPECT_EQ(root_context().all_gpus.used(), 0);
}

TEST(Memory, EightTenantsDoNotDisturbEachOther) {
  constexpr std::int64_t n = 200'000;
  const Array shared = arange(n) + 1;
  eval(shared);
  const std::int64_t before = env().device_counter();
  on_threads(8, [&](int thread) {
    Tenant tenant;
    const bool starved = thread % 3 == 0;
    tenant.context.set_max_primary_memory(starved ? megabyte : 8 * megabyte);
    tenant.context.set_max_threads(1 + (thread % 2));
    tenant.context.set_profiling(thread == 1);
    tenant.context.set_detect_leaks(thread == 2);
    for (int round = 0; round < rounds(20); ++round) {
      const Array y = shared * thread;
      if (starved) EXPECT_ERROR(MemoryLimitError, y += 1, "1048576");
      else y += 1;
      EXPECT_EQ(sum(y).item<std::int64_t>(), (thread * n * (n + 1) / 2) + (starved ? 0 : n));
    }
    EXPECT_EQ(tenant.context.device_counter(), 0);
    EXPECT_LE(tenant.context.device_peak(), tenant.context.max_primary_memory());
  });
  EXPECT_EQ(env().device_counter(), before);
}

}  // namespace
}  // namespace ndfuse::test
