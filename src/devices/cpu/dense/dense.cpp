// The entry for dense jobs. It chooses among ndfuse's own kernels, OpenBLAS and the blocked
// factorisations, and decides how the work is shared among threads.
#include "devices/cpu/dense/blocked.hpp"
#include "devices/cpu/dense/openblas.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// The work for one matrix of the batch, as a count of elements that each cost `dear_work`.
double work_of(const DenseJob& job) {
  const auto area = [](const Matrices& x) { return static_cast<double>(x.rows * x.cols); };
  const bool factors = job.a.data == nullptr;
  const std::int64_t depth = factors ? std::min(job.out.rows, job.out.cols) : job.a.cols;
  const double multiplications = area(job.out) * static_cast<double>(depth);
  return ((area(job.a) + area(job.b) + area(job.out)) / 2) +
         (multiplications * job.about().cost / 16);
}

std::int64_t as_count(double work) { return static_cast<std::int64_t>(std::min(work + 1, 1e18)); }

void run_small(const DenseJob& job, const Kernels& kernels, const Team& team) {
  const std::int64_t part = itemsize(real_part(job.dtype));
  const std::int64_t elements =
      (job.a.rows * job.a.cols) + (job.b.rows * job.b.cols) + (job.out.rows * job.out.cols);
  const Scratch scratch(team.execution.payer, team.threads,
                        elements * (job.out.item / part) * SmallKernels::widest_vector);
  team.share_out(job.batch, round_up(Team::turn_for(elements), SmallKernels::widest_vector),
                 [&](int worker, std::int64_t begin, std::int64_t end) {
                   kernels.small->by_dtype[index_of(job.dtype)](job, begin, end, scratch.of(worker),
                                                                kernels.copy(part));
                 });
}

/// Products run on ndfuse's threads, as OpenBLAS's would go on spinning through the passes that
/// follow, and cannot be cancelled.
void run_gemm(const DenseJob& job, const Team& team) {
  const ProductBlocks blocks(job, team.threads, job.out.cols == 1 ? largest_int : 2048);
  team.share(blocks.count(), blocks.turn(), [&](std::int64_t begin, std::int64_t end) {
    const BlasThreads alone(1);
    for (std::int64_t i = begin; i < end; ++i) call_blas(blocks[i]);
  });
}

/// Calls BLAS or LAPACK for each matrix. With `shares_matrices`, OpenBLAS's threads share one
/// matrix at a time. Otherwise each of the team's threads takes whole matrices.
void run_library(const DenseJob& job, const Team& team, bool shares_matrices) {
  const Team callers(team, shares_matrices ? 1 : job.batch);
  LapackWork lengths;
  if (!job.is_blas()) {
    const BlasThreads alone(1);
    lengths = lapack_work(job);
  }
  const Scratch scratch(team.execution.payer, callers.threads, lengths.bytes(job.dtype));
  callers.share_out(job.batch, ceil_div(Team::turn_for(as_count(work_of(job))), 16),
                    [&](int worker, std::int64_t begin, std::int64_t end) {
                      const BlasThreads threads(shares_matrices ? blas_threads_for(job, team) : 1);
                      for (std::int64_t i = begin; i < end; ++i) {
                        const DenseJob one = job.only(i);
                        if (job.is_blas()) {
                          call_blas(one);
                          continue;
                        }
                        const int info = call_lapack(one, lengths, scratch.of(worker));
                        if (job.about().sets_info) *static_cast<int*>(one.info.first()) = info;
                      }
                    });
}

}  // namespace

void run_job(const DenseJob& job, const Kernels& kernels, const Execution& execution) {
  const auto worth = [&](double work) {
    return threads_wanted({as_count(work), dear_work}, execution.governor);
  };
  const Team team(execution, worth(work_of(job) * static_cast<double>(job.batch)));
  if (execution.choices != nullptr)
    execution.choices->insert(
        0, job.is_own() ? "own kernel, " : text("OpenBLAS ", openblas_kernel(), ", "));
  if (job.routine == Routine::own_product) return run_own_product(job, kernels, team);
  if (job.is_own()) return run_small(job, kernels, team);
  open_openblas();
  if (job.routine == Routine::gemm) return run_gemm(job, team);
  const bool is_few = job.batch < 2 * team.threads;
  if (!is_few || !suits_blocked(job))
    return run_library(job, team, job.batch < team.threads && worth(work_of(job) / 8) > 1);
  for (std::int64_t i = 0; i < job.batch; ++i) {
    const DenseJob one = job.only(i);
    if (const auto info = run_blocked(one, kernels, team)) {
      *static_cast<int*>(one.info.first()) = *info;
    } else {
      run_library(one, team, true);
    }
  }
}

}  // namespace ndfuse::devices::cpu
