// The module that runs the CPU's Fourier transforms through FFTW, on ndfuse's threads in place of
// FFTW's own. devices/cpu/jobs/fft_module.hpp is its interface.
#include <fftw3.h>

#include <cstdint>
#include <utility>

#include "devices/cpu/jobs/fft_module.hpp"

namespace {

using ndfuse::fft_module::Problem;
using ndfuse::fft_module::RunWorkers;

constinit RunWorkers* run_workers = nullptr;
/// FFTW's planner runs transforms to fill its tables. Those stay on the calling thread, because
/// that thread holds a lock.
constinit thread_local bool is_planning = false;

/// FFTW calls this in place of starting its own threads.
void run_in_parallel(void* (*work)(char*), char* jobs, std::size_t job_size, int count,
                     void* /*unused*/) {
  const auto run = [&](int job) { work(jobs + (job * job_size)); };
  if (is_planning) {
    for (int job = 0; job < count; ++job) run(job);
    return;
  }
  run_workers(
      count, [](const void* erased, int job) { (*static_cast<decltype(&run)>(erased))(job); },
      &run);
}

template <class Real>
struct Fftw;

#define NDFUSE_FFTW(Real, prefix)                                               \
  template <>                                                                   \
  struct Fftw<Real> {                                                           \
    using Complex = prefix##_complex;                                           \
    using Plan = prefix##_plan;                                                 \
    static constexpr auto init_threads = prefix##_init_threads;                 \
    static constexpr auto set_callback = prefix##_threads_set_callback;         \
    static constexpr auto plan_with_nthreads = prefix##_plan_with_nthreads;     \
    static constexpr auto planner_nthreads = prefix##_planner_nthreads;         \
    static constexpr auto make_thread_safe = prefix##_make_planner_thread_safe; \
    static constexpr auto plan_complex = prefix##_plan_guru64_dft;              \
    static constexpr auto plan_from_real = prefix##_plan_guru64_dft_r2c;        \
    static constexpr auto plan_to_real = prefix##_plan_guru64_dft_c2r;          \
    static constexpr auto run_complex = prefix##_execute_dft;                   \
    static constexpr auto run_from_real = prefix##_execute_dft_r2c;             \
    static constexpr auto run_to_real = prefix##_execute_dft_c2r;               \
  };
NDFUSE_FFTW(double, fftw)
NDFUSE_FFTW(float, fftwf)

/// Makes a plan with FFTW_ESTIMATE, which touches no data, and picks the same plan on every run.
template <class Real, class F = Fftw<Real>>
void* estimate(const Problem& problem, void* in, void* out) {
  using Complex = F::Complex;
  const std::int64_t terms = problem.real ? (problem.length / 2) + 1 : problem.length;
  const fftw_iodim64 along = {problem.length, 1, 1};
  const fftw_iodim64 across = {problem.rows, problem.inverse ? terms : problem.length,
                               problem.inverse ? problem.length : terms};
  if (!problem.real) {
    return F::plan_complex(1, &along, 1, &across, static_cast<Complex*>(in),
                           static_cast<Complex*>(out),
                           problem.inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_ESTIMATE);
  }
  if (problem.inverse) {
    return F::plan_to_real(1, &along, 1, &across, static_cast<Complex*>(in),
                           static_cast<Real*>(out), FFTW_ESTIMATE);
  }
  return F::plan_from_real(1, &along, 1, &across, static_cast<Real*>(in),
                           static_cast<Complex*>(out), FFTW_ESTIMATE);
}

template <class Real, class F = Fftw<Real>>
void* plan_in(const Problem& problem, void* in, void* out) {
  static constinit bool is_ready = false;
  if (!std::exchange(is_ready, true)) {
    F::init_threads();
    // The application may be using this same copy of FFTW.
    F::make_thread_safe();
    F::set_callback(run_in_parallel, nullptr);
  }
  const int threads_before = F::planner_nthreads();
  F::plan_with_nthreads(problem.threads);
  is_planning = true;
  void* const made = estimate<Real>(problem, in, out);
  is_planning = false;
  F::plan_with_nthreads(threads_before);
  return made;
}

template <class Real, class F = Fftw<Real>>
void run_in(const Problem& problem, void* erased, void* in, void* out) {
  using Complex = F::Complex;
  auto* const plan = static_cast<F::Plan>(erased);
  if (!problem.real) F::run_complex(plan, static_cast<Complex*>(in), static_cast<Complex*>(out));
  else if (problem.inverse)
    F::run_to_real(plan, static_cast<Complex*>(in), static_cast<Real*>(out));
  else F::run_from_real(plan, static_cast<Real*>(in), static_cast<Complex*>(out));
}

void* plan(const Problem& problem, void* in, void* out, RunWorkers* workers) {
  if (run_workers == nullptr) run_workers = workers;
  return problem.single ? plan_in<float>(problem, in, out) : plan_in<double>(problem, in, out);
}

void run(const Problem& problem, void* plan, void* in, void* out) {
  (problem.single ? run_in<float> : run_in<double>)(problem, plan, in, out);
}

void destroy(const Problem& problem, void* plan) {
  if (problem.single) fftwf_destroy_plan(static_cast<fftwf_plan>(plan));
  else fftw_destroy_plan(static_cast<fftw_plan>(plan));
}

}  // namespace

extern "C"
    [[gnu::visibility("default")]] const ndfuse::fft_module::Functions ndfuse_fftw_functions_2 = {
        plan, run, destroy};
