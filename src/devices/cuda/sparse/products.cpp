// Sparse products and triangular solves on a GPU, as calls of cuSPARSE's generic interface.
#include "devices/cuda/driver/session.hpp"
#include "devices/cuda/jobs/jobs.hpp"
#include "elementwise/kernel.hpp"

namespace ndfuse::devices::cuda {
namespace {

constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

/// One product or solve, with cuSPARSE's descriptors of its operands. Those may be destroyed as
/// soon as the work is queued.
class Call : Noncopyable {
 public:
  Call(Session& session, const SparseJob& job)
      : session_(session),
        job_(job),
        handle_(session.sparse()),
        type_(data_type_of(job.a.dtype)),
        one_(ops::to_cell("matmul", 1, job.a.dtype)) {}
  ~Call() {
    clean_up([&] {
      // The analysis has device memory of its own, which the solve is using.
      if (analysis_ != nullptr) session_.wait();
      if (analysis_ != nullptr) NDFUSE_CALL(cusparse, cusparseSpSM_destroyDescr, analysis_);
      if (a_ != nullptr) NDFUSE_CALL(cusparse, cusparseDestroySpMat, a_);
      for (cusparseDnVecDescr_t vector : vectors_) {
        if (vector != nullptr) NDFUSE_CALL(cusparse, cusparseDestroyDnVec, vector);
      }
      for (cusparseDnMatDescr_t matrix : matrices_) {
        if (matrix != nullptr) NDFUSE_CALL(cusparse, cusparseDestroyDnMat, matrix);
      }
    });
  }

  /// Queues the work on `count` columns of the dense operands, from `first`. It multiplies, unless
  /// it is given a `triangle` to solve with.
  void queue(std::int64_t first, std::int64_t count, const SparseSubstitutionJob* triangle) {
    const Csr& a = job_.a;
    const cusparseIndexType_t index =
        a.index_dtype == int32 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
    NDFUSE_CALL(cusparse, cusparseCreateCsr, &a_, a.rows, a.cols, a.count, a.starts.data,
                a.indices.data, a.values.data, index, index, CUSPARSE_INDEX_BASE_ZERO, type_);
    if (triangle == nullptr && job_.columns == 1) return multiply_vector();
    const std::int64_t offset = first * itemsize(a.dtype);
    NDFUSE_CALL(cusparse, cusparseCreateDnMat, &matrices_[0], a.cols, count, job_.columns,
                job_.x.data + offset, type_, CUSPARSE_ORDER_ROW);
    NDFUSE_CALL(cusparse, cusparseCreateDnMat, &matrices_[1], a.rows, count, job_.columns,
                job_.out.data + offset, type_, CUSPARSE_ORDER_ROW);
    triangle == nullptr ? multiply_matrix() : substitute(*triangle);
  }

 private:
  // Both products use algorithms that give the same bits on every run. The one for matrices does so
  // from CUDA 13.1 on.
  void multiply_vector() {
    constexpr cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_CSR_ALG2;
    NDFUSE_CALL(cusparse, cusparseCreateDnVec, &vectors_[0], job_.a.cols, job_.x.data, type_);
    NDFUSE_CALL(cusparse, cusparseCreateDnVec, &vectors_[1], job_.a.rows, job_.out.data, type_);
    NDFUSE_CALL(cusparse, cusparseSpMV_bufferSize, handle_, plain, &one_, a_, vectors_[0], &zero_,
                vectors_[1], type_, algorithm, &bytes_);
    NDFUSE_CALL(cusparse, cusparseSpMV, handle_, plain, &one_, a_, vectors_[0], &zero_, vectors_[1],
                type_, algorithm, scratch());
  }

  void multiply_matrix() {
    constexpr cusparseSpMMAlg_t algorithm = CUSPARSE_SPMM_CSR_ALG3;
    NDFUSE_CALL(cusparse, cusparseSpMM_bufferSize, handle_, plain, plain, &one_, a_, matrices_[0],
                &zero_, matrices_[1], type_, algorithm, &bytes_);
    NDFUSE_CALL(cusparse, cusparseSpMM, handle_, plain, plain, &one_, a_, matrices_[0], &zero_,
                matrices_[1], type_, algorithm, scratch());
  }

  void substitute(const SparseSubstitutionJob& triangle) {
    constexpr cusparseSpSMAlg_t algorithm = CUSPARSE_SPSM_ALG_DEFAULT;
    cusparseFillMode_t fill =
        triangle.uplo == Uplo::Lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    cusparseDiagType_t diag =
        triangle.diag == Diag::Unit ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    NDFUSE_CALL(cusparse, cusparseSpMatSetAttribute, a_, CUSPARSE_SPMAT_FILL_MODE, &fill,
                sizeof fill);
    NDFUSE_CALL(cusparse, cusparseSpMatSetAttribute, a_, CUSPARSE_SPMAT_DIAG_TYPE, &diag,
                sizeof diag);
    NDFUSE_CALL(cusparse, cusparseSpSM_createDescr, &analysis_);
    NDFUSE_CALL(cusparse, cusparseSpSM_bufferSize, handle_, plain, plain, &one_, a_, matrices_[0],
                matrices_[1], type_, algorithm, analysis_, &bytes_);
    NDFUSE_CALL(cusparse, cusparseSpSM_analysis, handle_, plain, plain, &one_, a_, matrices_[0],
                matrices_[1], type_, algorithm, analysis_, scratch());
    NDFUSE_CALL(cusparse, cusparseSpSM_solve, handle_, plain, plain, &one_, a_, matrices_[0],
                matrices_[1], type_, algorithm, analysis_);
  }

  Address scratch() { return session_.on_device(static_cast<std::int64_t>(bytes_)); }

  Session& session_;
  const SparseJob& job_;
  cusparseHandle_t handle_;
  cudaDataType type_;
  alignas(16) Cell one_;
  alignas(16) Cell zero_;
  std::size_t bytes_ = 0;
  cusparseSpMatDescr_t a_ = nullptr;
  std::array<cusparseDnVecDescr_t, 2> vectors_ = {};
  std::array<cusparseDnMatDescr_t, 2> matrices_ = {};
  cusparseSpSMDescr_t analysis_ = nullptr;
};

void queue_columns(Gpu& gpu, const SparseJob& job, const Execution& execution,
                   const SparseSubstitutionJob* triangle) {
  Session session(gpu, execution,
                  {job.a.starts.memory, job.a.indices.memory, job.a.values.memory, job.x.memory},
                  {job.out.memory});
  // Before CUDA 13.1, a product with more columns than this is wrong. The number is a multiple of
  // 4, so that each part starts at a multiple of 16 bytes.
  constexpr std::int64_t most = 65532;
  for (std::int64_t first = 0; first < job.columns; first += most)
    Call(session, job).queue(first, std::min(most, job.columns - first), triangle);
}

}  // namespace

void queue_job(Gpu& gpu, const SparseProductJob& job, const Execution& execution) {
  queue_columns(gpu, job, execution, nullptr);
}

void queue_job(Gpu& gpu, const SparseSubstitutionJob& job, const Execution& execution) {
  queue_columns(gpu, job, execution, &job);
}

}  // namespace ndfuse::devices::cuda
