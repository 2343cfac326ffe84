// Sparse products and triangular solves on a GPU, as calls of cuSPARSE's generic interface.
#include "devices/cuda/driver/session.hpp"
#include "devices/cuda/jobs/jobs.hpp"
#include "devices/cuda/jobs/steps.hpp"
#include "elementwise/kernel.hpp"

namespace ndfuse::devices::cuda {
namespace {

constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

/// Before CUDA 13.1, a product with more columns than this is wrong. The number is a multiple of 4,
/// so that each part starts at a multiple of 16 bytes.
constexpr std::int64_t most_columns = 65532;

/// cuSPARSE's descriptors of a job's operands, which may be destroyed once the work is queued.
struct Operands : Noncopyable {
  explicit Operands(DType dtype)
      : type(data_type_of(dtype)), one(ops::to_cell("matmul", 1, dtype)) {}
  ~Operands() {
    clean_up([&] {
      if (a != nullptr) NDFUSE_CALL(cusparse, cusparseDestroySpMat, a);
      for (cusparseDnVecDescr_t vector : vectors) {
        if (vector != nullptr) NDFUSE_CALL(cusparse, cusparseDestroyDnVec, vector);
      }
      for (cusparseDnMatDescr_t matrix : {x, out}) {
        if (matrix != nullptr) NDFUSE_CALL(cusparse, cusparseDestroyDnMat, matrix);
      }
    });
  }

  void describe_matrix(const Csr& csr) {
    const cusparseIndexType_t index =
        csr.index_dtype == int32 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
    NDFUSE_CALL(cusparse, cusparseCreateCsr, &a, csr.rows, csr.cols, csr.count, csr.starts.data,
                csr.indices.data, csr.values.data, index, index, CUSPARSE_INDEX_BASE_ZERO, type);
  }

  /// `count` columns of the dense operands, from `first`.
  void describe_columns(const SparseJob& job, std::int64_t first, std::int64_t count) {
    const std::int64_t offset = first * itemsize(job.a.dtype);
    NDFUSE_CALL(cusparse, cusparseCreateDnMat, &x, job.a.cols, count, job.columns,
                job.x.data + offset, type, CUSPARSE_ORDER_ROW);
    NDFUSE_CALL(cusparse, cusparseCreateDnMat, &out, job.a.rows, count, job.columns,
                job.out.data + offset, type, CUSPARSE_ORDER_ROW);
  }

  cudaDataType type;
  alignas(16) Cell one;
  alignas(16) Cell zero;
  cusparseSpMatDescr_t a = nullptr;
  std::array<cusparseDnVecDescr_t, 2> vectors = {};
  cusparseDnMatDescr_t x = nullptr;
  cusparseDnMatDescr_t out = nullptr;
};

// Both products use algorithms that give the same bits on every run. The one for matrices does so
// from CUDA 13.1 on.
void multiply_vector(Session& session, const SparseJob& job) {
  constexpr cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_CSR_ALG2;
  cusparseHandle_t handle = session.sparse();
  Operands own(job.a.dtype);
  own.describe_matrix(job.a);
  auto& [x, out] = own.vectors;
  NDFUSE_CALL(cusparse, cusparseCreateDnVec, &x, job.a.cols, job.x.data, own.type);
  NDFUSE_CALL(cusparse, cusparseCreateDnVec, &out, job.a.rows, job.out.data, own.type);
  std::size_t bytes = 0;
  NDFUSE_CALL(cusparse, cusparseSpMV_bufferSize, handle, plain, &own.one, own.a, x, &own.zero, out,
              own.type, algorithm, &bytes);
  NDFUSE_CALL(cusparse, cusparseSpMV, handle, plain, &own.one, own.a, x, &own.zero, out, own.type,
              algorithm, session.on_device(static_cast<std::int64_t>(bytes)));
}

void multiply_columns(Session& session, const SparseJob& job, std::int64_t first) {
  constexpr cusparseSpMMAlg_t algorithm = CUSPARSE_SPMM_CSR_ALG3;
  cusparseHandle_t handle = session.sparse();
  Operands own(job.a.dtype);
  own.describe_matrix(job.a);
  own.describe_columns(job, first, std::min(most_columns, job.columns - first));
  std::size_t bytes = 0;
  NDFUSE_CALL(cusparse, cusparseSpMM_bufferSize, handle, plain, plain, &own.one, own.a, own.x,
              &own.zero, own.out, own.type, algorithm, &bytes);
  NDFUSE_CALL(cusparse, cusparseSpMM, handle, plain, plain, &own.one, own.a, own.x, &own.zero,
              own.out, own.type, algorithm, session.on_device(static_cast<std::int64_t>(bytes)));
}

/// The order in which a triangle's rows can be solved. Finding it takes longer than a solve.
class Triangle final : public TriangleAnalyses::Analysis {
 public:
  Triangle(Gpu& gpu, const SparseSubstitutionJob& job, std::int64_t count, ContextState& payer)
      : gpu_(gpu), key_(key_of(job, count)), payer_(payer.share()), own_(job.a.dtype) {}
  ~Triangle() override {
    if (analysis_ == nullptr) return;
    clean_up([&] {
      // The analysis has device memory of its own, which a solve may be using.
      gpu_.wait_for(buffer_.device_memory());
      const Current current(gpu_.context());
      NDFUSE_CALL(cusparse, cusparseSpSM_destroyDescr, analysis_);
    });
  }

  bool suits(const SparseSubstitutionJob& job, std::int64_t count) const {
    return key_ == key_of(job, count);
  }

  /// Queues the solve for `count` columns, from `first`.
  void solve(Session& session, const SparseSubstitutionJob& job, std::int64_t first,
             std::int64_t count) {
    cusparseHandle_t handle = session.sparse();
    if (analysis_ == nullptr) {
      analyse(handle, job, first, count);
    } else {
      const std::int64_t offset = first * itemsize(job.a.dtype);
      Gpu::Turn(gpu_).will_write(buffer_.device_memory());
      NDFUSE_CALL(cusparse, cusparseDnMatSetValues, own_.x, job.x.data + offset);
      NDFUSE_CALL(cusparse, cusparseDnMatSetValues, own_.out, job.out.data + offset);
      // The analysis has a copy of the values, which may have changed.
      NDFUSE_CALL(cusparse, cusparseSpMatSetValues, own_.a, job.a.values.data);
      NDFUSE_CALL(cusparse, cusparseSpSM_updateMatrix, handle, analysis_, job.a.values.data,
                  CUSPARSE_SPSM_UPDATE_GENERAL);
    }
    NDFUSE_CALL(cusparse, cusparseSpSM_solve, handle, plain, plain, &own_.one, own_.a, own_.x,
                own_.out, own_.type, algorithm, analysis_);
  }

 private:
  static constexpr cusparseSpSMAlg_t algorithm = CUSPARSE_SPSM_ALG_DEFAULT;

  using Key = std::tuple<DType, Diag, std::int64_t, std::int64_t>;
  static Key key_of(const SparseSubstitutionJob& job, std::int64_t count) {
    return {job.a.dtype, job.diag, job.columns, count};
  }

  void analyse(cusparseHandle_t handle, const SparseSubstitutionJob& job, std::int64_t first,
               std::int64_t count) {
    own_.describe_matrix(job.a);
    own_.describe_columns(job, first, count);
    cusparseFillMode_t fill =
        job.uplo == Uplo::Lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    cusparseDiagType_t diag =
        job.diag == Diag::Unit ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    NDFUSE_CALL(cusparse, cusparseSpMatSetAttribute, own_.a, CUSPARSE_SPMAT_FILL_MODE, &fill,
                sizeof fill);
    NDFUSE_CALL(cusparse, cusparseSpMatSetAttribute, own_.a, CUSPARSE_SPMAT_DIAG_TYPE, &diag,
                sizeof diag);
    NDFUSE_CALL(cusparse, cusparseSpSM_createDescr, &analysis_);
    std::size_t bytes = 0;
    NDFUSE_CALL(cusparse, cusparseSpSM_bufferSize, handle, plain, plain, &own_.one, own_.a, own_.x,
                own_.out, own_.type, algorithm, analysis_, &bytes);
    buffer_ = Buffer(*payer_, static_cast<std::int64_t>(bytes) + 1, gpu_);
    NDFUSE_CALL(cusparse, cusparseSpSM_analysis, handle, plain, plain, &own_.one, own_.a, own_.x,
                own_.out, own_.type, algorithm, analysis_, buffer_.data());
  }

  Gpu& gpu_;
  Key key_;
  std::shared_ptr<ContextState> payer_;
  Buffer buffer_;
  Operands own_;
  cusparseSpSMDescr_t analysis_ = nullptr;
};

Session session_for(Gpu& gpu, const SparseJob& job, const Execution& execution) {
  return {gpu,
          execution,
          {job.a.starts.memory, job.a.indices.memory, job.a.values.memory, job.x.memory},
          {job.out.memory}};
}

}  // namespace

void queue_job(Gpu& gpu, const SparseProductJob& job, const Execution& execution) {
  Session session = session_for(gpu, job, execution);
  if (job.columns == 1) return multiply_vector(session, job);
  for (std::int64_t first = 0; first < job.columns; first += most_columns)
    multiply_columns(session, job, first);
}

void queue_job(Gpu& gpu, const SparseSubstitutionJob& job, const Execution& execution) {
  Session session = session_for(gpu, job, execution);
  // cuSPARSE's solve can let a NaN that was in its output through.
  clear(gpu, job.out);
  std::unique_ptr<TriangleAnalyses::Analysis> kept = job.analyses.exchange(job.uplo, nullptr);
  for (std::int64_t first = 0; first < job.columns; first += most_columns) {
    const std::int64_t count = std::min(most_columns, job.columns - first);
    if (kept == nullptr || !static_cast<Triangle&>(*kept).suits(job, count))
      kept = std::make_unique<Triangle>(gpu, job, count, execution.payer);
    static_cast<Triangle&>(*kept).solve(session, job, first, count);
  }
  job.analyses.exchange(job.uplo, std::move(kept));
}

}  // namespace ndfuse::devices::cuda
