// Chooses the jobs that the blocked factorisations take, and has the product that they share.
#include "devices/cpu/dense/blocked.hpp"

#include "devices/cpu/dense/openblas.hpp"

namespace ndfuse::devices::cpu {

void multiply_add(DType dtype, double alpha, const Matrices& a, const Matrices& b, double beta,
                  const Matrices& c) {
  if (a.rows == 0 || a.cols == 0) return;
  const bool flips = !c.is_column_major();
  call_blas({.routine = Routine::gemm,
             .dtype = dtype,
             .alpha = ops::to_cell("gemm", alpha, dtype),
             .beta = ops::to_cell("gemm", beta, dtype),
             .a = flips ? b.transposed() : a,
             .b = flips ? a.transposed() : b,
             .out = flips ? c.transposed() : c});
}

bool suits_blocked(const DenseJob& job) {
  const Matrices& a = job.out;
  if (job.routine == Routine::lu) return a.rows >= 512;
  // A tall matrix is left to LAPACK, which first shrinks it by a QR decomposition.
  return job.vectors && !is_complex(job.dtype) && a.cols >= 256 && a.rows < 2 * a.cols &&
         (job.routine == Routine::eigh || job.routine == Routine::svd);
}

std::optional<int> run_blocked(const DenseJob& job, const Kernels& kernels, const Team& team) {
  return job.routine == Routine::lu ? blocked_lu(job, team) : blocked_spectrum(job, kernels, team);
}

}  // namespace ndfuse::devices::cpu
