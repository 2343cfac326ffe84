// Fusion, generated code, threads and the engine's limits never change a result's bits.
#include "elementwise/table.hpp"
#include "random_program.hpp"

namespace ndfuse::test {
namespace {

template <class Compute>
void expect_invisible(const Compute& compute) {
  const auto expected = [&] {
    Tenant plain;
    plain.context.set_fusion(false);
    plain.context.set_codegen(false);
    plain.context.set_max_threads(1);
    return compute();
  }();
  for (const int threads : {1, 2, 3, 8}) {
    const Engine engine;
    env().set_max_threads(threads);
    if (threads <= 2) tuning.eager_bytes = Tuning().eager_bytes;
    if (threads == 2) tuning.largest_inflated_bytes = 0;
    if (threads == 3) Engine::shrink_limits(70);
    if (threads == 8) tuning.expression_nodes = 3;
    if (threads == 8) tuning.orphan_slack_bytes = 0;
    ASSERT_TRUE(same_bits(compute(), expected)) << "with " << threads << " threads";

    for (const bool fusion : {false, true}) {
      Tenant tenant;
      tenant.context.set_fusion(fusion);
      tenant.context.set_codegen(threads != 2);
      tenant.context.set_elementwise_threshold(threads == 2 ? 1000 : 1);
      tenant.context.set_tad_threshold(threads == 3 ? 7 : 1);
      tenant.context.set_profiling(threads == 8);
      ASSERT_TRUE(same_bits(compute(), expected))
          << "with " << threads << " threads and thresholds";
    }
  }
}

TEST(Invisible, RandomPrograms) {
  for (ir::Backend* backend : simd_backends()) {
    const Engine engine(*backend);
    for (int seed = 0; seed < rounds(100) && !HasFailure(); ++seed) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << " on " << backend->name);
      expect_invisible(
          [&] { return run_random_program(seed, seed % 12 == 0 ? 100'000 : 5000, false); });
    }
  }
}

TEST(Invisible, LongSumsAlongEachAxis) {
  Random random(1);
  for (const Shape& shape :
       {Shape{700'001}, {3, 200'003}, {200'003, 3}, {900, 700}, {5, 1500, 90}, {30'000, 20}}) {
    for (const DType dtype : {float32, float64}) {
      const Array x = random.array(shape, dtype);
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        SCOPED_TRACE(testing::Message() << dtype << shape << " along " << axis);
        expect_invisible([&] {
          Array total = sum((x * 0.1) + 1, {.axis = axis}) + var(x, {.axis = axis});
          eval(total);
          return total;
        });
      }
    }
  }
}

TEST(Invisible, ShortRunsNeedNoPass) {
  Random random(3);
  const auto expect_same = [](const auto& compute) {
    const Engine engine;
    tuning.eager_bytes = Tuning().eager_bytes;
    const Array direct = compute();
    Engine::shrink_limits(Tuning().tile_elements);
    EXPECT_TRUE(same_bits(direct, compute()));
  };
  for (std::size_t index = 0; index < dtype_count; ++index) {
    const auto dtype = static_cast<DType>(index);
    const Array x = copy(random.array({1500}, dtype, true));
    const Array spaced = copy(random.array({3000}, bool_))(slice(none, none, -2));
    const Array flipped = flip(x);
    const Array one = x(7);
    eval(x, spaced);
    for (const OpInfo& info : op_table()) {
      if (info.arity > 2 || !ops::operand_dtype(info.op, dtype)) continue;
      SCOPED_TRACE(testing::Message() << info.name << " of " << dtype);
      for (const std::array<Operand, 2>& pair :
           {std::array<Operand, 2>{x, x}, {flipped, spaced}, {x, true}, {one, x}})
        expect_same([&] { return ndfuse::apply(info.op, std::span(pair).first(info.arity)); });
    }
    for (const Shape& shape : {Shape{1500}, {100, 15}, {4, 375}}) {
      SCOPED_TRACE(testing::Message() << dtype << shape);
      const Array rows = reshape(x, shape);
      expect_same([&] { return sum(rows, {.axis = -1}); });
      expect_same([&] { return prod(rows, {.axis = -1}); });
      expect_same([&] { return min(rows, {.axis = -1}); });
      expect_same([&] { return argmax(rows, {.axis = -1}); });
      expect_same([&] { return astype(rows, complex64); });
    }
  }
}

// Each of these runs at once or alone as it stands, and in passes under the other limits.
TEST(Invisible, SmallAndLoneOpsOfAnyLayout) {
  Random random(4);
  for (int round = 0; round < rounds(150) && !HasFailure(); ++round) {
    const Shape shape = random.shape(round % 3 == 0 ? 30'000 : 2000);
    const Array x = random.array(shape, random.pick<DType>({float32, float64, complex64}), true);
    const Array y = random.array(shape, random.pick<DType>({x.dtype(), int16}), true);
    if (shape.empty() || x.size() == 0) continue;
    SCOPED_TRACE(testing::Message() << x.dtype() << shape);
    expect_invisible([&] { return x / y(-1); });
    expect_invisible([&] { return sum(x, {.axis = 0}); });
    expect_invisible([&] { return sum(y, {.axis = -1}); });
    expect_invisible([&] { return max(x, {.axis = -1}); });
    expect_invisible([&] {
      Array updated = copy(x);
      eval(updated);
      updated *= y;
      updated(slice(1, none)) -= updated(slice(none, -1));
      return updated;
    });
  }
}

TEST(Invisible, DotProductsAndDistancesOfRows) {
  Random random(4);
  for (ir::Backend* backend : simd_backends()) {
    const Engine engine(*backend);
    for (const std::int64_t length : {8, 16, 24, 33, 48, 112, 256}) {
      for (const DType dtype : {float32, float64}) {
        SCOPED_TRACE(testing::Message() << length << " of " << dtype << " on " << backend->name);
        const Array a = copy(random.array({301, length}, dtype) / 3);
        const Array b = copy(random.array({length}, dtype) / 7);
        eval(a, b);
        expect_invisible([&] {
          std::vector<Array> sums = {sum(square(a - b), {.axis = 1}), sum(a * b, {.axis = 1}),
                                     sum(square(a), {.axis = 1})};
          for (const Array& each : sums) eval(each);
          Array all = stack(sums);
          eval(all);
          return all;
        });
      }
    }
  }
}

TEST(Invisible, ShortReductionsInsideLongOnes) {
  Random random(5);
  for (const Shape& shape :
       {Shape{70, 90, 2}, {70, 90, 3}, {40, 90, 7}, {2, 20'000, 3}, {300, 5, 6}, {50, 90, 2, 3}}) {
    for (const DType dtype : {float32, float64, int32, complex64}) {
      SCOPED_TRACE(testing::Message() << dtype << shape);
      const Array x = random.array(shape, dtype, true);
      const Array y = random.array(shape, dtype);
      const Dims inner = axis_range(2, shape.size());
      expect_invisible([&] {
        const Array d = x - y;
        Array total = sum(sum(d * d, {.axis = inner}) * max(y, {.axis = inner}), {.axis = 1});
        // The second time round, `d` is worth storing.
        total = total + max(abs(prod(d, {.axis = inner})), {.axis = 1});
        total = total + sum(min(d, {.axis = inner}));
        eval(total);
        return total;
      });
    }
  }
}

TEST(Invisible, NoContractionAcrossOps) {
  // The product rounds to 1, and a fused multiply-add would leave -2^-60.
  const Array a = full({large}, 1 + 0x1p-30);
  const Array b = full({large}, 1 - 0x1p-30);
  EXPECT_TRUE(same_bits((a * b) - 1, zeros({large})));
}

TEST(Invisible, HalfFloatsRoundAfterEachOp) {
  const Array x = full({large}, 2048, {.dtype = float16});
  EXPECT_TRUE(same_bits((x + 1) + 1, x));
}

TEST(Invisible, AnElementDoesNotDependOnItsPlaceOrNeighbours) {
  Random random(2);
  for (ir::Backend* backend : simd_backends()) {
    const Engine engine(*backend);
    for (const OpInfo& info : op_table()) {
      if (info.max_ulp == 0 || !ops::operand_dtype(info.op, float32)) continue;
      for (const DType dtype : {float32, float64}) {
        const Array x = random.array({2000}, dtype, true) * exp(random.array({2000}, dtype) * 3);
        const auto compute = [&](const Array& part) {
          return ndfuse::apply(
              info.op,
              std::span<const Operand>(std::array<Operand, 2>{part, 1.5}).first(info.arity));
        };
        const Array whole = compute(x);
        for (std::int64_t first = 0, count = 1; count < 40; first += count++) {
          const Slice part = slice(first, first + count);
          ASSERT_TRUE(same_bits(compute(x(part)), whole(part))) << info.name;
        }
      }
    }
  }
}

}  // namespace
}  // namespace ndfuse::test
