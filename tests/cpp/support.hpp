#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <ndfuse/ndfuse.hpp>
#include <random>
#include <string>
#include <vector>

#include "core/tuning.hpp"
#include "devices/cpu/backend.hpp"

namespace nd = ndfuse;

namespace ndfuse::test {

/// More elements than run at once, so that ops on this many stay pending.
inline constexpr std::int64_t large = 5000;

/// `usual`, or many times that when NDFUSE_LONG_TESTS is set.
int rounds(int usual);

/// Equal dtypes, shapes and bits, except that any NaN equals any other.
testing::AssertionResult same_bits(const Array& actual, const Array& expected);
/// Equal dtypes and shapes, and each element within `relative * |expected| + absolute`.
testing::AssertionResult is_close(const Array& actual, const Array& expected, double relative,
                                  double absolute = 0);

/// The same view of the same storage, moved to a device: by default, that of this thread's context.
Array moved(const Array& x, std::optional<Device> device = std::nullopt);

/// The elements in C order, read one by one, without the engine.
std::vector<Scalar> elements(const Array& x);
std::vector<double> values(const Array& x);

/// Whether `call` throws `E` with each of `words` in its message.
template <class E, class Call>
testing::AssertionResult throws(const Call& call, std::initializer_list<std::string> words = {}) {
  try {
    call();
  } catch (const E& error) {
    for (const std::string& word : words) {
      if (std::string(error.what()).find(word) == std::string::npos) {
        return testing::AssertionFailure() << '"' << word << "\" is not in: " << error.what();
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

#define EXPECT_ERROR(E, statement, ...) \
  EXPECT_TRUE(::ndfuse::test::throws<E>([&] { statement; }, {__VA_ARGS__}))

/// Puts the engine's limits, back end and thread count back as they were.
class Engine {
 public:
  Engine();
  explicit Engine(ir::Backend& backend);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Has small arrays take the paths of large ones: the graph, many tiles, prefetching, streaming.
  static void shrink_limits(std::int64_t tile_elements);

 private:
  Tuning tuning_;
  ir::Backend& backend_;
  int threads_;
};

/// The back ends for each instruction set that this processor has.
std::vector<ir::Backend*> simd_backends();
ir::Backend& reference_backend();

/// While it is alive, it is the CPU's back end, and shows each program to `see` before it runs.
class Spy : public devices::cpu::CpuBackend {
 public:
  Spy();

  using CpuBackend::run;
  void run(const ir::Program& program, const Execution& execution) final;

 private:
  virtual void see(const ir::Program& program) = 0;

  ir::Backend& real_;
  Engine engine_;
};

/// Counts the passes that run while it is alive.
class PassCounter final : public Spy {
 public:
  std::atomic<std::int64_t> passes = 0;
  /// Elements times the ops and reductions on each.
  std::atomic<std::int64_t> work = 0;
  std::atomic<std::int64_t> stores = 0;
  std::function<void()> before_first_pass = [] {};

 private:
  void see(const ir::Program& program) override;
};

/// Collects what is logged while it is alive.
class LogCapture {
 public:
  LogCapture();
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;
  ~LogCapture();

  /// The messages since the last call.
  std::vector<std::string> take();

 private:
  std::mutex mutex_;
  std::vector<std::string> messages_;
};

/// Calls `work(thread)` on `count` threads, which start together.
void on_threads(int count, const std::function<void(int)>& work);

inline constexpr std::int64_t megabyte = 1 << 20;

inline Array megabytes(std::int64_t count) { return ones({count * megabyte}, {.dtype = uint8}); }

/// A context of its own for one test, to count its memory.
struct Tenant {
  Context context;
  ContextScope scope{context};
};

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// From 0 up to but not including `end`.
  std::int64_t below(std::int64_t end) { return static_cast<std::int64_t>(engine_() % end); }
  bool one_in(std::int64_t odds) { return below(odds) == 0; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(std::ssize(choices))];
  }

  DType dtype();
  /// Of rank 0 to 4, with lengths on both sides of the engine's limits.
  Shape shape(std::int64_t most_elements);
  Dims permutation(std::size_t rank);
  /// A stored view with random steps and order of axes. If `wild`, a few of the elements are
  /// extremes, infinities, NaN, signed zeros and subnormals.
  Array array(const Shape& shape, DType dtype, bool wild = false);

 private:
  Array elements(std::int64_t count, DType dtype, bool wild);

  std::mt19937_64 engine_;
};

}  // namespace ndfuse::test
