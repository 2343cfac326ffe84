// Kinds of fault that other array libraries have shipped.
#include <cmath>
#include <limits>

#include "support.hpp"

namespace ndfuse::test {
namespace {

using Values = std::vector<double>;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Each runs as it stands, and again with small arrays sent through the graph.
class KnownFault : public testing::TestWithParam<bool> {
  void SetUp() override {
    if (GetParam()) tuning.eager_elements = 0;
  }
  Engine engine_;
};

TEST_P(KnownFault, InPlaceWriteOverlapsItsInput) {
  const Array x = reshape(arange(128 * 128), {128, 128});
  x += x.T();
  const auto result = x.read<std::int64_t, 2>();
  for (int i = 0; i < 128; ++i) {
    for (int j = 0; j < 128; ++j) ASSERT_EQ(result(i, j), 129 * (i + j));
  }
}

TEST_P(KnownFault, SumDriftsAlongASlowAxis) {
  for (const Shape& shape :
       {Shape{1 << 18, 3}, {1 << 16, 70}, {3, 1 << 18}, {2, 1 << 17, 2}, {100, 16'000}}) {
    for (const auto& [dtype, error] :
         {std::pair{float32, 1e-6}, {float64, 2e-15}, {complex64, 1e-6}}) {
      const Array x = full(shape, 0.1, {.dtype = dtype});
      for (int axis = 0; axis < x.ndim(); ++axis) {
        const Array average = mean(x, {.axis = axis});
        EXPECT_TRUE(is_close(average, full_like(average, 0.1), error))
            << shape << " along " << axis;
      }
    }
  }
}

TEST_P(KnownFault, IndexReductionStepsOverNaN) {
  const Array x = asarray({2.0, 9.0, nan, -4.0, nan});
  EXPECT_EQ(argmax(x).item<int>(), 2);
  EXPECT_EQ(argmin(x).item<int>(), 2);
  EXPECT_TRUE(std::isnan(max(x).item<double>()));
  for (const Shape& shape :
       {Shape{1, 70}, {70, 1}, {70, 70}, {200'001, 1}, {50'001, 3}, {20, 300}}) {
    for (const DType dtype : {float16, float32, float64, complex64}) {
      const Array y = ones(shape, {.dtype = dtype});
      const Array down = shape[0] == 1 ? y.T() : y;
      const std::int64_t first = down.shape(0) * 2 / 3;
      down(0).assign(9);
      down(1).assign(-4);
      down(slice(first, none, 5)).assign(nan);
      EXPECT_TRUE(same_bits(argmax(down, {.axis = 0}), full({down.shape(1)}, first))) << shape;
      EXPECT_TRUE(same_bits(argmin(down, {.axis = 0}), full({down.shape(1)}, first))) << shape;
      EXPECT_TRUE(all(isnan(min(down, {.axis = 0})) & isnan(max(down, {.axis = 0})))) << shape;
    }
  }
}

TEST_P(KnownFault, EmptyReduction) {
  const Array x = ones({0, 3});
  EXPECT_TRUE(same_bits(sum(x, {.axis = {0, 1}, .keepdims = true}), asarray({{0.0}})));
  EXPECT_EQ(values(prod(x, {.axis = 0})), Values({1, 1, 1}));
  EXPECT_EQ(max(x, {.axis = 1}).shape(), Shape({0}));
  EXPECT_TRUE(all(x));
  EXPECT_FALSE(any(x));
  EXPECT_TRUE(std::isnan(mean(x).item<double>()));
  EXPECT_ERROR(ShapeError, max(x, {.axis = 0}), "max", "(0, 3)");
  EXPECT_ERROR(ShapeError, argmin(x), "argmin");
}

TEST(KnownFaults, PositionsWrapAt32Bits) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "its shadow memory would take 8 GB";
#endif
  constexpr std::int64_t edge = std::int64_t{1} << 31U;
  const Array x = zeros({edge + 9}, {.dtype = int8});
  x(edge + 5).assign(1);
  EXPECT_EQ(argmax(x).item<std::int64_t>(), 2147483653);
  EXPECT_EQ(values(x(slice(edge + 4, edge + 7)) + 1), Values({1, 2, 1}));
}

TEST_P(KnownFault, IntegerDivisionTraps) {
  const Array x = asarray<std::int64_t>({std::numeric_limits<std::int64_t>::min(), 6});
  EXPECT_EQ(values(floor_divide(x, -1)), Values({-0x1p63, -6}));
  EXPECT_EQ(values(x % -1), Values({0, 0}));
  EXPECT_EQ(values(floor_divide(x, 0)), Values({0, 0}));
  EXPECT_EQ(values(x % 0), Values({0, 0}));
  EXPECT_EQ(values(floor_divide(asarray({std::numeric_limits<int>::min()}), -1)),
            Values({-0x1p31}));
}

TEST_P(KnownFault, RemainderHasTheSignOfC) {
  for (const DType dtype : {int8, int64, float16, float32, float64}) {
    const Array dividends = asarray({-8, 8, -8}, {.dtype = dtype});
    EXPECT_EQ(values(remainder(dividends, asarray({3, -3, -3}, {.dtype = dtype}))),
              Values({1, -1, -2}));
  }
}

TEST_P(KnownFault, NarrowAccumulator) {
  for (const DType dtype : {float16, bfloat16, int8, uint8}) {
    EXPECT_EQ(mean(full({30000}, 3, {.dtype = dtype})).item<double>(), 3) << dtype;
  }
  EXPECT_EQ(sum(ones({70'000}, {.dtype = bool_})).item<int>(), 70'000);
}

TEST_P(KnownFault, VarianceCancels) {
  const Array x = asarray({{30001.0F}, {30002.0F}, {30003.0F}});
  EXPECT_TRUE(same_bits(var(x, {.axis = 0, .correction = 1}), asarray({1.0F})));
  EXPECT_EQ(var(1e9 + (arange(100'000) % 2)).item<double>(), 0.25);
}

TEST_P(KnownFault, SimdTailDiffersFromBody) {
  for (ir::Backend* backend : simd_backends()) {
    const Engine engine(*backend);
    for (int n = 1; n <= 70; ++n) {
      EXPECT_EQ(values(remainder(full({n}, 0x1p40, {.dtype = float32}), 7)), Values(n, 2)) << n;
    }
  }
}

TEST_P(KnownFault, PendingArrayMeetsItsOwnTranspose) {
  const Array c = (reshape(arange(3.0), {3, 1}) * 2) + 1;
  EXPECT_EQ(values((c * c) + (c.T() * c.T())), Values({2, 10, 26, 10, 18, 34, 26, 34, 50}));
}

TEST_P(KnownFault, PlanCacheConfusesTwoWirings) {
  const Array x = asarray({4.0});
  for (const bool adds_p : {true, false}) {
    const Array p = x + 1;
    const Array q = x + 3;
    EXPECT_EQ(((p * q) + (adds_p ? p : q)).item<double>(), adds_p ? 40 : 42);
  }
}

TEST_P(KnownFault, OverlapWithUnequalSteps) {
  const Array a = arange(12);
  a(slice(0, 12, 2)).assign(a(slice(2, 8)));
  EXPECT_EQ(values(a), Values({2, 1, 3, 3, 4, 5, 5, 7, 6, 9, 7, 11}));
}

INSTANTIATE_TEST_SUITE_P(, KnownFault, testing::Bool(),
                         [](const auto& lazy) { return lazy.param ? "Pending" : "Usual"; });

}  // namespace
}  // namespace ndfuse::test
