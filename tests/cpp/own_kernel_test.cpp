#include "gpu_support.hpp"

namespace ndfuse::test {
namespace {

using cuda::JitOption;
using OwnKernelsOnGpu = GpuTest;
using OwnKernelsOnGpuStandIn = StandInTest;

constexpr const char* source = R"(
extern "C" __global__ void axpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
extern "C" __global__ void reverse(float* x, int with_barrier) {
  __shared__ float held[64];
  held[threadIdx.x] = x[threadIdx.x];
  if (with_barrier == 1 || (with_barrier == 2 && threadIdx.x < 5)) __syncthreads();
  x[threadIdx.x] = held[63 - threadIdx.x];
})";

TEST_F(OwnKernelsOnGpu, AreOrderedAgainstPendingWork) {
  const cuda::Binary binary = cuda::compile(source);
  for (const cuda::Module& module :
       {cuda::Module::from_source(source), cuda::Module::from_ptx(binary.ptx),
        cuda::Module::from_cubin(binary.cubin)}) {
    const Array x = arange(1000, {.dtype = float32}) + 1;
    const Array y = ones({1000}, {.dtype = float32});
    const Array before = y * 10;
    const Array of_input = x * 2;
    {
      const GpuTenant other_stream;
      module.kernel("axpy")({.grid = {4}, .block = {256}}, 3.0F, cuda::input(x), y, 1000);
    }
    EXPECT_TRUE(of_input.is_pending());
    EXPECT_TRUE(same_bits(y + before, (x * 3) + 11));
  }
}

TEST_F(OwnKernelsOnGpu, WrongLaunchesAreRefused) {
  const cuda::Module module = cuda::Module::from_source(source);
  const cuda::Kernel axpy = module.kernel("axpy");
  const Array x = ones({8}, {.dtype = float32});
  EXPECT_ERROR(ArgumentError, module.kernel("axpz"), "axpz");
  EXPECT_ERROR(ArgumentError, axpy({}, 1.0F, x, x), "4 arguments", "3");
  EXPECT_ERROR(DTypeError, axpy({}, 1.0, x, x, 8), "parameter 1", "float64");
  EXPECT_ERROR(DTypeError, axpy({}, 1.0F, x, x, x), "parameter 4");
  EXPECT_ERROR(DeviceError, axpy({}, 1.0F, x.to_device("cpu"), x, 8), "cpu");
  EXPECT_ERROR(ArgumentError, axpy({}, 1.0F, x(slice(0, 8, 2)), x, 4), "contiguous");
  EXPECT_ERROR(ArgumentError, axpy({.block = {64, 64}}, 1.0F, x, x, 8), "(64, 64)");
  EXPECT_ERROR(ArgumentError, axpy({.grid = {1, 70'000}}, 1.0F, x, x, 8), "70000");
  axpy({.grid = {0}}, 1.0F, x, x, 8);
  EXPECT_EQ(values(x), std::vector(8, 1.0));
  axpy({.block = {8}, .shared_bytes = 50'000}, 1.0F, x, x, 8);
  EXPECT_EQ(values(x), std::vector(8, 2.0));
}

TEST_F(OwnKernelsOnGpu, IntegersAndRealsAreNotMistakenForEachOther) {
  // The stand-in compiler's output has no declarations, and its driver ignores what is appended.
  const char* declaration =
      ".entry axpy(.param .f32 a, .param .u64 x, .param .u64 y, .param .u32 n)";
  const std::string ptx = cuda::compile(source).ptx + (stand_ins != nullptr ? declaration : "");
  const cuda::Kernel axpy = cuda::Module::from_ptx(ptx).kernel("axpy");
  const Array x = ones({8}, {.dtype = float32});
  EXPECT_ERROR(DTypeError, axpy({}, 3, x, x, 8), "parameter 1", "real");
  EXPECT_ERROR(DTypeError, axpy({}, 3.0F, x, x, 8.0F), "parameter 4", "integer");
  axpy({.block = {8}}, cuda::KernelArgument(3, none), x, x, 8);
  EXPECT_EQ(values(x), std::vector(8, 4.0));
}

TEST_F(OwnKernelsOnGpu, OptionsReachTheDriverAndOutputsComeBack) {
  cuda::JitOptions options;
  options.set(JitOption::max_registers, 24)
      .set(JitOption::log_verbose)
      .set(JitOption::wall_time, 0);
  // The driver says nothing of code that it has cached.
  const std::string unseen =
      source + ("__device__ int salt = " + std::to_string(std::random_device()() / 2) + ";");
  cuda::Module::from_source(unseen, {.jit = &options});
  EXPECT_NE(options.info_log().find(stand_ins != nullptr ? "0=24 12=1" : "registers"),
            std::string::npos)
      << options.info_log();
  EXPECT_GT(options.wall_time(), 0);
  EXPECT_EQ(options.get(JitOption::wall_time), cuda::JitValue(options.wall_time()));

  EXPECT_ERROR(CompileError, cuda::Module::from_ptx(".version 9.0\nnonsense", {.jit = &options}),
               "cuModuleLoadDataEx");
  EXPECT_NE(options.error_log(), "");
  EXPECT_ERROR(CompileError, cuda::Module::from_source("int x = undeclared;", {.jit = &options}),
               "undeclared");
  EXPECT_NE(options.error_log().find("undeclared"), std::string::npos);
  const char* other = cuda::architecture() == "sm_75" ? "sm_90" : "sm_75";
  EXPECT_ERROR(CompileError, cuda::Module::from_cubin(cuda::compile(source, {other}).cubin));
}

TEST_F(OwnKernelsOnGpu, LinkedUnitsRun) {
  if (stand_ins != nullptr) GTEST_SKIP() << "the stand-ins cannot run what nvJitLink makes";
  cuda::Linker linker;
  linker.add_source(
      R"(extern __device__ int f(int); extern "C" __global__ void k(int* x) { *x = f(*x); })");
  linker.add_source("__device__ int f(int x) { return 6 * x; }");
  const Array x = full({1}, 7, {.dtype = int32});
  cuda::Module::from_cubin(linker.link()).kernel("k")({}, x);
  EXPECT_EQ(x.item<int>(), 42);
}

// These show that the stand-in finds what it is there to find.
TEST_F(OwnKernelsOnGpuStandIn, FaultsSurfaceAtTheNextWait) {
  const cuda::Module module = cuda::Module::from_source(source);
  const auto reversed = [&](int with_barrier) {
    const Array x = arange(64, {.dtype = float32}) + with_barrier * 100;
    module.kernel("reverse")({.block = {64}}, x, with_barrier);
    return static_cast<bool>(all(x == 63 + (with_barrier * 100) - arange(64)));
  };
  EXPECT_TRUE(reversed(1));
  EXPECT_FALSE(reversed(0));
  EXPECT_ERROR(DeviceError, reversed(2), "719");
  stand_ins->fault = 0;

  const Array x = ones({9}, {.dtype = float32});
  const Array y = ones({8}, {.dtype = float32});
  module.kernel("axpy")({.block = {32}}, 1e12F, x, y, 9);
  EXPECT_ERROR(DeviceError, eval(y), "cuStreamSynchronize", "CUDA_ERROR_ILLEGAL_ADDRESS");
  stand_ins->fault = 0;
}

}  // namespace
}  // namespace ndfuse::test
