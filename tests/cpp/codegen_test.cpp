// Generated loops give the bits of the kernels, and touch no memory but their operands'.
#include <sys/mman.h>

#include <numeric>

#include "elementwise/table.hpp"
#include "support.hpp"

namespace ndfuse::test {
namespace {

std::vector<DType> all_dtypes() {
  std::vector<DType> all;
  for_each_dtype([&](auto tag) { all.push_back(decltype(tag)::value); });
  return all;
}

/// Runs `compute` with the generator off and on, for each instruction set.
void expect_same_as_kernels(const std::function<std::vector<Array>()>& compute,
                            std::int64_t tile = 4096) {
  for (ir::Backend* backend : simd_backends()) {
    if (backend->name == "baseline") continue;
    const Engine engine(*backend);
    Engine::shrink_limits(tile);
    const auto run = [&](bool generates) {
      Tenant tenant;
      tenant.context.set_codegen(generates);
      std::vector<Array> results = compute();
      eval(results);
      return results;
    };
    const std::vector<Array> expected = run(false);
    const std::vector<Array> actual = run(true);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      ASSERT_TRUE(same_bits(actual[i], expected[i])) << "result " << i << " on " << backend->name;
    }
  }
}

Array stored(Array x) {
  x = copy(x);
  eval(x);
  return x;
}

/// Adjacent elements, with all the bits of integers in use, and floats of many sizes.
Array varied(Random& random, const Shape& shape, DType dtype) {
  Array x = random.array(shape, dtype, true);
  if (is_integer(dtype))
    x = where(random.array(shape, bool_), x,
              astype(astype(random.array(shape, float64) * 0x1p60, int64) +
                         astype(random.array(shape, float64) * 0x1p30, int64),
                     dtype));
  if (is_inexact(dtype))
    x = x * astype(where(random.array(shape, bool_), 1.0, exp(random.array(shape, float64) * 6)),
                   real_part(dtype));
  x = reshape(x, {-1});
  return reshape(stored(x), shape);
}

/// `x`, as a step of a loop whose lanes have 8 bytes.
Array in_wide_lanes(const Array& x, const Array& doubles) {
  return where(doubles < 7.5, x, zeros_like(x));
}

TEST(Generated, EachOpOfEachDType) {
  Random random(1);
  constexpr std::int64_t count = 331;
  const Array doubles = varied(random, {count}, float64);
  const Array singles = varied(random, {count}, float32);
  for (const DType dtype : all_dtypes()) {
    const Array x = varied(random, {count}, dtype);
    const Array y =
        stored(where(random.array({count}, uint8) < 2, x, varied(random, {count}, dtype)));
    for (const OpInfo& info : op_table()) {
      if (info.arity > 2 || !ops::operand_dtype(info.op, dtype) || ops::row(info.op).cost > 90)
        continue;
      SCOPED_TRACE(testing::Message() << info.name << " of " << dtype);
      const auto op = [&](const Operand& b) {
        return ndfuse::apply(
            info.op, std::span<const Operand>(std::array<Operand, 2>{x, b}).first(info.arity));
      };
      expect_same_as_kernels([&] { return std::vector{in_wide_lanes(op(y), doubles)}; });
      expect_same_as_kernels(
          [&] { return std::vector{op(y), op(y(5)), where(singles < 1, op(y), op(x))}; });
    }
  }
}

TEST(Generated, EachCast) {
  Random random(2);
  const Array doubles = varied(random, {331}, float64);
  const Array singles = varied(random, {331}, float32);
  const Array powers = pow(2.0, asarray({7, 8, 15, 16, 24, 31, 32, 50, 53, 63}));
  const Array edges = concat({powers, -powers});
  for (const DType from : all_dtypes()) {
    const Array x = varied(random, {331}, from);
    x(slice(0, 60)).assign(astype(concat({edges, edges - 0.5, edges + 1}), from));
    for (const DType to : all_dtypes()) {
      if (is_complex(from) && !is_complex(to) && to != bool_) continue;
      SCOPED_TRACE(testing::Message() << from << " to " << to);
      expect_same_as_kernels([&] { return std::vector{astype(x, to), singles * 2}; });
      expect_same_as_kernels([&] { return std::vector{in_wide_lanes(astype(x, to), doubles)}; });
    }
  }
}

TEST(Generated, EachStepAndTail) {
  Random random(3);
  for (const DType dtype :
       {bool_, int8, uint16, float16, bfloat16, float32, float64, complex64, complex128}) {
    const Array x = varied(random, {3, 800}, dtype);
    for (std::int64_t step = -9; step <= 9; ++step) {
      if (step == 0) continue;
      SCOPED_TRACE(testing::Message() << dtype << " by " << step);
      const Array part =
          x(slice(), slice(none, none, step))(slice(), slice(0, 64 + random.below(24)));
      const Array other = varied(random, part.shape(), step % 2 == 0 ? float32 : float64);
      expect_same_as_kernels(
          [&] {
            return std::vector{where(other < 0, part, part(slice(), slice(0, 1))), other * 2};
          },
          64);
    }
  }
}

TEST(Generated, ReductionsOfEachStyle) {
  Random random(4);
  std::vector<Shape> shapes = {{1, 16'385}, {2, 40'003}, {3, 513}, {3, 1027}, {2, 5000}, {33, 70}};
  for (const std::int64_t length :
       {2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 48, 63, 65}) {
    shapes.push_back({101, length});
  }
  for (const Shape& shape : shapes) {
    for (const DType dtype : {float32, float64, int64, uint8, complex64}) {
      SCOPED_TRACE(testing::Message() << dtype << shape);
      const Array x = stored(reshape(random.array({product(shape)}, dtype, shape[1] < 100), shape));
      const Array across = stored(reshape(stored(reshape(x.T(), {-1})), {shape[1], shape[0]}));
      for (const std::int64_t axis : {1, 0}) {
        expect_same_as_kernels([&] {
          const Array y = (axis == 1 ? x : across) * 3;
          const Array zeros = y * 0;
          const ReduceOptions over = {.axis = axis};
          return std::vector{sum(y, {.axis = axis}),
                             prod(y, {.axis = axis}),
                             max(y, over),
                             min(y, over),
                             max(zeros, over),
                             argmax(y, {.axis = axis}),
                             argmin(zeros, {.axis = axis}),
                             any(y == 3, over)};
        });
        expect_same_as_kernels([&] {
          const Array& y = axis == 1 ? x : across;
          return std::vector{(y - max(y, {.axis = axis, .keepdims = true})) *
                             sum(y * y, {.axis = axis, .keepdims = true})};
        });
      }
    }
  }
}

TEST(Generated, ColumnsOfWideMatricesInGroupsOfRows) {
  Random random(10);
  for (const Shape& shape :
       {Shape{1, 36, 64}, {1, 37, 67}, {3, 42, 130}, {1, 35, 4099}, {1, 2051, 70}}) {
    for (const DType dtype : {float32, float64, int32, int64}) {
      for (const std::int64_t tile : {64, 4096}) {
        SCOPED_TRACE(testing::Message() << dtype << shape << " in tiles of " << tile);
        const Array x =
            stored(reshape(random.array({product(shape)}, dtype, shape[1] < 40), shape));
        const Array row = stored(x(0, 1));
        const auto each_way = [&](const std::function<std::vector<Array>()>& compute) {
          expect_same_as_kernels(compute, tile);
        };
        each_way([&] { return std::vector{sum(x * row, {1, dtype}), max(x * 3, {1})}; });
        each_way([&] { return std::vector{min(x * 0, {1}), max(x * 0, {1})}; });
        each_way([&] { return std::vector{prod(x - row, {1, dtype}), min(x, {1})}; });
        each_way([&] { return std::vector{sum(x(ellipsis, slice(none, none, -1)) + 1, {1})}; });
      }
    }
  }
}

TEST(Generated, LongSumsOverAxesThatAreNotAdjacent) {
  Random random(9);
  for (const Shape& shape :
       {Shape{40, 3, 700}, {9, 5, 2049}, {300, 2, 65}, {70, 2, 512}, {130, 53, 131}}) {
    SCOPED_TRACE(testing::Message() << shape);
    const Array whole = stored(astype(random.array(shape, int8), float32));
    const Array inexact = stored(whole / 7);
    const SumOptions over = {.axis = {0, 2}};
    // Sums of these small integers are exact in any order.
    EXPECT_EQ(values(sum(whole * 1, over)), values(sum(astype(whole, int64), over)));
    const Array expected = stored(sum(inexact * 3, over));
    for (const std::int64_t tile : {64, 4096}) {
      expect_same_as_kernels([&] { return std::vector{sum(inexact * 3, over)}; }, tile);
    }
    Tenant tenant;
    tenant.context.set_max_threads(1);
    EXPECT_TRUE(same_bits(sum(stored(inexact * 3), over), expected));
  }
}

TEST(Generated, WritesInPlaceComputeNoElementTwice) {
  Random random(5);
  for (const DType dtype : {int16, float16, float32, float64, complex64}) {
    for (const Shape& shape : {Shape{3}, {37}, {67}, {131}, {5, 41}, {67, 3}, {4, 67}}) {
      SCOPED_TRACE(testing::Message() << dtype << shape);
      const Array start = varied(random, shape, dtype);
      const Array gains = varied(random, shape, float32);
      for (const std::int64_t axis : {0, -1}) {
        expect_same_as_kernels(
            [&] {
              const Array x = stored(start);
              x.assign(where(gains < 1, x * 3, x + 1));
              x += max(x, {.axis = axis, .keepdims = true});
              return std::vector{x};
            },
            64);
      }
    }
  }
}

TEST(Generated, MoreValuesAndOperandsThanRegisters) {
  Random random(6);
  const Array x = varied(random, {40, 5, 333}, float64);
  expect_same_as_kernels([&] {
    tuning.expression_nodes = 400;
    std::vector<Array> terms;
    terms.reserve(40);
    for (std::int64_t i = 0; i < 40; ++i) terms.push_back(i % 4 == 0 ? log(x(i)) : x(i) + i);
    Array total =
        std::accumulate(terms.begin(), terms.end(), Array(x(0)),
                        [](const Array& a, const Array& b) { return where(isnan(a), b, a + b); });
    for (const Array& term : terms) total = where(isnan(total), term, total - term);
    return std::vector{total};
  });
}

TEST(Generated, StoresThatBypassTheCacheAtAnyAlignment) {
  Random random(7);
  for (const DType dtype : {float16, float32, float64, complex64}) {
    const Array x = varied(random, {2, 4500}, dtype);
    for (const std::int64_t lead : {0, 1, 3, 8, 15}) {
      expect_same_as_kernels([&] {
        const Array y = stored(zeros({2, 4521}, {.dtype = dtype}));
        y(slice(), slice(lead, lead + 4500)).assign((x * 2) + 1);
        return std::vector{y};
      });
    }
  }
}

/// Readable pages between two that are not.
class Fenced {
 public:
  static constexpr std::int64_t page = 65536;

  explicit Fenced(std::int64_t readable, std::int64_t beyond = page)
      : bytes_(page + readable + beyond),
        memory_(static_cast<char*>(
            mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    mprotect(data(), readable, PROT_READ | PROT_WRITE);
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(memory_, bytes_); }

  char* data() const { return memory_ + page; }

 private:
  std::int64_t bytes_;
  char* memory_;
};

TEST(Generated, ReadsAndWritesNothingBeyondItsOperands) {
  Random random(8);
  const Fenced memory(Fenced::page);
  for (const DType dtype : {uint8, float16, float32, float64, complex64}) {
    const Array whole = wrap(memory.data(), dtype, {Fenced::page / itemsize(dtype)});
    for (const std::int64_t count : {2, 5, 9, 33, 64, 67}) {
      for (const std::int64_t step : {1, 2, 3, 4, 7}) {
        SCOPED_TRACE(testing::Message() << count << " of " << dtype << " by " << step);
        const Array gains = varied(random, {count}, float32);
        const std::int64_t span = ((count - 1) * step) + 1;
        expect_same_as_kernels(
            [&] {
              whole.assign(1);
              std::vector<Array> results;
              const Deferred fused;
              for (const Array& part :
                   {whole(slice(0, span, step)), whole(slice(-span, none, step))}) {
                for (const Array& x : std::array<Array, 2>{part, flip(part)}) {
                  x.assign(where(gains < 0, x, x + x));
                  results.push_back(stored(sum(x * gains)));
                }
              }
              results.push_back(
                  stored(sum(reshape(whole(slice(-count * step, none)), {count, step}) * gains(0),
                             {.axis = 1})));
              return results;
            },
            64);
      }
    }
  }
}

// Most of each array is unreadable, so a reduction that went on would crash.
TEST(EarlyExit, ExtremesOfBoolsStopAtTheirAnswer) {
  constexpr std::int64_t count = 1 << 24;
  const Fenced memory(Fenced::page, count);
  const Array x = wrap(memory.data(), bool_, {count});
  memory.data()[5000] = 1;
  Tenant tenant;
  tenant.context.set_max_threads(1);
  EXPECT_TRUE(any(x).item<bool>());
  EXPECT_TRUE(max(x).item<bool>());
  EXPECT_FALSE(all(x).item<bool>());
  EXPECT_EQ(argmax(x).item<std::int64_t>(), 5000);
  EXPECT_EQ(argmin(x).item<std::int64_t>(), 0);
  const Deferred fused;
  EXPECT_TRUE(any(wrap(memory.data(), float32, {count / 4}) > 0).item<bool>());
}

TEST(EarlyExit, ThreadsStillFindTheFirst) {
  const Engine engine;
  env().set_max_threads(4);
  const Array x = stored(zeros({3, 1'000'000}, {.dtype = bool_}));
  EXPECT_FALSE(any(x).item<bool>());
  for (const std::int64_t first : {999'999, 750'001, 499'999, 70'000, 0}) {
    x(1, first).assign(true);
    EXPECT_EQ(argmax(x).item<std::int64_t>(), 1'000'000 + first);
    EXPECT_EQ(values(argmin(logical_not(x), {.axis = 1})),
              (std::vector<double>{0, static_cast<double>(first), 0}));
    EXPECT_EQ(values(any(x, {.axis = 1})), (std::vector<double>{0, 1, 0}));
    // A pass that also stores its operand has to finish that.
    const Array inverse = logical_not(x);
    const Array every = all(inverse);
    eval(every, inverse);
    EXPECT_FALSE(every.item<bool>());
    EXPECT_EQ(count_nonzero(inverse != x).item<std::int64_t>(), x.size());
  }
}

}  // namespace
}  // namespace ndfuse::test
