// What fuses, and the bounds that keep pending work from costing more than eager work.
#include <functional>

#include "support.hpp"

namespace ndfuse::test {
namespace {

TEST(Fusion, NamedStepsAreOnePassThatWritesTheLast) {
  const Array x = ones({large});
  const PassCounter counter;
  const Array a = x * 2;
  const Array b = a + 1;
  const Array c = (b * b) - a;
  EXPECT_EQ(counter.passes, 0);
  eval(c);
  EXPECT_EQ(counter.passes, 1);
  EXPECT_EQ(counter.stores, 1);
  EXPECT_TRUE(a.is_pending());
  EXPECT_EQ(c(0).item<double>(), 7);
}

TEST(Fusion, RowReductionsFuseIntoTheirConsumers) {
  const Array x = ones({300, 200});
  const PassCounter counter;
  const Array e = exp(x - max(x, {.axis = -1, .keepdims = true}));
  const Array softmax = e / sum(e, {.axis = -1, .keepdims = true});
  EXPECT_EQ(softmax(7, 7).item<double>(), 1.0 / 200);
  EXPECT_EQ(counter.passes, 1);
  EXPECT_EQ(counter.stores, 1);
}

TEST(Fusion, RowSumsThatAreReadDownColumnsAreStoredFirst) {
  const Array x = reshape(arange(100.0 * 100), {100, 100});
  const PassCounter counter;
  const Array result = x - sum(x, {.axis = 1});
  EXPECT_EQ(result(2, 1).item<double>(), 201 - 14'950);
  // In one pass, `x` would be read both along and across its rows.
  EXPECT_EQ(counter.passes, 2);
}

TEST(Fusion, ABroadcastIntermediateIsNeverBuilt) {
  Tenant tenant;
  const Array p = reshape(arange(600.0 * 32), {600, 32});
  const auto total = sum(square(p(slice(), newaxis) - p)).item<double>();
  EXPECT_EQ(total, 32.0 * 32 * 32 * 600 * 600 * ((600 * 600) - 1) / 6);
  EXPECT_LT(tenant.context.device_peak(), 2 << 20);
}

TEST(Fusion, EvalSharesAPassAmongItsArguments) {
  const Array x = arange(100'000);
  const PassCounter counter;
  const Array low = min(x * 2);
  const Array high = max(x * 2);
  eval(low, high);
  EXPECT_EQ(counter.passes, 1);
  EXPECT_EQ(high.item<int>() - low.item<int>(), 199'998);
}

TEST(Fusion, CoupledRecurrencesShareTheirPasses) {
  for (const int steps : {8, 30, 100}) {
    Array x = linspace(0, 1, large);
    Array v = 1 - x;
    eval(x, v);
    double one_x = 0;
    double one_v = 1;
    const PassCounter counter;
    for (int step = 0; step < steps; ++step) {
      std::tie(x, v) = std::pair(x + (0.01 * v), v + (0.01 * (((1 - (x * x)) * v) - x)));
      std::tie(one_x, one_v) = std::pair(
          one_x + (0.01 * one_v), one_v + (0.01 * (((1 - (one_x * one_x)) * one_v) - one_x)));
    }
    EXPECT_DOUBLE_EQ(x(0).item<double>(), one_x);
    EXPECT_FALSE(steps == 8 && v.is_pending());
    EXPECT_DOUBLE_EQ(v(0).item<double>(), one_v);
    EXPECT_LE(counter.passes, 2 + (steps * 8 / 80));
    EXPECT_LE(counter.work, large * steps * 8 * 21 / 20);
  }
}

TEST(Fusion, AResultThatSharesLittleIsLeftPending) {
  const Array x = ones({large});
  const auto [cheap, other] = std::pair((x * 2) + 1, (x * 2) - 1);
  const Array shared = exp(sin(x) + x);
  const Array dearer = tan(log1p(asinh(shared)));
  eval(cheap, shared + 1);
  EXPECT_TRUE(other.is_pending());
  EXPECT_TRUE(dearer.is_pending());
}

TEST(Fusion, AShortReductionFusesIntoALongOne) {
  Tenant tenant;
  const Array p = copy(reshape(arange(900.0 * 3), {900, 3}));
  eval(p);
  const PassCounter counter;
  const Array distances =
      sum(sqrt(sum(square(p(slice(), newaxis) - p), {.axis = -1})), {.axis = 1});
  EXPECT_NEAR(distances(0).item<double>(), std::sqrt(27) * 899 * 450, 1e-6);
  EXPECT_EQ(counter.passes, 1);
  EXPECT_LT(tenant.context.device_peak(), 1 << 20);
}

TEST(Fusion, SlicesAlongAShortAxisFuse) {
  Tenant tenant;
  const Array p = copy(reshape(arange(900.0 * 2), {900, 2}));
  eval(p);
  const PassCounter counter;
  const Array d = p(slice(), newaxis) - p;
  EXPECT_EQ(sum(d(ellipsis, 0) + (d(ellipsis, 1) * 2), {.axis = 1})(0).item<double>(),
            -6 * 899 * 450);
  EXPECT_EQ(counter.passes, 1);
  EXPECT_LT(tenant.context.device_peak(), 1 << 20);
}

TEST(Fusion, AnyPartOfAPendingArrayHasItsValues) {
  Random random(3);
  const Engine engine;
  Engine::shrink_limits(64);
  for (int round = 0; round < rounds(3000); ++round) {
    const auto shape = [&] {
      return random.pick<Shape>(
          {{48}, {2, 24}, {24, 2}, {4, 12}, {6, 8}, {16, 3}, {2, 3, 8}, {4, 2, 6}, {3, 4, 4}});
    };
    const Array x = random.array(shape(), int32);
    const Shape seen = shape();
    std::vector<Index> part;
    for (const std::int64_t length : seen) {
      const std::int64_t at = random.below(length);
      part.push_back(random.pick<Index>({at, slice(), slice(none, none, -1), slice(at % 2, none, 2),
                                         slice(at / 2, (at / 2) + (length / 2))}));
    }
    const Array whole = x * 3;
    eval(whole);
    const Array named = x * 3;
    const Array first = reshape(named, seen).index(part) + 1;
    const Array second = sum(reshape(named, seen).index(part) * 2);
    const Array expected = reshape(whole, seen).index(part);
    ASSERT_TRUE(same_bits(first, expected + 1)) << round;
    ASSERT_TRUE(same_bits(second, sum(expected * 2))) << round;
    ASSERT_TRUE(same_bits(named, whole)) << round;
  }
}

TEST(Fusion, OffMeansThatEachOpFinishesAtItsCall) {
  Tenant tenant;
  tenant.context.set_fusion(false);
  EXPECT_FALSE((ones({large}) + 1).is_pending());
  EXPECT_FALSE(var(ones({large})).is_pending());
  EXPECT_TRUE(env().fusion());
}

TEST(Fusion, SmallOpsSkipTheGraph) {
  const Array x = ones({8});
  const PassCounter counter;
  EXPECT_FALSE(((x + x) * 2).is_pending());
  EXPECT_EQ(counter.passes, 0);
}

TEST(Explain, ListsThePassesThatThenRunAndWhy) {
  const Array x = ones({large, 100});
  const PassCounter counter;
  const Array centred = exp(x - mean(x, {.axis = 0}));
  const std::string plan = explain(centred);
  EXPECT_EQ(counter.passes, 0);
  EXPECT_NE(plan.find("pass 1: sum"), std::string::npos) << plan;
  EXPECT_NE(plan.find("a long reduction"), std::string::npos) << plan;
  EXPECT_NE(plan.find("pass 3: subtract, exp"), std::string::npos) << plan;
  eval(centred);
  EXPECT_EQ(counter.passes, 3);
  EXPECT_EQ(explain(centred), "stored: nothing to compute\n");
}

TEST(Bounded, ALongLoopTakesFlatMemory) {
  const Engine engine;
  tuning.eager_elements = 0;
  Tenant tenant;
  const int steps = rounds(70'000);
  const Array y = ones({16});
  Array x = zeros({16});
  const PassCounter counter;
  for (int step = 0; step < steps; ++step) x = x + y;
  EXPECT_EQ(x(3).item<int>(), steps);
  EXPECT_EQ(counter.work, 16LL * steps);
  EXPECT_LT(tenant.context.device_peak(), 1 << 16);
}

/// A program that lazy evaluation could make far dearer than eager evaluation.
struct Awkward {
  const char* name;
  std::function<Array(const Array& x)> run;
};

void PrintTo(const Awkward& program, std::ostream* out) { *out << program.name; }

template <class Step>
auto repeat(int count, Step step) {
  return [=](const Array& x) {
    Array state = copy(x);
    for (int i = 0; i < count; ++i) state = step(state, x, i);
    return state;
  };
}

const std::vector<Awkward> awkward_programs = {
    {"FreshOperands", repeat(200, [](auto& s, auto& x, int i) { return s + full_like(x, i); })},
    {"ReadsEachStep",
     repeat(100,
            [](auto& s, auto&, int) { return (void)sum(s).template item<double>(), sin(s) + 1; })},
    {"SharedSteps", repeat(60, [](auto& s, auto&, int) { return (s * s) - s; })},
    {"Transposes", repeat(60, [](auto& s, auto&, int) { return (s + s.T()) * 0.5; })},
    {"Flips",
     repeat(60, [](auto& s, auto&, int i) { return (s + flip(s, {.axis = i % 2})) * 0.5; })},
    {"Normalises", repeat(40, [](auto& s, auto&,
                                 int i) { return s / sum(s, {.axis = i % 2, .keepdims = true}); })},
    {"Shrinks",
     repeat(40, [](auto& s, auto&, int) { return s(slice(1, none)) + s(slice(none, -1)); })},
    {"WritesUnderAChain", repeat(40,
                                 [](auto& s, auto& x, int i) {
                                   const Array source = copy(x);
                                   Array next = sqrt(abs(((s + source) * 0.5) - 1));
                                   source(0, 0).assign(i);
                                   return next;
                                 })},
    {"ReadsRowByRow",
     [](const Array& x) {
       const Array dear = exp(sin(x));
       Array total = zeros({x.shape(1)});
       for (int row = 0; row < x.shape(0); ++row) total = total + dear(row);
       return total;
     }},
    {"BroadcastsADearRow",
     [](const Array& x) {
       Array row = reshape(x, {-1})(slice(0, 2000));
       for (int i = 0; i < 30; ++i) row = sin(row);
       return row + reshape(x, {-1, 1})(slice(0, 100));
     }},
    {"ReusesANamedValue",
     [](const Array& x) {
       Array base = x;
       for (int i = 0; i < 20; ++i) base = sin(base);
       double total = 0;
       for (int i = 0; i < 30; ++i) total += sum(base * i).item<double>();
       return asarray(total);
     }},
    {"KeepsSmallResults",
     [](const Array& x) {
       std::vector<Array> totals(200);
       for (int i = 0; i < 200; ++i) totals[i] = sum(full_like(x, i));
       return totals[7] + totals[199];
     }},
};

class BoundedProgram : public testing::TestWithParam<Awkward> {};

TEST_P(BoundedProgram, TakesLittleMoreMemoryAndWorkThanUnfused) {
  const Engine engine;
  tuning.orphan_slack_bytes = 1 << 16;
  const Array x = reshape(linspace(0.1, 0.9, 128 * 128), {128, 128});
  struct Cost {
    Array result;
    std::int64_t memory;
    std::int64_t work;
  };
  const auto measure = [&](bool fusion) {
    Tenant tenant;
    tenant.context.set_fusion(fusion);
    const PassCounter counter;
    const Array result = GetParam().run(x);
    eval(result);
    return Cost{result, tenant.context.device_peak(), counter.work};
  };
  const Cost eager = measure(false);
  const Cost fused = measure(true);
  EXPECT_TRUE(same_bits(fused.result, eager.result));
  EXPECT_LE(fused.memory, (eager.memory * 3 / 2) + (2 * x.nbytes()));
  EXPECT_LE(fused.work, eager.work * 21 / 10);
}

INSTANTIATE_TEST_SUITE_P(, BoundedProgram, testing::ValuesIn(awkward_programs),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ndfuse::test
