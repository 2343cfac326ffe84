// Each instruction set of the CPU back end, and the CUDA back end, against the reference.
#include <cmath>

#include "gpu_support.hpp"
#include "random_program.hpp"

namespace ndfuse::test {
namespace {

/// As the parameter, which is otherwise the size of the CPU's tiles or 0 for the usual one.
constexpr std::int64_t on_gpu = -1;

class AgainstReference : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override {
    if (GetParam() == on_gpu && !has_gpu()) GTEST_SKIP() << "there is no GPU";
  }

  /// Each new kernel has to be compiled, so a GPU takes fewer.
  static int random_rounds(int usual) {
    return GetParam() == on_gpu ? std::min(rounds(usual / 4), usual) : rounds(usual);
  }

  /// Calls `check(actual, expected)` for each instruction set.
  template <class Compute, class Check>
  static void compare(const Compute& compute, const Check& check) {
    const auto expected = [&] {
      const Engine engine(reference_backend());
      Tenant unfused;
      unfused.context.set_fusion(false);
      return compute();
    }();
    if (GetParam() == on_gpu) {
      const Engine engine;
      const GpuTenant tenant;
      for (const bool descending : {false, true}) {
        if (stand_ins != nullptr) stand_ins->warps_descend = descending;
        if (descending) tuning.most_blocks = 3;
        ASSERT_TRUE(check(compute(), expected)) << "on the GPU, in run " << 1 + descending;
      }
      return;
    }
    for (ir::Backend* backend : simd_backends()) {
      const Engine engine(*backend);
      if (GetParam() != 0) Engine::shrink_limits(GetParam());
      ASSERT_TRUE(check(compute(), expected)) << "on " << backend->name;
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
  for (int round = 0; round < (GetParam() == on_gpu ? 1 : rounds(1)); ++round) {
    for (const OpInfo& info : op_table()) {
      for (std::size_t index = 0; index < dtype_count; ++index) {
        const auto dtype = static_cast<DType>(index);
        if (!ops::operand_dtype(info.op, dtype)) continue;
        const Shape shape = random.shape(1500);
        const Array mask = random.array(shape, bool_);
        // On a GPU, complex functions are not the reference's own, and pow magnifies the
        // difference.
        const bool differs =
            GetParam() == on_gpu && is_complex(dtype) &&
            (info.max_ulp > 0 || info.op == Op::sqrt || info.op == Op::abs || info.op == Op::sign);
        const bool magnifies = differs && info.op == Op::pow;
        const Array a = random.array(shape, dtype, !magnifies);
        const Array b = random.array(shape, dtype, !magnifies);
        const auto compute = [&] {
          const std::array arrays = {moved(mask), moved(a), moved(b)};
          const std::array<Operand, 3> operands = {arrays[0], arrays[1], arrays[2]};
          return ndfuse::apply(info.op, std::span(operands).last(info.arity));
        };
        SCOPED_TRACE(testing::Message() << info.name << ' ' << dtype);
        compare(compute, [&](const Array& actual, const Array& expected) {
          if (info.max_ulp == 0 && !differs) return same_bits(actual, expected);
          // The reference has errors of its own, of up to 2 ULP.
          const int ulps = (differs ? 8 : info.max_ulp) * (magnifies ? 16 : 1) + 2;
          const auto is_within = [&](const Array& x, const Array& y, double absolute) {
            return is_close(x, y, ulps * epsilon(x.dtype()), absolute);
          };
          if (GetParam() != on_gpu || info.op != Op::gammaln || actual.dtype() != float64)
            return is_within(actual, expected, ulps * smallest(actual.dtype()));
          // Among the negative zeros of lgamma, CUDA promises no relative error.
          const Array is_rough = (b > -23.0001) & (b < -2.2637);
          const Array found = actual.to_device(Device{});
          const auto elsewhere = is_within(where(is_rough, expected, found), expected, 0);
          return elsewhere ? is_within(found, expected, 0x1p-44) : elsewhere;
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
      compare([&] { return astype(moved(x), to); }, identical);
    }
  }
}

TEST_P(AgainstReference, FloatReductionsOverAnyAxes) {
  for (int seed = 0; seed < random_rounds(150); ++seed) {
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
    compare([&] { return mean(moved(x), {.axis = axes}); }, within(error, 4 * error));
    compare([&] { return var(moved(x), {.axis = axes}); }, within(2 * error, 4 * error));
    const auto count = static_cast<double>(product(select(x.shape(), axes)));
    const Array factors = 1 + (x / 16384);
    compare([&] { return prod(moved(factors), {.axis = axes}); },
            within(error + (2 * count * epsilon(is_half(dtype) ? float32 : dtype)), 0));
  }
}

TEST_P(AgainstReference, RandomPrograms) {
  for (int seed = 0; seed < random_rounds(120); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    const Engine engine;
    if (seed % 3 == 1) tuning.narrow_index_limit = 0;
    compare([&] { return run_random_program(seed, seed % 20 == 0 ? 60'000 : 3000, true); },
            identical);
    if (HasFailure()) return;
  }
}

TEST_P(AgainstReference, EachShapeOfReduction) {
  Random random(3);
  for (const auto& [shape, axes] : std::vector<std::pair<Shape, Dims>>{{{70'001}, {0}},
                                                                       {{3, 20'001}, {1}},
                                                                       {{20'001, 3}, {0}},
                                                                       {{700, 90}, {0}},
                                                                       {{5, 4099}, {1}},
                                                                       {{300, 70}, {1}},
                                                                       {{300, 5}, {1}},
                                                                       {{9, 300}, {0}},
                                                                       {{40, 6, 50}, {0, 2}},
                                                                       {{7, 130, 131}, {1, 2}}}) {
    SCOPED_TRACE(testing::Message() << shape << " over " << axes);
    const Array x = random.array(shape, int16);
    const ReduceOptions over = {.axis = axes, .keepdims = true};
    compare(
        [&] {
          const Array y = copy(moved(x));
          y.assign((y - max(y, over)) * sum(y - min(y, over), {.axis = axes, .keepdims = true}) +
                   y);
          return y + argmax(y, {.axis = axes[0], .keepdims = true});
        },
        identical);
  }
}

INSTANTIATE_TEST_SUITE_P(Tiles, AgainstReference, testing::Values(0, 2, 100, on_gpu),
                         [](const auto& tile) {
                           if (tile.param == on_gpu) return std::string("OnGpu");
                           return tile.param == 0 ? std::string("Usual")
                                                  : "Of" + std::to_string(tile.param);
                         });

}  // namespace
}  // namespace ndfuse::test
