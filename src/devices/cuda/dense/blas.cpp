// The BLAS routines of a `DenseJob`, as calls of the cuBLAS functions that take 64-bit sizes.
#include "devices/cuda/dense/routines.hpp"

namespace ndfuse::devices::cuda {
namespace {

/// The scalar alpha or beta, aligned as cuBLAS's complex numbers are.
struct alignas(16) Number {
  Cell cell;

  Address address() noexcept { return {cell.bytes}; }
};

/// Queues one cuBLAS call: for a whole batch if `has_batched_form`, and otherwise for one matrix.
struct Call {
  Session& session;
  cublasHandle_t handle;
  Number alpha;
  Number beta;

  cublasComputeType_t precision_for(DType dtype) const {
    if (real_part(dtype) == float64) return CUBLAS_COMPUTE_64F;
    const bool rounds = !is_half(dtype) && session.execution().governor.is_on(Setting::allow_tf32);
    return rounds ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  }

  void gemm(const DenseJob& job) {
    const Matrices& a = job.a;
    const Matrices& b = job.b;
    const Matrices& c = job.out;
    const cudaDataType type = data_type_of(job.dtype);
    const auto stride = [&](const Matrices& x) { return job.batch > 1 ? x.batch_stride : 0; };
    NDFUSE_CALL(cublas, cublasGemmStridedBatchedEx_64, handle, option(a.transposition()),
                option(b.transposition()), c.rows, c.cols, a.cols, alpha.address(), a.first(), type,
                a.leading(), stride(a), b.first(), type, b.leading(), stride(b), beta.address(),
                c.first(), type, c.leading(), stride(c), job.batch, precision_for(job.dtype),
                CUBLAS_GEMM_DEFAULT);
  }

  void symm(const DenseJob& job) {
    const Matrices& a = job.a;
    const Matrices& b = job.b;
    const Matrices& c = job.out;
    if (job.routine == Routine::hemm) {
      NDFUSE_CALL_BY_PRECISION(cublas, job.dtype, cublasChemm_64, cublasZhemm_64, handle,
                               option(job.side), option(job.uplo), c.rows, c.cols, alpha.address(),
                               a.first(), a.leading(), b.first(), b.leading(), beta.address(),
                               c.first(), c.leading());
    } else {
      NDFUSE_CALL_BY_DTYPE(cublas, job.dtype, cublasSsymm_64, cublasDsymm_64, cublasCsymm_64,
                           cublasZsymm_64, handle, option(job.side), option(job.uplo), c.rows,
                           c.cols, alpha.address(), a.first(), a.leading(), b.first(), b.leading(),
                           beta.address(), c.first(), c.leading());
    }
  }

  void syrk(const DenseJob& job) {
    const Matrices& a = job.a;
    const Matrices& c = job.out;
    if (job.routine == Routine::herk) {
      NDFUSE_CALL_BY_PRECISION(cublas, job.dtype, cublasCherk_64, cublasZherk_64, handle,
                               option(job.uplo), option(a.transposition()), a.rows, a.cols,
                               alpha.address(), a.first(), a.leading(), beta.address(), c.first(),
                               c.leading());
    } else {
      NDFUSE_CALL_BY_DTYPE(cublas, job.dtype, cublasSsyrk_64, cublasDsyrk_64, cublasCsyrk_64,
                           cublasZsyrk_64, handle, option(job.uplo), option(a.transposition()),
                           a.rows, a.cols, alpha.address(), a.first(), a.leading(), beta.address(),
                           c.first(), c.leading());
    }
  }

  void triangular(const DenseJob& job) {
    const Matrices& a = job.a;
    const Matrices& b = job.out;
    const cublasSideMode_t side = option(job.side);
    const cublasFillMode_t uplo = option(job.stored_uplo());
    const cublasOperation_t trans = option(a.transposition());
    const cublasDiagType_t diag = option(job.diag);
    if (job.routine == Routine::trmm) {
      // cuBLAS's trmm writes to a third matrix. Passing `b` again makes it work in place.
      NDFUSE_CALL_BY_DTYPE(cublas, job.dtype, cublasStrmm_64, cublasDtrmm_64, cublasCtrmm_64,
                           cublasZtrmm_64, handle, side, uplo, trans, diag, b.rows, b.cols,
                           alpha.address(), a.first(), a.leading(), b.first(), b.leading(),
                           b.first(), b.leading());
    } else if (job.batch == 1) {
      NDFUSE_CALL_BY_DTYPE(cublas, job.dtype, cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64,
                           cublasZtrsm_64, handle, side, uplo, trans, diag, b.rows, b.cols,
                           alpha.address(), a.first(), a.leading(), b.first(), b.leading());
    } else {
      NDFUSE_CALL_BY_DTYPE(cublas, job.dtype, cublasStrsmBatched_64, cublasDtrsmBatched_64,
                           cublasCtrsmBatched_64, cublasZtrsmBatched_64, handle, side, uplo, trans,
                           diag, b.rows, b.cols, alpha.address(),
                           session.addresses_of(a, job.batch), a.leading(),
                           session.addresses_of(b, job.batch), b.leading(), job.batch);
    }
  }

  void queue(const DenseJob& job) {
    if (job.routine == Routine::gemm) return gemm(job);
    if (job.routine == Routine::symm || job.routine == Routine::hemm) return symm(job);
    if (job.routine == Routine::syrk || job.routine == Routine::herk) return syrk(job);
    triangular(job);
  }
};

bool has_batched_form(const DenseJob& job) {
  constexpr std::int64_t longest_batched_side = 512;
  if (job.routine == Routine::trsm) return job.a.rows <= longest_batched_side;
  // cuBLAS promises nothing for negative strides, nor for results that interleave.
  return job.routine == Routine::gemm && job.a.batch_stride >= 0 && job.b.batch_stride >= 0 &&
         job.out.batch_stride >= job.out.leading() * job.out.cols;
}

}  // namespace

void queue_blas(Session& session, const DenseJob& job) {
  Call call = {session, session.blas(), {job.alpha}, {job.beta}};
  if (has_batched_form(job)) return call.queue(job);
  for (std::int64_t i = 0; i < job.batch; ++i) call.queue(job.only(i));
}

}  // namespace ndfuse::devices::cuda
