// What a call costs when there is next to nothing to compute.
#include <benchmark/benchmark.h>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace {

template <class Call>
void time_call(benchmark::State& state, const nd::Shape& shape, Call call) {
  const nd::Array x = nd::ones(shape);
  for ([[maybe_unused]] const auto round : state) benchmark::DoNotOptimize(call(x));
}

void add_8(benchmark::State& state) {
  time_call(state, {8}, [](const nd::Array& x) { return x + x; });
}

void add_transposed_4x4(benchmark::State& state) {
  time_call(state, {4, 4}, [](const nd::Array& x) { return x + x.T(); });
}

void sum_8(benchmark::State& state) {
  time_call(state, {8}, [](const nd::Array& x) { return nd::sum(x); });
}

void three_fused_steps_5000(benchmark::State& state) {
  time_call(state, {5000}, [](const nd::Array& x) {
    nd::Array result = (x * 2) + (x * x);
    nd::eval(result);
    return result;
  });
}

/// The time is that of 50 ops, which are recorded and then dropped.
void record_50_steps(benchmark::State& state) {
  time_call(state, {5000}, [](const nd::Array& x) {
    nd::Array result = x;
    for (int step = 0; step < 50; ++step) result = result * x;
    return result;
  });
}

/// A pass that has run before, on just enough elements to be recorded. The next row has the same
/// arithmetic with no graph.
void pass_of_two_steps_4100(benchmark::State& state) {
  time_call(state, {4100}, [](const nd::Array& x) {
    nd::Array result = (x * x) + x;
    nd::eval(result);
    return result;
  });
}

void add_4096(benchmark::State& state) {
  time_call(state, {4096}, [](const nd::Array& x) { return x + x; });
}

BENCHMARK(add_8);
BENCHMARK(add_transposed_4x4);
BENCHMARK(sum_8);
BENCHMARK(three_fused_steps_5000);
BENCHMARK(record_50_steps);
BENCHMARK(pass_of_two_steps_4100);
BENCHMARK(add_4096);

}  // namespace

BENCHMARK_MAIN();
