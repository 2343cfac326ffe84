// The user's own loops: `scan`, `map_tiles` and `parallel_for`.
#include <set>
#include <thread>

#include "support.hpp"

namespace ndfuse::test {
namespace {

/// Two carries that feed each other, a constant array, and outputs of two widths.
ScanResult mixed(const std::vector<Array>& carry, const std::vector<Array>& xs) {
  const Array next = where(xs[0] > carry[1], carry[0] + xs[0], carry[1] - (xs[0] * xs[1]));
  return {{carry[1], minimum(next, 50)}, {next, next > 0}};
}

TEST(Scan, EachBackEndAgreesWithTheStepsTakenInTurn) {
  std::vector<ir::Backend*> backends = simd_backends();
  backends.push_back(&reference_backend());
  random::Generator rng(0);
  for (const DType dtype : {int16, int32, float32, float64}) {
    for (const std::int64_t width : {1, 3, 8, 16, 45, 700}) {
      const auto draw = [&](const Shape& shape) {
        return astype(rng.standard_normal({.size = shape}) * 9, dtype);
      };
      const std::vector<Array> init = {draw({width}), draw({width})};
      const std::vector<Array> xs = {draw({33, width}), draw({33})};
      ScanResult step = {init, {}};
      std::vector<Array> rows;
      for (int t = 0; t < 33; ++t) {
        step = mixed(step.carry, {xs[0](t), xs[1](t)});
        rows.push_back(step.ys[0]);
      }
      for (ir::Backend* backend : backends) {
        const Engine engine(*backend);
        const ScanResult found = scan(mixed, init, xs);
        EXPECT_TRUE(same_bits(found.carry[0], step.carry[0])) << dtype << width;
        EXPECT_TRUE(same_bits(found.carry[1], step.carry[1]));
        EXPECT_TRUE(same_bits(found.ys[0], stack(rows)));
        EXPECT_TRUE(same_bits(found.ys[1], stack(rows) > 0));
      }
    }
  }
}

TEST(Scan, OneArrayNeedsNoLists) {
  const auto add = [](const Array& total, const Array& x) { return std::pair(total + x, total); };
  const auto [last, before] = scan(add, asarray(0.0), arange(4.0), {.reverse = true});
  EXPECT_EQ(last.item<double>(), 6);
  EXPECT_EQ(values(before), (std::vector<double>{6, 5, 3, 0}));
}

void scaled_sum(std::span<double> out, std::span<const double> a,
                std::span<const double> b) noexcept {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = (2 * a[i]) + b[i];
}

TEST(MapTiles, FusesWithTheOpsAroundIt) {
  const Array x = reshape(arange(400 * large), {400, large});
  const Array y = arange(1.0 * large);
  eval(x, y);
  const auto expected = sum((2 * (x + 1)) + y - 3).item<double>();
  const Tenant tenant;
  const PassCounter counter;
  EXPECT_EQ(sum(map_tiles<double>(scaled_sum, x + 1, y) - 3).item<double>(), expected);
  EXPECT_LE(counter.passes, 2);
  EXPECT_LT(tenant.context.device_peak(), megabyte);
}

TEST(MapTiles, EachFunctionKeepsItsOwnState) {
  const auto adding = [](const Array& x, float amount) {
    return map_tiles<float>(
        [amount](std::span<float> out, std::span<const float> in) noexcept {
          std::ranges::transform(in, out.begin(), [&](float value) { return value + amount; });
        },
        x);
  };
  for (const std::int64_t size : {std::int64_t{0}, std::int64_t{3}, large, 100 * large}) {
    for (const float amount : {1.0F, 2.0F, 3.0F}) {
      const Array x = astype(arange(size), float32);
      EXPECT_TRUE(same_bits(adding(x, amount) * adding(x, -amount), (x + amount) * (x - amount)));
    }
  }
  EXPECT_ERROR(GradientError, grad([&](const Array& x) { return sum(adding(x, 1)); })(ones({3})));
}

TEST(ParallelFor, CoversTheRangeOnTheThreadsOfItsContext) {
  Tenant tenant;
  tenant.context.set_max_threads(1);
  std::set<std::thread::id> threads;
  parallel_for(1000,
               [&](std::int64_t, std::int64_t) { threads.insert(std::this_thread::get_id()); });
  EXPECT_EQ(threads.size(), 1);
  tenant.context.set_max_threads(2);
  const Array x = zeros({1000});
  parallel_for(1000,
               [&](std::int64_t begin, std::int64_t end) {
                 x(slice(begin, end)) += arange(begin, end);
                 eval(megabytes(1));
               },
               {.grain = 7});
  EXPECT_TRUE(same_bits(x, arange(1000.0)));
  EXPECT_GE(tenant.context.device_peak(), megabyte);
}

TEST(ParallelFor, StopsForAnExceptionOrACancel) {
  Tenant tenant;
  std::atomic<int> calls = 0;
  const auto failing = [&](std::int64_t begin, std::int64_t) {
    throw ArgumentError("from " + std::to_string(begin));
  };
  EXPECT_ERROR(ArgumentError, parallel_for(1000, failing), "from 0");
  const auto cancelling = [&](std::int64_t, std::int64_t) {
    if (++calls == 1) tenant.context.cancel();
  };
  EXPECT_ERROR(CancelledError, parallel_for(1000000, cancelling, {.grain = 1}));
  EXPECT_LT(calls, 1000000);
}

}  // namespace
}  // namespace ndfuse::test
