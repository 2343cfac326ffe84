// The real NVRTC compiles the generated text. No GPU is needed.
#include <set>

#include "devices/cuda/codegen/kernel_cache.hpp"
#include "devices/cuda/codegen/schedule.hpp"
#include "devices/cuda/codegen/source.hpp"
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
  const auto compile = [](std::initializer_list<const char*> steps,
                          std::initializer_list<DType> dtypes) {
    for (const char* step : steps) {
      for (const DType dtype : dtypes) {
        const auto compiled =
            devices::cuda::compile_generated(devices::cuda::job_source(step, dtype), "sm_90");
        EXPECT_TRUE(compiled.cubin.starts_with("\177ELF") && compiled.log.empty())
            << step << ' ' << dtype << compiled.log;
      }
    }
  };
  compile({"gather", "scatter", "compress"}, {bool_, int8, float16, bfloat16, float32, complex128});
  compile({"search", "make_record"}, {int8, uint16, float16, bfloat16});
  compile({"search", "make_record", "take_sorted"}, {int16, int32, uint64, float32, float64});
  compile({"total_chunk", "scan_within_chunk"}, {int8, int64, float32, complex128});
  compile({"merge_runs", "take_position", "count_true"}, {int64});
  compile({"add_atomically"}, {uint64});
  compile({"interpolate"}, {float64});
  compile({"point_at"}, {uint8});
}

TEST(Nvrtc, RandomPrograms) {
  Sources sources;
  for (int seed = 0; seed < rounds(3); ++seed) run_random_program(seed, 30'000, false);
  sources.compile();
}

TEST(Nvrtc, AChainMovesWholeVectorsInRegistersAndIsNotContracted) {
  const Array a = ones({large}, {.dtype = float32});
  const Array b = ones({large}, {.dtype = float32});
  Sources sources;
  eval((a * b) + (b * 0.5));
  const std::string ptx = sources.compile();
  for (const char* wanted : {"ld.global.v4", "st.global.v4", "mul.rn.f32"})
    EXPECT_NE(ptx.find(wanted), std::string::npos) << wanted << ptx;
  for (const char* unwanted : {"fma.", ".local", "call"})
    EXPECT_EQ(ptx.find(unwanted), std::string::npos) << unwanted;
}

TEST(Nvrtc, NewSizesAndScalarsNeedNoNewKernel) {
  std::vector<Array> inputs;
  for (const std::int64_t size : {33, 64, 1001, 4096})
    inputs.push_back(ones({size, size + 1})(slice(), slice(1, none)));
  const Sources sources;
  for (const Array& x : inputs)
    eval(x * x.size(), sum(x, {.axis = 1}), x + x.T(), sum(x, {.axis = 0}));
  const std::size_t all = sources.count();
  const Sources first;
  const Array& x = inputs[0];
  eval(x * x.size(), sum(x, {.axis = 1}), x + x.T(), sum(x, {.axis = 0}));
  EXPECT_EQ(all, first.count());
}

}  // namespace
}  // namespace ndfuse::test
