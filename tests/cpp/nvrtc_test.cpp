// The real NVRTC compiles the generated text. No GPU is needed.
#include <set>

#include "devices/cuda/codegen/kernel_cache.hpp"
#include "devices/cuda/codegen/schedule.hpp"
#include "devices/cuda/jobs/steps.hpp"
#include "random_program.hpp"

namespace ndfuse::test {
namespace {

/// Collects the text that a GPU would be given for the passes that the CPU runs.
class Sources final : public Spy {
 public:
  Sources() { tuning.eager_elements = 0; }

  std::size_t count() const { return texts_.size(); }

  /// Compiles each text since the last call, and gives all their PTX.
  std::string compile(std::string_view architecture = "sm_90") {
    EXPECT_FALSE(texts_.empty());
    std::string ptx;
    for (const std::string& source : std::exchange(texts_, {})) {
      SCOPED_TRACE(source);
      const devices::cuda::Compiled compiled =
          devices::cuda::compile_generated(source, architecture);
      EXPECT_TRUE(compiled.cubin.starts_with("\177ELF"));
      EXPECT_EQ(compiled.log, "");
      ptx += compiled.ptx;
    }
    return ptx;
  }

 private:
  void see(const ir::Program& program) override {
    texts_.insert(devices::cuda::kernel_source(devices::cuda::Schedule(program).key()));
  }

  std::set<std::string> texts_;
};

class NvrtcForDType : public testing::TestWithParam<std::size_t> {};

TEST_P(NvrtcForDType, EveryOpCastAndReduction) {
  const auto dtype = static_cast<DType>(GetParam());
  const Array mask = ones({large}, {.dtype = bool_});
  const Array a = ones({large}, {.dtype = dtype});
  const Array b = ones({large}, {.dtype = dtype});
  const Array x = ones({100'000}, {.dtype = dtype});
  Sources sources;
  std::vector<Array> results;
  const std::array<Operand, 3> operands = {mask, a, b};
  for (const OpInfo& info : op_table()) {
    if (ops::operand_dtype(info.op, dtype))
      results.push_back(ndfuse::apply(info.op, std::span(operands).last(info.arity)));
  }
  for (std::size_t index = 0; index < dtype_count; ++index) {
    const auto to = static_cast<DType>(index);
    if (!is_complex(dtype) || is_complex(to) || to == bool_) results.push_back(astype(a, to));
  }
  eval(results);
  eval(sum(x), prod(x), min(x), max(x), argmin(x), argmax(x));
  sources.compile();
}

INSTANTIATE_TEST_SUITE_P(All, NvrtcForDType, testing::Range(std::size_t{0}, dtype_count),
                         [](const auto& dtype) {
                           return to_string(static_cast<DType>(dtype.param));
                         });

TEST(Nvrtc, EachShapeOfKernel) {
  const Array x = ones({40, 50, 60}, {.dtype = float32});
  const Array halves = ones({large}, {.dtype = bfloat16});
  for (const char* architecture : {"sm_90", "sm_80"}) {
    Sources sources;
    if (architecture == std::string_view("sm_80")) tuning.narrow_index_limit = 0;
    const Array part = x(slice(), slice(1, none), slice(none, none, 2));
    eval(exp(x(0, 0, 0)), part + 1, x(0, slice(), slice(0, 50)) + x(1, slice(), slice(0, 50)).T(),
         halves * 2);
    eval(arange(large), full({9, 9}, 2.0));
    for (const Dims& axes : {Dims{2}, {0}, {1, 2}, {0, 2}, {0, 1, 2}}) {
      const Array e = exp(part - max(part, {.axis = axes, .keepdims = true}));
      eval(e / sum(e, {.axis = axes, .keepdims = true}));
    }
    eval(var(x(slice(), slice(), slice(0, 3)), {.axis = 2}));
    sources.compile(architecture);
  }
}

TEST(Nvrtc, EachStepOfAJob) {
  using devices::cuda::typed;
  const auto compile = [](const std::string& step, std::size_t pointers, std::size_t numbers) {
    const auto compiled = devices::cuda::compile_generated(
        devices::cuda::kernel_source({.step = {step, pointers, numbers}}), "sm_90");
    EXPECT_TRUE(compiled.cubin.starts_with("\177ELF") && compiled.log.empty())
        << step << compiled.log;
  };
  for (const char* word : {"<Word<1>>", "<Word<8>>", "<std::complex<double>>"}) {
    compile(text("gather", word), 3, 1);
    compile(text("compress", word), 4, 1);
  }
  compile("pick<Word<16>>", 6, 7);
  for (const DType dtype : {int8, float16, bfloat16, float32, float64, uint64}) {
    compile(typed("search", dtype), 3, 2);
    compile(typed("sort_short_rows", dtype), 3, 4);
    compile(typed("count_digits", dtype), 2, 3);
    compile(typed("move_by_digit", dtype), 5, 3);
    compile(typed("scatter_sorted", dtype), 4, 3);
    compile(typed("store_winners", dtype), 4, 2);
    if (!is_integer(dtype)) compile(typed("find_scales", dtype), 3, 3);
    compile(typed("add_terms", dtype), 4, 6);
    compile(typed("add_sums", dtype), 4, 6);
  }
  for (const char* types :
       {"<Total<std::int8_t, scalar::multiply<std::int8_t>>, std::int8_t>",
        "<Total<float, scalar::add<float>>, float>", "<Unbounded<float>, float>",
        "<Unbounded<std::complex<double>>, Unbounded<std::complex<double>>>"}) {
    for (const char* by : {"_by_thread", "_by_warp"}) {
      compile(text("total", by, types), 2, 3);
      compile(text("scan", by, types), 3, 3);
    }
  }
  for (const DType dtype : {float32, complex128}) {
    compile(typed("reflect", dtype), 3, 9);
    compile(typed("copy_columns", dtype), 2, 5);
  }
  compile("check_pivots<double>", 2, 3);
  compile("count_true", 2, 1);
  compile("find_winners", 2, 2);
  compile("interpolate", 3, 1);
  compile("point_at", 2, 1);
}

}  // namespace
}  // namespace ndfuse::test
