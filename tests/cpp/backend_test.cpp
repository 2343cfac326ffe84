// Each instruction set of the CPU back end against the reference.
#include <cmath>

#include "random_program.hpp"

namespace ndfuse::test {
namespace {

class AgainstReference : public testing::TestWithParam<std::int64_t> {
 protected:
  /// Calls `check(actual, expected)` for each instruction set.
  template <class Compute, class Check>
  static void compare(const Compute& compute, const Check& check) {
    const auto expected = [&] {
      const Engine engine(reference_backend());
      Tenant unfused;
      unfused.context.set_fusion(false);
      return compute();
    }();
    for (const backend::Backend* backend : simd_backends()) {
      const Engine engine(*backend);
      if (GetParam() != 0) Engine::shrink_limits(GetParam());
      ASSERT_TRUE(check(compute(), expected)) << "on " << backend->name();
    }
  }
};

double epsilon(DType dtype) {
  if (is_half(dtype)) return dtype == float16 ? 0x1p-10 : 0x1p-7;
  return real_part(dtype) == float32 ? 0x1p-23 : 0x1p-52;
}

double smallest(DType dtype) {
  if (is_half(dtype)) return dtype == float16 ? 0x1p-24 : 0x1p-133;
  return real_part(dtype) == float32 ? 0x1p-149 : 0x1p-1074;
}

const auto identical = [](const auto& actual, const auto& expected) {
  return same_bits(actual, expected);
};

TEST_P(AgainstReference, EveryOpOnEveryDType) {
  Random random(1);
  for (int round = 0; round < rounds(1); ++round) {
    for (const OpInfo& info : op_table()) {
      for (std::size_t index = 0; index < dtype_count; ++index) {
        const auto dtype = static_cast<DType>(index);
        if (!ops::operand_dtype(info.op, dtype)) continue;
        const Shape shape = random.shape(1500);
        const Array mask = random.array(shape, bool_);
        const Array a = random.array(shape, dtype, true);
        const Array b = random.array(shape, dtype, true);
        const std::array<Operand, 3> operands = {mask, a, b};
        SCOPED_TRACE(testing::Message() << info.name << ' ' << dtype);
        compare([&] { return ndfuse::apply(info.op, std::span(operands).last(info.arity)); },
                [&](const Array& actual, const Array& expected) {
                  if (info.max_ulp == 0) return same_bits(actual, expected);
                  // The reference has errors of its own, of up to 2 ULP.
                  const int ulps = info.max_ulp + 2;
                  return is_close(actual, expected, ulps * epsilon(actual.dtype()),
                                  ulps * smallest(actual.dtype()));
                });
      }
    }
  }
}

TEST_P(AgainstReference, EveryCast) {
  Random random(2);
  for (std::size_t from = 0; from < dtype_count; ++from) {
    for (std::size_t index = 0; index < dtype_count; ++index) {
      const auto to = static_cast<DType>(index);
      const Array x = random.array(random.shape(3000), static_cast<DType>(from), true);
      if (is_complex(x.dtype()) && !is_complex(to) && to != bool_) continue;
      SCOPED_TRACE(testing::Message() << x.dtype() << " to " << to);
      compare([&] { return astype(x, to); }, identical);
    }
  }
}

TEST_P(AgainstReference, FloatReductionsOverAnyAxes) {
  for (int seed = 0; seed < rounds(150); ++seed) {
    Random random(seed);
    const auto dtype = random.pick<DType>(
        {float16, bfloat16, float32, float32, float64, float64, complex64, complex128});
    const Array x = random.array(random.shape(seed % 10 == 0 ? 150'000 : 4000), dtype);
    Dims axes = random.permutation(x.shape().size());
    while (axes.size() > 1 && random.one_in(2)) axes.pop_back();
    SCOPED_TRACE(testing::Message()
                 << "seed " << seed << ": " << x.shape() << x.strides() << " over " << axes);
    const double error = (is_half(dtype) ? 1 : 8) * epsilon(dtype);
    const auto within = [](double relative, double absolute) {
      return [=](const Array& a, const Array& b) { return is_close(a, b, relative, absolute); };
    };
    compare([&] { return mean(x, {.axis = axes}); }, within(error, 4 * error));
    compare([&] { return var(x, {.axis = axes}); }, within(2 * error, 4 * error));
    const auto count = static_cast<double>(product(select(x.shape(), axes)));
    const Array factors = 1 + (x / 16384);
    compare([&] { return prod(factors, {.axis = axes}); },
            within(error + (2 * count * epsilon(is_half(dtype) ? float32 : dtype)), 0));
  }
}

TEST_P(AgainstReference, RandomPrograms) {
  for (int seed = 0; seed < rounds(120); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    compare([&] { return run_random_program(seed, seed % 20 == 0 ? 60'000 : 3000, true); },
            identical);
    if (HasFailure()) return;
  }
}

INSTANTIATE_TEST_SUITE_P(Tiles, AgainstReference, testing::Values(0, 2, 100), [](const auto& tile) {
  return tile.param == 0 ? std::string("Usual") : "Of" + std::to_string(tile.param);
});

}  // namespace
}  // namespace ndfuse::test
