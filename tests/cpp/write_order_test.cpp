// Pending arrays keep the values that their operands had, whoever writes those later.
#include "support.hpp"

namespace ndfuse::test {
namespace {

TEST(WriteOrder, AWriteLeavesEarlierResultsAlone) {
  const Array a = zeros({large});
  const Array b = a + 1;
  const Array total = sum((a + 1) * 2);
  ASSERT_TRUE(b.is_pending());
  a(0).assign(9);
  EXPECT_TRUE(same_bits(b, ones({large})));
  EXPECT_EQ(total.item<double>(), 2 * large);
}

TEST(WriteOrder, AViewOfAPendingArraySharesItsStorage) {
  const Array b = zeros({large}) + 1;
  const Array c = b * 2;
  b(slice(0, 2)).assign(5);
  EXPECT_EQ(values(b(slice(0, 3))), std::vector({5.0, 5.0, 1.0}));
  EXPECT_TRUE(same_bits(c, full({large}, 2.0)));
}

TEST(WriteOrder, AnOverlappingRightSideActsAsIfComputedFirst) {
  const Array x = arange(large);
  x(slice(1, none)).assign(x(slice(none, -1)) * 2);
  EXPECT_TRUE(same_bits(x, maximum(arange(-2, 2 * (large - 1), 2), 0)));
  const Array y = reshape(arange(large * 1.0), {50, 100});
  y -= mean(y, {.axis = 1, .keepdims = true});
  EXPECT_TRUE(same_bits(y, broadcast_to(arange(-49.5, 50), {50, 100})));
}

TEST(WriteOrder, AnInPlaceOpTakesNoTemporary) {
  Tenant tenant;
  const Array x = ones({1 << 20, 2});
  x += (x * 2) + 1;
  x(slice(), 0).assign(x(slice(), 1) * 3);
  x -= where(x > 0, -sin(x * 0), clip(x + 1, 0, 1)) * sqrt(sum(x * x));
  EXPECT_LT(tenant.context.device_peak(), x.nbytes() * 11 / 10);
  EXPECT_EQ(values(x(-1)), std::vector({12.0, 4.0}));
}

TEST(WriteOrder, OnlyTemporariesAreLetGo) {
  const auto twice = [](const Operand& x) { return add(x, multiply(x, 1)); };
  EXPECT_EQ(values(twice(arange(2) + 1)), std::vector({2.0, 4.0}));
}

TEST(WriteOrder, AWriteElsewhereInTheStorageForcesNothing) {
  const Array x = zeros({2, large});
  const Array top = x(0) + 1;
  x(1).assign(5);
  EXPECT_TRUE(top.is_pending());
  EXPECT_TRUE(same_bits(top, ones({large})));
}

TEST(WriteOrder, AWriteUnderANamedBroadcastDoesNotBuildIt) {
  Tenant tenant;
  const Array p = arange(2000.0);
  const Array differences = p(slice(), newaxis) - p;
  p.assign(0);
  EXPECT_EQ(max(differences).item<double>(), 1999);
  EXPECT_LT(tenant.context.device_peak(), 1 << 20);
}

TEST(OutsideMemory, AnOpOnWrappedMemoryFinishesAtOnce) {
  std::vector<double> memory(large, 1);
  const Array x = wrap(memory.data(), {large});
  const Array doubled = x * 2;
  const Array spread = stddev(x);
  memory[0] = 100;
  EXPECT_TRUE(same_bits(doubled, full({large}, 2.0)));
  EXPECT_EQ(spread.item<double>(), 0);
}

TEST(OutsideMemory, AWriteGuardExposesOnlyWhileItLives) {
  const Array x = ones({large});
  const Array before = x + 1;
  Array during;
  {
    const auto guard = x.write<double, 1>();
    guard(0) = 10;
    during = x + 1;
    guard(0) = 20;
  }
  const Array after = x + 1;
  EXPECT_TRUE(after.is_pending());
  EXPECT_EQ(before(0).item<double>(), 2);
  EXPECT_EQ(during(0).item<double>(), 11);
  EXPECT_EQ(after(0).item<double>(), 21);
}

TEST(OutsideMemory, DeferredFusesAndFinishesAtItsEnd) {
  std::vector<double> memory(large, 1);
  const Array x = wrap(memory.data(), {large});
  const PassCounter counter;
  Array result;
  {
    const Deferred outer;
    {
      const Deferred inner;
      result = exp(x * 0) + x;
    }
    EXPECT_TRUE(result.is_pending());
  }
  EXPECT_EQ(counter.passes, 1);
  memory[0] = 100;
  EXPECT_TRUE(same_bits(result, full({large}, 2.0)));
}

TEST(OutsideMemory, TwoNamesForOneMemoryAreJudgedByAddress) {
  std::vector<double> memory = to_vector<double>(arange(large));
  const Array x = wrap(memory.data(), {large});
  const Array alias = wrap(memory.data(), {large});
  const Deferred deferred;
  const Array before = x + 0;
  alias.assign(flip(x) * 1);
  EXPECT_TRUE(same_bits(before, arange(large * 1.0)));
  EXPECT_TRUE(same_bits(x, flip(arange(large * 1.0))));
}

TEST(OutsideMemory, AnAliasOfOwnStorageIsJudgedByAddress) {
  const Array x = arange(large * 1.0);
  const auto guard = x.write<double, 1>();
  const Array alias = wrap(guard.data(), {large});
  const Deferred deferred;
  const Array before = alias + 0;
  x.assign(0);
  EXPECT_TRUE(same_bits(before, arange(large * 1.0)));
}

}  // namespace
}  // namespace ndfuse::test
