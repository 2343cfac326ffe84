// Runs a `DenseJob` on a GPU: cuts a long batch into parts, and sends each to cuBLAS or cuSOLVER.
#include "devices/cuda/dense/routines.hpp"
#include "devices/cuda/jobs/jobs.hpp"

namespace ndfuse::devices::cuda {

static_assert(static_cast<int>(Side::Right) == CUBLAS_SIDE_RIGHT &&
              static_cast<int>(Uplo::Upper) == CUBLAS_FILL_MODE_UPPER &&
              static_cast<int>(Transpose::Trans) == CUBLAS_OP_T &&
              static_cast<int>(Transpose::ConjTrans) == CUBLAS_OP_C &&
              static_cast<int>(Diag::Unit) == CUBLAS_DIAG_UNIT);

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
    (job.is_blas() ? queue_blas : queue_solver)(session, part);
  }
}

}  // namespace ndfuse::devices::cuda
