// Options, compiling, linking and the disk cache, none of which needs a GPU.
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include <fstream>

#include "devices/cuda/codegen/disk_cache.hpp"
#include "functions/cuda_api/parameters.hpp"
#include "gpu_support.hpp"

namespace ndfuse::test {
namespace {

using cuda::Bytes;
using cuda::JitOption;
using cuda::JitValue;

constexpr const char* caller = R"(
    extern __device__ float twice(float);
    extern "C" __global__ void doubled(float* x) { x[threadIdx.x] = twice(x[threadIdx.x]); })";
constexpr const char* callee = "__device__ float twice(float x) { return FACTOR * x; }";

TEST(NoGpu, AskingForOneSaysWhatIsMissing) {
  EXPECT_EQ(sum(ones({large})).item<int>(), large);
  if (cuda::device_count() > 0) GTEST_SKIP() << "there is a GPU";
  EXPECT_ERROR(DeviceError, ones({3}).to_device("cuda:0"), "cuda:0", "not available");
  EXPECT_ERROR(DeviceError, cuda::compile(callee), "not available");
  const GpuTenant tenant;
  EXPECT_ERROR(DeviceError, ones({3}), "cuda:0");
  EXPECT_EQ(env().devices(), std::vector{Device{}});
}

TEST(JitOptions, AreAnOrderedTypedSet) {
  cuda::JitOptions options;
  options.set(JitOption::log_verbose)
      .set(JitOption::max_registers, 32)
      .set(JitOption::wall_time, 0);
  options.set(JitOption::info_log_buffer, 100).set(JitOption::log_verbose, 0);
  EXPECT_EQ(to_string(options),
            "log_verbose=false, max_registers=32, wall_time=0, info_log_buffer=100 bytes");
  EXPECT_EQ(options.get(JitOption::wall_time), JitValue(0.0));
  EXPECT_EQ(options.get(JitOption::info_log_buffer), JitValue(Bytes(100)));
  EXPECT_TRUE(options.remove(JitOption::wall_time));
  EXPECT_FALSE(options.remove(JitOption::wall_time));
  EXPECT_EQ(options.get(JitOption::wall_time), none);

  EXPECT_ERROR(DTypeError, options.set(JitOption::max_registers, 1.5), "max_registers",
               "an integer", "a float");
  EXPECT_ERROR(ArgumentError, options.set(JitOption::optimization_level, 5), "0 to 4", "5");
  EXPECT_ERROR(ArgumentError,
               cuda::JitOptions().set(JitOption::target, 90).set(JitOption::threads_per_block, 64),
               "exclude");
  EXPECT_EQ(options.keys(), (std::vector{JitOption::log_verbose, JitOption::max_registers,
                                         JitOption::info_log_buffer}));
  EXPECT_EQ(cuda::parse_jit_option("CU_JIT_MAX_REGISTERS"), JitOption::max_registers);
}

TEST(Compile, AnErrorCarriesTheLog) {
  try {
    cuda::compile(callee, {.architecture = "sm_90"});
    FAIL();
  } catch (const CompileError& error) {
    EXPECT_TRUE(std::string_view(error.log())
                    .starts_with(R"(source.cu(1): error: identifier "FACTOR" is undefined)"))
        << error.log();
  }
  EXPECT_ERROR(CompileError, cuda::compile("", {"sm_90", {"--no-such-flag"}}), "no-such-flag");
  EXPECT_ERROR(ArgumentError, cuda::compile("", {"sm_90 -G"}), "sm_90 -G");
}

TEST(Linker, JoinsSourcePtxAndCubinsWithOptions) {
  const cuda::Binary unit = cuda::compile(callee, {"sm_90", {"-DFACTOR=2", "-rdc=true"}});
  cuda::JitOptions options;
  options.set(JitOption::log_verbose)
      .set(JitOption::max_registers, 24)
      .set(JitOption::info_log_buffer, 20);
  options.set(JitOption::wall_time, 0.0)
      .set(JitOption::generate_line_info)
      .set(JitOption::optimization_level, 4);
  options.set(JitOption::cache_mode, 1)
      .set(JitOption::target, 90)
      .set(JitOption::position_independent_code);
  options.set(JitOption::min_cta_per_sm, 1)
      .set(JitOption::split_compile, 1)
      .set(JitOption::override_directive_values);
  const Bytes from_ptx = cuda::Linker("sm_90").add_source(caller).add_ptx(unit.ptx).link(options);
  const std::string_view image(reinterpret_cast<const char*>(from_ptx.data()), from_ptx.size());
  EXPECT_TRUE(image.starts_with("\177ELF") && image.find("doubled") != std::string_view::npos);
  EXPECT_NE(options.info_log().find("registers"), std::string::npos) << options.info_log();
  EXPECT_GT(options.wall_time(), 0);
  EXPECT_EQ(options.get(JitOption::wall_time), JitValue(options.wall_time()));
  const Bytes buffer = std::get<Bytes>(options.get(JitOption::info_log_buffer).value_or(false));
  EXPECT_EQ(reinterpret_cast<const char*>(buffer.data()), options.info_log().substr(0, 19));
  EXPECT_FALSE(cuda::Linker("sm_90").add_source(caller).add_cubin(unit.cubin).link().empty());

  {
#ifdef __SANITIZE_ADDRESS__
    // nvJitLink 13.0 leaks its own memory when a symbol is undefined.
    const __lsan::ScopedDisabler vendors_leak;
#endif
    EXPECT_ERROR(CompileError, cuda::Linker("sm_90").add_source(caller).link(options), "twice");
  }
  EXPECT_NE(options.error_log().find("twice"), std::string::npos);
  EXPECT_ERROR(CompileError, cuda::Linker("sm_90").add_ptx(".version 9.0 nonsense").link());
  EXPECT_ERROR(ArgumentError, cuda::Linker("sm_80").add_source(caller).link(options), "target");
  for (std::size_t size = 0; size < unit.cubin.size(); size += 7) {
    EXPECT_ERROR(FormatError, cuda::Linker("sm_90").add_cubin(std::span(unit.cubin).first(size)));
  }
}

TEST(DiskCache, KeepsWhatWasUsedLastAndIgnoresDamage) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(testing::TempDir()) / ("kernels" + std::to_string(getpid()));
  const devices::cuda::DiskCache cache(folder, 3500);
  const auto entries = [&] { return std::vector<fs::path>(fs::directory_iterator(folder), {}); };
  const std::string contents(1000, 'x');
  cache.store("a", contents);
  const fs::path first = entries().at(0);
  std::fstream(first, std::ios::in | std::ios::out).seekp(500) << 'y';
  EXPECT_EQ(cache.find("a"), none);
  fs::resize_file(first, 10);
  EXPECT_EQ(cache.find("a"), none);

  std::ofstream(folder / "not ours") << std::string(5000, 'z');
  for (const char* key : {"a", "b", "c"}) cache.store(key, contents + key);
  for (const fs::path& path : entries())
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  EXPECT_EQ(cache.find("a"), contents + "a");
  EXPECT_EQ(cache.find("c"), contents + "c");
  cache.store("d", contents);
  EXPECT_EQ(cache.find("b"), none);
  EXPECT_TRUE(cache.find("a") && cache.find("c") && cache.find("d"));
  EXPECT_EQ(entries().size(), 4U);

  const devices::cuda::DiskCache unwritable(folder / "not ours" / "below", 3500);
  unwritable.store("a", contents);
  EXPECT_EQ(unwritable.find("a"), none);
  fs::remove_all(folder);
}

TEST(Compile, ThePtxTellsIntegerParametersFromRealOnes) {
  using enum cuda::ParameterKind;
  const char* kernels = R"(struct Pair { float a, b; };
      extern "C" __global__ void k2(int) {}
      extern "C" __global__ void k(float* x, float a, int n, double b, Pair p) {
        *x = a + n + b + p.b;
      })";
  const std::string ptx = cuda::compile(kernels, {"sm_90"}).ptx;
  EXPECT_EQ(cuda::parameter_kinds(ptx, "k"), std::vector({integer, real, integer, real, unknown}));
  EXPECT_TRUE(cuda::parameter_kinds(ptx, "k3").empty());
}

}  // namespace
}  // namespace ndfuse::test
