// Runs a `DenseJob` on a GPU: cuts a long batch into parts, and sends each to cuBLAS or cuSOLVER.
#include "devices/cuda/dense/routines.hpp"
#include "devices/cuda/jobs/jobs.hpp"
#include "devices/cuda/jobs/steps.hpp"

namespace ndfuse::devices::cuda {

static_assert(static_cast<int>(Side::Right) == CUBLAS_SIDE_RIGHT &&
              static_cast<int>(Uplo::Upper) == CUBLAS_FILL_MODE_UPPER &&
              static_cast<int>(Transpose::Trans) == CUBLAS_OP_T &&
              static_cast<int>(Transpose::ConjTrans) == CUBLAS_OP_C &&
              static_cast<int>(Diag::Unit) == CUBLAS_DIAG_UNIT);

namespace {

void check_pivots(Gpu& gpu, const DenseJob& job) {
  const Matrices& x = job.out;
  const std::int64_t parts = is_complex(job.dtype) ? 2 : 1;
  run_step(gpu, typed("check_pivots", real_part(job.dtype)), job.batch * kernels::warp_threads,
           {{region_of(job.info)},
            {region_of(x)},
            {x.rows, (x.leading() + 1) * parts, x.batch_stride * parts}});
}

}  // namespace

void queue_job(Gpu& gpu, const DenseJob& job, const Execution& execution) {
  // The batched routines count matrices in 32 bits, and some count their workspace so too. A part
  // therefore has at most 65535 matrices, and 2^26 elements unless one matrix has more. For eigh an
  // estimate of the workspace is counted. gemm has 64-bit counts, and is never cut.
  const std::int64_t elements = job.out.rows * job.out.cols;
  const std::int64_t each =
      job.routine == Routine::eigh ? (3 * elements) + (768 * job.out.rows) + 65536 : elements;
  const std::int64_t most = std::clamp<std::int64_t>((1 << 26) / each, 1, 65535);
  const std::int64_t length = job.routine == Routine::gemm ? job.batch : most;
  if (execution.choices != nullptr) *execution.choices = job.is_blas() ? "cuBLAS" : "cuSOLVER";
  for (std::int64_t first = 0; first < job.batch; first += length) {
    DenseJob part = job.only(first);
    part.batch = std::min(length, job.batch - first);
    Session session(
        gpu, execution, {job.a.memory, job.b.memory},
        {job.out.memory, job.values.memory, job.left.memory, job.right.memory, job.info.memory});
    if (job.is_blas()) queue_blas(session, part);
    else if (!queue_batched(session, part)) queue_solver(session, part);
    if (job.routine == Routine::cholesky) check_pivots(gpu, part);
  }
}

}  // namespace ndfuse::devices::cuda
