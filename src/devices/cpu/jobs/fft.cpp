// The FFT job. It shares the rows among the threads, in turns between which it can be stopped, and
// has FFTW transform them. Very long rows go to long_fft.cpp instead.
#include <numeric>

#include "core/layout.hpp"
#include "devices/cpu/jobs/fft_plan.hpp"
#include "devices/cpu/jobs/long_fft.hpp"

namespace ndfuse::devices::cpu {
namespace {

void run_rows(const FftJob& job, const Team& team) {
  fft_module::Problem problem = {.single = job.dtype == complex64,
                                 .real = job.real,
                                 .inverse = job.inverse,
                                 .rows = job.rows,
                                 .length = job.length,
                                 .threads = team.threads};
  const std::int64_t in_pitch = problem.reals_in() * itemsize(real_part(job.dtype));
  const std::int64_t out_pitch = problem.reals_out() * itemsize(real_part(job.dtype));
  // Groups of so many rows are all aligned alike, so one plan serves them.
  const std::int64_t group =
      fft_module::alignment / std::gcd(fft_module::alignment, std::gcd(in_pitch, out_pitch));
  // With too few rows to go round, FFTW shares out each row's work.
  if (job.rows >= group * team.threads) {
    const std::int64_t even_share = ceil_div(job.rows, team.threads);
    problem.rows =
        std::min(round_up(std::min(Team::turn_for(job.length), even_share), group), job.rows);
    problem.threads = 1;
  }
  const std::int64_t turn = problem.rows;

  // Both plans, for a whole turn and for the shorter last one, are made before either runs. A run
  // may destroy its input, so after one the job could not be tried again if memory ran out.
  ContextState& payer = team.execution.payer;
  const FftPlan whole(problem, job.in.data, job.out.data, payer, team.threads / problem.threads);
  std::optional<FftPlan> last;
  problem.rows = job.rows % turn;
  if (problem.rows > 0) last.emplace(problem, job.in.data, job.out.data, payer, 1);

  team.share(job.rows, turn, [&](std::int64_t begin, std::int64_t end) {
    (end - begin == turn ? whole : *last)
        .run(job.in.data + (begin * in_pitch), job.out.data + (begin * out_pitch));
  });
}

}  // namespace

void run_job(const FftJob& job, const Execution& execution) {
  const Team team(execution, Workload{job.rows * job.length, dear_work, job.rows});
  // Any thread of the pool may start now, and its stack and its arena for malloc would take address
  // space that FFTW is counting on. So the job stays on one thread unless there is room for them
  // all, and for FFTW's own needs, which are under 32 times the output.
  constexpr std::int64_t thread_bytes = std::int64_t{144} << 20U;
  const bool shares =
      team.threads > 1 &&
      Headroom::has_room_for((root_context().thread_cap() * thread_bytes) + (32 * job.out.bytes));
  const Team able(team, shares ? team.threads : 1);
  if (suits_long_fft(job)) run_long_fft(job, able);
  else run_rows(job, able);
}

}  // namespace ndfuse::devices::cpu
