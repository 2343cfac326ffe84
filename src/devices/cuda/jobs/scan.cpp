// Runs a `ScanJob` by the steps of kernels/scans.hpp.
#include "devices/cuda/jobs/jobs.hpp"
#include "devices/cuda/jobs/steps.hpp"

namespace ndfuse::devices::cuda {
namespace {

std::string state_of(const ScanJob& job) {
  const std::string type = type_of(job.dtype);
  if (job.multiplies && is_inexact(job.dtype)) return typed("Unbounded", job.dtype);
  return text("Total<", type, ", scalar::", job.multiplies ? "multiply<" : "add<", type, ">>");
}

/// `element` is the type in `job.in` and `job.out`.
void scan(Gpu& gpu, ScanJob job, const std::string& element, const Execution& execution) {
  constexpr std::int64_t thread_piece = 32;
  constexpr std::int64_t warp_piece = 4096;
  constexpr std::int64_t threads_that_fill_a_gpu = std::int64_t{1} << 17U;
  // Neighbouring threads should read neighbouring elements, so a long row takes a warp.
  const bool by_warp = job.inner == 1 && job.length > thread_piece;
  const std::int64_t row_threads = job.outer * job.inner * (by_warp ? kernels::warp_threads : 1);
  std::int64_t piece = by_warp ? warp_piece : thread_piece;
  // With enough rows to go round, none is cut, and the input is read only once.
  if (row_threads >= threads_that_fill_a_gpu) piece = job.length;
  const std::int64_t pieces = ceil_div(job.length, piece);
  const std::string state = state_of(job);
  const std::string form = text(by_warp ? "_by_warp<" : "_by_thread<", state, ", ", element, '>');
  const std::int64_t state_bytes = kernels::reducer_bytes(static_cast<int>(itemsize(job.dtype)));
  const Scratch totals(gpu, execution,
                       pieces > 1 ? job.outer * pieces * job.inner * state_bytes : 0);
  if (pieces > 1) {
    run_step(gpu, "total" + form, row_threads * pieces,
             {{totals}, {job.in}, {job.length, job.inner, piece}});
    scan(gpu, {job.dtype, job.multiplies, job.outer, pieces, job.inner, totals, totals}, state,
         execution);
  }
  run_step(gpu, "scan" + form, row_threads * pieces,
           {{job.out}, {job.in, totals}, {job.length, job.inner, piece}});
}

}  // namespace

void queue_job(Gpu& gpu, const ScanJob& job, const Execution& execution) {
  scan(gpu, job, type_of(job.dtype), execution);
}

}  // namespace ndfuse::devices::cuda
