// Devices, memory and streams.
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <limits>
#include <set>

#include "devices/cuda/driver/gpu.hpp"
#include "gpu_support.hpp"
#include "random_program.hpp"

namespace ndfuse::test {
namespace {

using devices::cuda::driver;

using ArraysOnGpu = GpuTest;
using StreamsOnGpu = GpuTest;
using StandInOnGpu = StandInTest;

constexpr Device cpu = {};

/// A stream of the application's.
CUstream new_stream(int index = 0) {
  const devices::cuda::Current current(devices::cuda::Gpu::get(index).context());
  CUstream stream = nullptr;
  NDFUSE_CALL(driver, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

TEST_F(ArraysOnGpu, MoveOnlyWhenTold) {
  const Array host = reshape(arange(1'500'000, {.device = cpu}), {1000, 1500});
  for (const Array& part :
       {host, Array(host.T()), Array(host(slice(none, none, -3), 7)), Array(host(slice(0, 0)))}) {
    const Array there = part.to_device("cuda:0");
    EXPECT_EQ(there.device(), gpu);
    EXPECT_TRUE(all(there.to_device(cpu) == part));
  }
  const Array x = asarray({{1.5, 2.0}, {3.0, 4.0}});
  EXPECT_EQ(to_string(x.T()), "[[1.5 3. ]\n [2.  4. ]]");
  EXPECT_EQ(to_vector<int>(x * 2), (std::vector{3, 4, 6, 8}));
  EXPECT_EQ(zeros_like(host(0)).device(), cpu);
  EXPECT_EQ(astype(x, float32, {.device = cpu}).device(), cpu);
  EXPECT_ERROR(DeviceError, x + host(0, 0), "add", "cpu", "cuda:0", "to_device");
  EXPECT_ERROR(DeviceError, x.assign(host(0, 0)), "assign");
  EXPECT_ERROR(DeviceError, (x.read<double, 2>()), "read");
  EXPECT_ERROR(DeviceError, x.to_device("cuda:63"), "cuda:63", "number of GPUs");
  double outside = 0;
  EXPECT_ERROR(DeviceError, wrap(&outside, {1}, {.device = gpu}), "wrap");

  const auto path = std::filesystem::path(testing::TempDir()) / (std::to_string(getpid()) + ".npy");
  save(path, x.T());
  EXPECT_EQ(load(path).device(), gpu);
  EXPECT_TRUE(same_bits(load(path), x.T()));
  std::filesystem::remove(path);
}

TEST_F(ArraysOnGpu, FusionAndTheOrderOfWarpsAreInvisible) {
  for (int seed = 0; seed < std::min(rounds(8), 30); ++seed) {
    const auto compute = [&] {
      return run_random_program(seed, seed % 2 == 0 ? 60'000 : 3000, false);
    };
    const ProgramResults fused = compute();
    GpuTenant plain;
    plain.context.set_fusion(false);
    if (stand_ins != nullptr) stand_ins->warps_descend = !stand_ins->warps_descend;
    ASSERT_TRUE(same_bits(compute(), fused)) << "seed " << seed;
  }
}

TEST_F(ArraysOnGpu, LongSumsDoNotDrift) {
  EXPECT_TRUE(is_close(mean(full({1 << 18, 3}, 0.1, {.dtype = float32}), {.axis = 0}),
                       full({3}, 0.1, {.dtype = float32}), 2e-7));
  EXPECT_EQ(sum(full({1'000'000}, 0.1)).item<double>(), 100'000);
}

TEST_F(ArraysOnGpu, ComplexFunctionsHaveTheSpecialCasesOfC) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::vector<double> parts = {std::numeric_limits<double>::quiet_NaN()};
  for (const double size : {0.0, 5e-324, 1e-200, 1e-9, 0.5, 1.0, 1 + 1e-9, 2.0, 30.0, 709.9, 800.0,
                            1e200, 1.7e308, infinity}) {
    parts.insert(parts.end(), {size, -size});
  }
  std::vector<std::complex<double>> grid;
  for (const double real : parts) {
    for (const double imag : parts) grid.emplace_back(real, imag);
  }
  const Array host = asarray(grid, {.device = cpu});
  for (const Op op : {Op::exp, Op::log, Op::sqrt, Op::sin, Op::cos, Op::tan, Op::sinh, Op::cosh,
                      Op::tanh, Op::asin, Op::acos, Op::atan, Op::asinh, Op::acosh, Op::atanh}) {
    const std::vector<Scalar> got =
        elements(ndfuse::apply(op, std::array{Operand(host.to_device(gpu))}));
    const std::vector<Scalar> wanted = elements(ndfuse::apply(op, std::array{Operand(host)}));
    for (std::size_t i = 0; i < grid.size(); ++i) {
      // Beside a NaN, C leaves signs open.
      const bool signs_count = !std::isnan(wanted[i].real() + wanted[i].imag() * 0) ||
                               !std::isnan(grid[i].real() * 0 + grid[i].imag() * 0);
      const auto finite_size = [](double part) {
        return std::isfinite(part) ? std::fabs(part) : 0;
      };
      const double size = std::max(finite_size(wanted[i].real()), finite_size(wanted[i].imag()));
      const auto agrees = [&](double a, double b) {
        if (std::isnan(b)) return std::isnan(a);
        if (signs_count && std::signbit(a) != std::signbit(b)) return false;
        return std::fabs(a) == std::fabs(b) || std::fabs(a - b) <= (8 * 0x1p-52 * size) + 1e-322;
      };
      EXPECT_TRUE(agrees(got[i].real(), wanted[i].real()) &&
                  agrees(got[i].imag(), wanted[i].imag()))
          << ops::row(op).info.name << grid[i] << " is " << to_string(got[i]) << ", not "
          << to_string(wanted[i]);
    }
  }
}

TEST_F(ArraysOnGpu, KeepToTheirLimits) {
  Context& context = tenant_.context;
  context.set_max_device_memory("5M");
  const Array x = megabytes(3);
  const Array y = x + 1;
  EXPECT_ERROR(MemoryLimitError, eval(y), "cuda:0", "max_device_memory");
  context.set_max_device_memory(none);
  context.set_max_special_memory("5M");
  EXPECT_ERROR(MemoryLimitError, eval(y), "max_special_memory");
  EXPECT_EQ(context.device_counter(gpu), 3 * megabyte);
  context.set_max_special_memory(none);
  EXPECT_EQ(y(-1).item<int>(), 2);
  EXPECT_EQ(context.device_counter(gpu), 6 * megabyte);
  EXPECT_EQ(context.device_counter(cpu), 0);
  EXPECT_ERROR(MemoryLimitError, empty({std::int64_t{1} << 37U}), "the system refused");
}

TEST_F(ArraysOnGpu, ThePoolCountsAgainstTheLimitAndIsTrimmed) {
  const auto allocate = [](std::int64_t size) {
    return empty({size * megabyte}, {.dtype = uint8});
  };
  allocate(300);
  cuda::synchronize();
  EXPECT_GE(env().pool_bytes(gpu), 300 * megabyte);
  env().set_max_device_memory("100M");
  const Array x = allocate(40);
  EXPECT_LE(env().pool_bytes(gpu), 92 * megabyte);
  env().set_max_device_memory(none);
  env().trim();
  EXPECT_LT(env().pool_bytes(gpu), 32 * megabyte);
}

TEST_F(StandInOnGpu, ThePoolsCapIsHalfOfTheDeviceUnlessOneIsChosen) {
  const std::int64_t usual = pool_cap.exchange(megabyte);
  const auto kept_after = [](std::int64_t size) {
    empty({size * megabyte}, {.dtype = uint8});
    eval(ones({3}) + 1);
    return env().pool_bytes(gpu) / megabyte;
  };
  EXPECT_NEAR(kept_after(100), 100, 1);
  EXPECT_NEAR(kept_after(600), 512, 1);
  env().set_max_pool_memory("10M");
  EXPECT_NEAR(kept_after(100), 10, 1);
  pool_cap = usual;
  is_pool_cap_chosen = false;
}

TEST_F(StandInOnGpu, OneWithNoPoolsReusesAndFreesItsBlocks) {
  const Device fractional = {DeviceKind::cuda, 1};
  env().trim();
  cuda::synchronize();
  const std::int64_t before = stand_ins->allocations;
  {
    Array x = zeros({large}, {.device = fractional});
    for (int step = 0; step < 20; ++step) eval(x = x + 1);
    EXPECT_LE(stand_ins->allocations, before + 3);
    const GpuTenant other;
    x += 1;
    EXPECT_EQ(min(x).item<int>(), 21);
    x += 1;
  }
  EXPECT_GE(env().pool_bytes(fractional), large * 8);
  env().trim();
  EXPECT_EQ(stand_ins->allocations, before);
}

TEST_F(StandInOnGpu, SaysWhyItCannotBeUsed) {
  stand_ins->driver_version = 11080;
  EXPECT_EQ(cuda::device_count(), 0);
  EXPECT_EQ(cuda::why_unusable(Device{DeviceKind::cuda, 2}),
            "NVIDIA's driver is for CUDA 11.8, and 12 or later is needed");
  stand_ins->driver_version = 12080;
  EXPECT_EQ(cuda::device_count(), 2);
  stand_ins->driver_version = 13000;
  EXPECT_EQ(cuda::why_unusable(), std::nullopt);
}

TEST_F(StandInOnGpu, ASparseTriangleIsAnalysedOnce) {
  const SparseArray a = sparse::eye_array(5).tocsr();
  const std::int64_t before = stand_ins->analyses;
  for (const double scale : {2.0, 4.0}) {
    const Array x = sparse::solve_triangular(a.with_data(a.data() * scale), ones({5}));
    EXPECT_EQ(values(x), std::vector(5, 1 / scale));
  }
  EXPECT_EQ(stand_ins->analyses, before + 1);
}

TEST_F(ArraysOnGpu, SeveralDevices) {
  if (cuda::device_count() < 2) GTEST_SKIP() << "there is one GPU";
  const Array x = arange(large) * 2;
  const Array y = x.to_device("cuda:1") + 1;
  eval(x + 1, y + 1);
  EXPECT_EQ(max(y).item<int>(), (2 * large) - 1);
  EXPECT_ERROR(DeviceError, x + y, "cuda:0", "cuda:1");
  EXPECT_EQ(env().devices().at(2), y.device());
}

TEST_F(ArraysOnGpu, AForkedChildGetsAnErrorAndKeepsTheCpu) {
  Array x = ones({3});
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = throws<DeviceError>([&] { x(0).item(); }, {"fork"});
    x = Array();
    _exit(refused && sum(ones({3}, {.device = cpu})).item<int>() == 3 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(StreamsOnGpu, WorkOnOneArrayIsOrderedAcrossThem) {
  const Array x = ones({large});
  const cuda::StreamHandle first = cuda::stream();
  Array before;
  {
    const GpuTenant reader;
    EXPECT_NE(cuda::stream(), first);
    before = empty({large});
    before.assign(x * 3);
  }
  x += 1;
  EXPECT_EQ(max(x).item<int>(), 2);
  EXPECT_EQ(min(before).item<int>(), 3);

  // Memory is freed only after another stream has read it.
  Array doomed = full({large}, 7.0);
  {
    const GpuTenant reader;
    before.assign(doomed + 1);
  }
  doomed = Array();
  eval(ones({large}));
  EXPECT_EQ(min(before).item<int>(), 8);
}

TEST_F(StreamsOnGpu, TheApplicationCanGiveItsOwn) {
  const auto own = reinterpret_cast<cuda::StreamHandle>(new_stream());
  const Array x = ones({large});
  cuda::set_stream(own);
  EXPECT_EQ(cuda::stream(), own);
  x *= 5;
  cuda::set_stream(none);
  EXPECT_NE(cuda::stream(), own);
  x += 1;
  EXPECT_EQ(min(x).item<int>(), 6);
  CUcontext current = nullptr;
  NDFUSE_CALL(driver, cuCtxGetCurrent, &current);
  EXPECT_EQ(current, nullptr);
}

TEST_F(StreamsOnGpu, AnotherGpusIsRefusedWithNothingChanged) {
  if (cuda::device_count() < 2) GTEST_SKIP() << "it needs two GPUs";
  const cuda::StreamHandle own = cuda::stream();
  EXPECT_ERROR(DeviceError, cuda::set_stream(reinterpret_cast<cuda::StreamHandle>(new_stream(1))));
  EXPECT_EQ(cuda::stream(), own);
  EXPECT_EQ(sum(ones({large})).item<int>(), large);
}

TEST_F(StreamsOnGpu, WrappedMemoryIsReadAfterTheWorkThatWasQueuedOnIt) {
  CUstream stream = new_stream();
  const Array x = full({4}, 9, {.dtype = int32});
  const Array y = zeros({4}, {.dtype = int32});
  const auto from = cuda::borrow_on(x, Access::read, reinterpret_cast<cuda::StreamHandle>(stream));
  const auto to = cuda::borrow_on(y, Access::write, reinterpret_cast<cuda::StreamHandle>(stream));
  CUcontext context = devices::cuda::Gpu::get(0).context();
  const devices::cuda::Current current(context);
  NDFUSE_CALL(driver, cuMemcpyPeerAsync, reinterpret_cast<CUdeviceptr>(to.get()), context,
              reinterpret_cast<CUdeviceptr>(from.get()), context, 16, stream);
  EXPECT_EQ(sum(wrap(to.get(), int32, {4}, {.device = gpu})).item<int>(), 36);
}

TEST_F(StreamsOnGpu, ABorrowerIsOrderedAfterTheArraysWork) {
  CUstream stream = new_stream();
  const Array x = full({4}, 9, {.dtype = int32});
  const Array y = zeros({4}, {.dtype = int32});
  const Array old = y + 1;
  {
    const auto from =
        cuda::borrow_on(x, Access::read, reinterpret_cast<cuda::StreamHandle>(stream));
    const auto to = cuda::borrow_on(y, Access::write, reinterpret_cast<cuda::StreamHandle>(stream));
    CUcontext context = devices::cuda::Gpu::get(0).context();
    const devices::cuda::Current current(context);
    NDFUSE_CALL(driver, cuMemcpyPeerAsync, reinterpret_cast<CUdeviceptr>(to.get()), context,
                reinterpret_cast<CUdeviceptr>(from.get()), context, 16, stream);
  }
  EXPECT_EQ(values(y + old), std::vector(4, 10.0));
}

TEST_F(StreamsOnGpu, ThreadsWithTheirOwnContextsShareAnArray) {
  const Array shared = arange(large) + 1;
  on_threads(6, [&](int thread) {
    const GpuTenant tenant;
    for (int round = 0; round < 10; ++round) {
      const Array y = shared * thread;
      y += round;
      EXPECT_EQ(sum(y).item<std::int64_t>(), (thread * large * (large + 1) / 2) + (round * large));
    }
  });
}

TEST_F(StandInOnGpu, WorkIsQueuedFusedAndWaitedForByEval) {
  const Array x = ones({50, 300}, {.dtype = float32});
  EXPECT_GT(stand_ins->queued, 0);
  const std::int64_t before = stand_ins->launches;
  const Array e = exp(x - max(x, {.axis = 1, .keepdims = true}));
  eval(e / sum(e, {.axis = 1, .keepdims = true}));
  EXPECT_EQ(stand_ins->launches, before + 1);
  cuda::synchronize();
  tenant_.context.set_debug(true);
  x += 1;
  EXPECT_EQ(stand_ins->queued, 0);
}

TEST_F(StandInOnGpu, TheHostCannotTouchDeviceMemory) {
  const auto memory = borrow(ones({4}), Access::read);
  EXPECT_DEATH(std::ignore = +*static_cast<const volatile double*>(memory.get()), "");
}

TEST_F(StandInOnGpu, EachFailingCallIsATypedErrorThatNamesIt) {
  const auto program = [] {
    const Array x = arange(40'000, {.device = cpu}).to_device(gpu);
    const GpuTenant other;
    x += 1;
    return sum(x.to_device("cuda:1")).item<std::int64_t>();
  };
  constexpr std::int64_t expected = 40'000LL * 40'001 / 2;
  LogCapture log;
  env().set_log_level(LogLevel::error);
  std::set<std::string> named;
  // The first sweep opens the devices, and so shifts the numbers of the calls as it goes.
  for (int sweep = 0; sweep < 2; ++sweep) {
    for (std::int64_t n = 1; stand_ins->calls_until_failure == 0; ++n) {
      // Staging that one round keeps and another loses would shift them too.
      env().trim();
      stand_ins->failure = CUDA_ERROR_UNKNOWN;
      stand_ins->calls_until_failure = n;
      try {
        EXPECT_EQ(program(), expected);
        // A destructor can only log.
        EXPECT_TRUE(stand_ins->calls_until_failure > 0 || !log.take().empty()) << stand_ins->failed;
      } catch (const DeviceError& error) {
        named.insert(stand_ins->failed);
        EXPECT_NE(std::string(error.what())
                      .find(std::string(stand_ins->failed) + " failed: CUDA_ERROR_UNKNOWN"),
                  std::string::npos)
            << error.what();
      }
      log.take();
      EXPECT_EQ(env().device_counter(gpu), 0);
    }
    stand_ins->calls_until_failure = 0;
  }
  env().set_log_level(LogLevel::quiet);
  for (const char* call :
       {"cuCtxPushCurrent_v2", "cuMemAllocFromPoolAsync", "cuLaunchKernel", "cuStreamWaitEvent",
        "cuMemcpyHtoDAsync_v2", "cuMemcpyPeerAsync", "cuStreamSynchronize"}) {
    EXPECT_TRUE(named.contains(call)) << call;
  }
  EXPECT_EQ(program(), expected);
}

TEST_F(StandInOnGpu, TraceShowsEachCallAndAllMemoryIsFreed) {
  cuda::synchronize();
  const std::int64_t before = stand_ins->allocations;
  LogCapture log;
  tenant_.context.set_log_level(LogLevel::trace);
  sum(ones({70'000})).item();
  std::string calls;
  for (const std::string& line : log.take()) calls += line + '\n';
  for (const char* call :
       {"cuMemAllocFromPoolAsync(", "cuLaunchKernel(", "cuMemFreeAsync(", "on cuda:0"}) {
    EXPECT_NE(calls.find(call), std::string::npos) << call;
  }
  cuda::synchronize();
  EXPECT_EQ(stand_ins->allocations, before);
}

TEST_F(ArraysOnGpu, KernelsComeFromMemoryThenDiskAndDamagedOnesAreCompiledAgain) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(testing::TempDir()) / ("kernels" + std::to_string(getpid()));
  const char* setting = std::getenv("NDFUSE_KERNEL_CACHE");
  const std::string usual = setting != nullptr ? setting : "";
  const Array x = asarray({1.0F, 2.0F});
  const Engine engine;
  LogCapture log;
  tenant_.context.set_verbose(true);
  const auto origin = [&] {
    EXPECT_EQ(values(-(x * x) - abs(x)), (std::vector{-2.0, -6.0}));
    const std::string line = log.take().back();
    return line.substr(line.rfind("kernel ") + 7);
  };
  const auto unload = [&](const Array& other) {
    tuning.loaded_kernels = 0;
    eval(other);
  };
  setenv("NDFUSE_KERNEL_CACHE", folder.c_str(), 1);
  EXPECT_EQ(origin(), "compiled");
  EXPECT_EQ(origin(), "in memory");
  unload(-abs(-x));
  EXPECT_EQ(origin(), "from disk");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    fs::resize_file(entry, 2000);
  EXPECT_EQ(origin(), "compiled");
  EXPECT_EQ(origin(), "from disk");
  setenv("NDFUSE_KERNEL_CACHE", usual.c_str(), 1);
  fs::remove_all(folder);
}

}  // namespace
}  // namespace ndfuse::test
