// What is particular to C++, or out of Python's reach. The Python tests hold the values to NumPy's.
#include <numbers>

#include "elementwise/scalar/random.hpp"
#include "elementwise/table.hpp"
#include "support.hpp"

namespace ndfuse::test {
namespace {

using Values = std::vector<double>;

template <class A>
concept WritesToASelection = requires(A x) { x(x > 0).assign(1); } || requires(A x) {
  x(x > 0) += 1;
} || requires(A x) { x(x > 0) = x; } || requires(A x) { x(x, 0)(0).assign(1); };
static_assert(!WritesToASelection<Array>);

TEST(Functions, MasksAndIndexArrays) {
  const Array x = reshape(arange(6), {2, 3});
  const Array columns = asarray({2, 0, 2});
  EXPECT_EQ(values(x(x > 3)), (Values{4, 5}));
  EXPECT_EQ(values(x(-1, columns) * 2), (Values{10, 6, 10}));
  set_at(x, {x < 2}, 9);
  add_at(x, {slice(1, none), columns}, 10);
  EXPECT_EQ(values(x), (Values{9, 9, 2, 13, 4, 25}));
  EXPECT_ERROR(IndexingError, set_at(x, {columns}, 0), "2", "length 2");
  EXPECT_EQ(values(x), (Values{9, 9, 2, 13, 4, 25}));
}

TEST(Functions, SubArraysAndPartsWriteThrough) {
  const Array x = zeros({2, 2, 2});
  int number = 0;
  for (const View& line : subarrays(x, 1)) line.assign(++number);
  EXPECT_EQ(values(x), (Values{1, 2, 1, 2, 3, 4, 3, 4}));
  split(x, {1}, {.axis = 2})[1].assign(0);
  EXPECT_EQ(values(subarrays(x, {0, 2})[-1]), (Values{1, 0, 3, 0}));
  EXPECT_ERROR(IndexingError, subarrays(x, 1)[4], "4");
}

// The known-answer vectors of Random123, by Salmon, Moraes, Dror and Shaw.
TEST(Philox, PublishedVectors) {
  using Words = std::array<std::uint64_t, 4>;
  const auto encrypted = [](const Words& counter, std::uint64_t key0, std::uint64_t key1) {
    std::uint64_t word[4] = {counter[0], counter[1], counter[2], counter[3]};
    ops::scalar::philox_rounds<ops::scalar::OneLane>(word, key0, key1);
    const auto low = ops::scalar::OneLane::low;
    return Words{low(word[0]), low(word[1]), low(word[2]), low(word[3])};
  };
  constexpr std::uint64_t ones = 0xffffffff;
  EXPECT_EQ(encrypted({0, 0, 0, 0}, 0, 0), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(encrypted({ones, ones, ones, ones}, ones, ones),
            (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(encrypted({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0xa4093822, 0x299f31d0),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
  for (ir::Backend* backend : simd_backends()) {
    const Engine engine(*backend);
    const Array counters = zeros({large}, {.dtype = uint64});
    EXPECT_TRUE(all(random::philox(counters, 0) == 0xe169c58d'6627e8d5U));
    EXPECT_EQ(random::Generator(0).random().item<double>(),
              (0xe169c58d'6627e8d5U >> 11U) * 0x1p-53);
  }
}

TEST(Philox, ANormalDrawDoesNotDependOnItsNeighbours) {
  for (ir::Backend* backend : simd_backends()) {
    const Engine engine(*backend);
    for (const std::uint64_t first : {std::uint64_t{3}, ~std::uint64_t{0} - 1000}) {
      const Array counters = arange(large, {.dtype = uint64}) + first;
      const Array backward = copy(flip(counters));
      EXPECT_TRUE(same_bits(flip(random::normal_float32(backward, 7)),
                            random::normal_float32(counters, 7)));
      EXPECT_TRUE(same_bits(flip(random::normal_float64(backward, 7)),
                            random::normal_float64(counters, 7)));
    }
  }
}

TEST(Philox, NormalDrawsAreWithinTheirStatedError) {
  constexpr std::int64_t count = 200'000;
  const auto check = [&]<class T>(T /*tag*/, Op op) {
    using Source = ops::scalar::NormalSource<T>;
    const Array counters = arange(count, {.dtype = uint64});
    const Values drawn = values(ndfuse::apply(op, std::array{Operand(counters), Operand(7)}));
    for (std::int64_t i = 0; i < count; ++i) {
      std::uint64_t words[2];
      ops::scalar::philox_block(words, i / Source::per_block, 7, Source::stream);
      const std::int64_t pair = i % Source::per_block / 2;
      const long double turned = Source::half_turns(words, pair) + (i % 2 == 0 ? 0.5L : 0);
      const long double whole = std::round(turned);
      const long double exact = std::sqrt(-2 * std::log(1.0L * Source::height(words, pair))) *
                                std::sin((turned - whole) * std::numbers::pi_v<long double>) *
                                (whole == 1 ? -1 : 1);
      const T size = std::fabs(static_cast<T>(exact));
      ASSERT_LE(std::fabs(drawn[i] - exact),
                ops::row(op).info.max_ulp * (std::nextafter(size, T{99}) - size))
          << i;
    }
  };
  std::vector<ir::Backend*> backends = simd_backends();
  backends.push_back(&reference_backend());
  for (ir::Backend* backend : backends) {
    const Engine engine(*backend);
    check(float{}, Op::normal_float32);
    check(double{}, Op::normal_float64);
  }
}

std::vector<Array> long_jobs() {
  random::Generator generator(1);
  const Array x = generator.normal(0, 1, {.size = Shape{150'001}});
  const Array bins = generator.integers(0, 99, {.size = x.shape()});
  const Array single = astype(x, float32);
  std::vector<Array> results = {x,
                                sort(x),
                                argsort(x),
                                argsort(single),
                                cumulative_sum(x),
                                cumulative_sum(single),
                                x(x > 0),
                                single(x > 0),
                                x(bins),
                                bincount(bins, {x}),
                                median(x),
                                searchsorted(arange(9), x),
                                top_k(x, 5).indices};
  eval(results);
  return results;
}

TEST(Functions, ThreadsAndTilesChangeNoBit) {
  const std::vector<Array> expected = long_jobs();
  for (const int threads : {1, 3, 8}) {
    const Engine engine;
    env().set_max_threads(threads);
    if (threads == 3) Engine::shrink_limits(70);
    Tenant tenant;
    tenant.context.set_elementwise_threshold(1);
    tenant.context.set_fusion(threads != 8);
    const std::vector<Array> actual = long_jobs();
    for (std::size_t i = 0; i < actual.size(); ++i)
      EXPECT_TRUE(same_bits(actual[i], expected[i])) << i << " with " << threads;
  }
}

TEST(Functions, ThreadsShareAGeneratorAndThePlansOfTransforms) {
  random::Generator generator(1);
  std::vector<Array> draws(4);
  on_threads(4, [&](int thread) {
    draws[thread] = generator.random({.size = Shape{large}});
    for (std::int64_t length = 20; length < 60; ++length) {
      const Array x = draws[thread](slice(0, length));
      EXPECT_TRUE(is_close(fft::irfft(fft::rfft(x), {.n = length}), x, 0, 1e-14));
    }
  });
  EXPECT_EQ(unique_values(concat(draws)).size(), 4 * large);
}

TEST(Functions, LongTransformsInvert) {
  const Array x = random::Generator(1).random({.size = Shape{2 * 523 * 525}});
  EXPECT_TRUE(is_close(fft::irfft(fft::rfft(x)), x, 0, 1e-14));
  EXPECT_TRUE(is_close(real(fft::ifft(fft::fft(x))), x, 0, 1e-14));
}

TEST(Functions, ScratchIsUnderTheBudget) {
  const Array x = -arange(1e6);
  eval(x);
  Tenant tenant;
  tenant.context.set_max_primary_memory(4 * megabyte);
  EXPECT_THROW(argsort(x), MemoryLimitError);
  EXPECT_THROW(fft::fft(x), MemoryLimitError);
  EXPECT_EQ(tenant.context.device_counter(), 0);
  tenant.context.set_max_primary_memory(64 * megabyte);
  EXPECT_EQ(argsort(x)(0).item<int>(), 999'999);
}

}  // namespace
}  // namespace ndfuse::test
