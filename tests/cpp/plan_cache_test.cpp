// A graph that comes again takes a kept plan. Each test repeats one until that is so, and then
// changes what a plan must not remember.
#include "support.hpp"

namespace ndfuse::test {
namespace {

constexpr int repeats = 4;

Array counting(double first) {
  const Array x = arange(first, first + large);
  eval(x);
  return x;
}

TEST(PlanCache, EachStepGetsItsOwnArraysOffsetsAndScalars) {
  for (int step = 0; step < 2 * repeats; ++step) {
    const Array x = counting(step);
    const Array y = (x(slice(step, step + 4500)) * (step + 0.5)) + 7;
    EXPECT_EQ(y(10).item<double>(), ((2 * step + 10) * (step + 0.5)) + 7);
  }
}

TEST(PlanCache, OperandsThatWereEqualMayDiffer) {
  const Array x = counting(0);
  const Array other = counting(100);
  const auto third = [](const Array& a, const Array& b, double c, double d) {
    return ((a * c) + (b * d))(3).item<double>();
  };
  for (int step = 0; step < repeats; ++step) EXPECT_EQ(third(x, x, 2, 2), 12);
  EXPECT_EQ(third(x, other, 2, 2), 212);
  for (int step = 0; step < repeats; ++step) EXPECT_EQ(third(x, x, 2, 2), 12);
  EXPECT_EQ(third(x, x, 2, 5), 21);
}

TEST(PlanCache, ConstantsThatAreWidenedAreNotRemembered) {
  const Array x = ones({4 * large}, {.dtype = float16});
  eval(x);
  for (int step = 1; step < 2 * repeats; ++step)
    EXPECT_EQ(((x * step) + 1)(0).item<double>(), step + 1);
}

TEST(PlanCache, ReversedReadsStartWhereTheirViewsDo) {
  for (int step = 0; step < 2 * repeats; ++step) {
    const Array x = counting(0);
    const Array y = flip(x(slice(step, step + 4500)) * 2) + 1;
    EXPECT_EQ(y(0).item<double>(), (2 * (step + 4499)) + 1);
  }
}

TEST(PlanCache, ANameStillDecidesWhatIsStored) {
  const Array x = ones({300, 200});
  eval(x);
  for (int step = 0; step < repeats; ++step) eval(x - sum(x, {.axis = 1, .keepdims = true}) + 0);
  const Array totals = sum(x, {.axis = 1, .keepdims = true});
  eval(x - totals + 0);
  EXPECT_FALSE(totals.is_pending());
}

}  // namespace
}  // namespace ndfuse::test
