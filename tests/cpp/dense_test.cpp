// What Python's tests of dense algebra cannot reach: each instruction set, threads, and failures.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "devices/cpu/dense/openblas.hpp"
#include "gpu_support.hpp"

namespace ndfuse::test {
namespace {

using namespace linalg;

Array normal(const Shape& shape, DType dtype = float64) {
  random::Generator rng(shape.back());
  const Array re = rng.standard_normal({.size = shape}) * 9;
  const bool has_parts = dtype == complex64 || dtype == complex128;
  return astype(has_parts ? re + (flip(re) * std::complex(0.0, 1.0)) : re, dtype);
}

/// By the definition, in fused passes.
Array plain_product(const Array& a, const Array& b) {
  return sum(expand_dims(a, -1) * expand_dims(b, -3), {.axis = -2, .dtype = a.dtype()});
}

TEST(Dense, OwnProductsOnEachInstructionSet) {
  Tenant tenant;
  tenant.context.set_helpers(false);
  for (ir::Backend* backend : simd_backends()) {
    const Engine engine(*backend);
    for (const DType dtype : {int16, int32, int64, float32, float64, complex64, complex128}) {
      for (const Shape& sides :
           {Shape{19, 3, 3, 3}, {35, 5, 2, 9}, {2, 67, 301, 70}, {1, 9, 20, 5}}) {
        const Array a = normal({sides[0], sides[1], sides[2]}, dtype);
        const Array b = normal({sides[0], sides[3], sides[2]}, dtype).mT();
        EXPECT_TRUE(is_close(matmul(a, b), plain_product(a, b), 0, dtype < float32 ? 0 : 0.02))
            << backend->name << ' ' << to_string(dtype) << to_string(sides);
      }
    }
  }
}

TEST(Dense, SmallSolversOnEachInstructionSet) {
  for (ir::Backend* backend : simd_backends()) {
    const Engine engine(*backend);
    for (const DType dtype : {float32, float64, complex64, complex128}) {
      for (const std::int64_t n : {1, 3, 4, 7}) {
        SCOPED_TRACE(testing::Message() << backend->name << ' ' << to_string(dtype) << ' ' << n);
        const Array lower =
            (tril(normal({19, n, n}, dtype), {-1}) / 30) + (2 * eye(n, {.dtype = dtype}));
        const Array a = plain_product(lower, conj(lower).mT());
        const Array x = normal({19, n, 2}, dtype);
        EXPECT_TRUE(is_close(cholesky(a), lower, 0, 1e-5));
        // With its rows reversed, it needs pivoting.
        const Array turned = flip(a, {-2});
        EXPECT_TRUE(is_close(solve(turned, plain_product(turned, x)), x, 0, 1e-3));
        const double expected = std::pow(4, n) * (n / 2 % 2 == 0 ? 1 : -1);
        EXPECT_TRUE(is_close(det(turned), full({19}, expected, {dtype}), 1e-4));
      }
    }
  }
}

TEST(Dense, ValuesThatPeersHaveGotWrong) {
  const Array column = reshape(arange(1.0, 10), {3, 3})(slice(none, none, -1), 2);
  EXPECT_EQ(matmul(asarray({1.0, 10.0, 100.0}), column).item<double>(), 369);
  EXPECT_ERROR(LinAlgError, solve(asarray({{3.0, 6.0}, {1.5, 3.0}}), ones({2})), "pivot 1");
  EXPECT_EQ(values(solve(asarray({{0.0, 2.0}, {4.0, 0.0}}), ones({2}))), std::vector({0.25, 0.5}));
}

TEST(Dense, AnOptionThatIsNoEnumeratorIsRefused) {
  EXPECT_EQ(to_string(blas::Diag::NonUnit), "NonUnit");
  const Array right = ones({2, 2});
  EXPECT_ERROR(ArgumentError, blas::trsm(eye(2), right, {.diag = blas::Diag{2}}), "Diag");
}

int blas_threads() {
  return reinterpret_cast<int (*)()>(devices::cpu::openblas_symbol("openblas_get_num_threads"))();
}

TEST(Dense, MaxThreadsGovernsBlas) {
  const Engine restores_the_threads;
  env().set_max_threads(4);
  const Array a = normal({400, 400});
  const int before = blas_threads();
  for (const int allowed : {1, 3}) {
    std::atomic<bool> seen = false;
    on_threads(2, [&](int thread) {
      for (int round = 0; thread == 0 && round < 200 && !seen; ++round) {
        Tenant tenant;
        tenant.context.set_max_threads(allowed);
        qr(a);
      }
      for (int look = 0; thread == 1 && look < 20'000 && !seen; ++look) {
        seen = blas_threads() == allowed;
        usleep(100);
      }
    });
    EXPECT_TRUE(seen) << allowed;
    EXPECT_EQ(blas_threads(), before);
  }
  const devices::cpu::BlasThreads many(3);
  {
    const devices::cpu::BlasThreads one(1);
    const devices::cpu::BlasThreads two(2);
    EXPECT_EQ(blas_threads(), 1);
  }
  EXPECT_EQ(blas_threads(), 3);
}

TEST(Dense, ThreadsShareOneFactorisation) {
  const Array a = normal({120, 120});
  const LU lu(a);
  const QR qr(a);
  on_threads(4, [&](int thread) {
    Tenant tenant;
    tenant.context.set_max_threads(1 + (thread % 2));
    const Array x = normal({120, 30 + thread});
    for (int round = 0; round < rounds(5); ++round) {
      EXPECT_TRUE(is_close(lu.solve(matmul(a, x)), x, 0, 1e-8));
      EXPECT_TRUE(is_close(qr.solve(matmul(a, x)), x, 0, 1e-8));
    }
  });
}

TEST(Dense, AForkedChildSolvesWhileTheParentIsInBlas) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "the sanitizers' own allocator can be left locked in a child";
#endif
  const Array a = normal({300, 300});
  const Array b = matmul(a, ones({300}));
  const auto solves = [&] { return max(abs(solve(a, b) - 1)).item<double>() < 1e-8; };
  ASSERT_TRUE(solves());
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_TRUE(solves());
  });
  for (int round = 0; round < 10; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(solves() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

class DenseOnGpu : public StandInTest {};

TEST_F(DenseOnGpu, AnotherContextsStreamIsOrderedBeforeAndAfter) {
  const Array a = ones({4, 4}) + 1;
  a += 1;
  Array product;
  {
    const GpuTenant other;
    product = matmul(a, a);
  }
  a.assign(0);
  EXPECT_EQ(sum(product).item<double>(), 16 * 36);
}

TEST_F(DenseOnGpu, AWriteToAnotherPartDuringTheCallDoesNotHideItsRead) {
  const Array a = ones({2, 4, 4});
  eval(a);
  Context other = env().child();
  other.set_default_device(gpu);
  const auto write = [&](int part) {
    const ContextScope scope(other);
    a(part).assign(0);
    eval(sum(a));
  };
  int writes = 0;
  env().set_log_sink([&](LogLevel /*level*/, std::string_view line) {
    if (line.starts_with("cublasSetStream") && writes++ == 0) write(1);
  });
  tenant_.context.set_log_level(LogLevel::trace);
  const Array product = matmul(a(0), a(0));
  tenant_.context.set_log_level(LogLevel::quiet);
  env().set_log_sink(nullptr);
  write(0);
  EXPECT_GT(writes, 0);
  EXPECT_EQ(sum(product).item<double>(), 64);
}

TEST_F(DenseOnGpu, RefusesAQWhoseWorkspaceWouldWrap) {
  EXPECT_ERROR(ShapeError, qr(broadcast_to(ones({1}), {1 << 24, 1})), "32-bit");
}

TEST_F(DenseOnGpu, EachFailingCallIsAnErrorAndLeaksNothing) {
  const auto program = [] {
    const Array a = broadcast_to(eye(3) * 4, {2, 3, 3});
    return sum(matmul(cholesky(a), inv(a(0)))).item<double>();
  };
  ASSERT_EQ(program(), 3);
  int errors = 0;
  for (std::int64_t n = 1; stand_ins->calls_until_failure == 0; ++n) {
    env().trim();  // so that each round makes the same calls
    stand_ins->failure = CUDA_ERROR_UNKNOWN;
    stand_ins->calls_until_failure = n;
    try {
      EXPECT_EQ(program(), 3);
    } catch (const DeviceError& error) {
      errors += std::string_view(error.what()).starts_with("cusolver") ? 1 : 0;
    }
    EXPECT_EQ(env().device_counter(gpu), 0);
  }
  stand_ins->calls_until_failure = 0;
  EXPECT_GE(errors, 4);
}

}  // namespace
}  // namespace ndfuse::test
