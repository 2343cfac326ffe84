// Defines the three libraries, and keeps their handles for reuse from job to job.
#include "devices/cuda/driver/session.hpp"

#include "core/fork.hpp"
#include "devices/cuda/jobs/steps.hpp"

namespace ndfuse::devices::cuda {
namespace {

std::string describe_blas(int status) {
  return status == CUBLAS_STATUS_ALLOC_FAILED ? "out of memory" : "a cublasStatus_t";
}

std::string describe_solver(int status) {
  return status == CUSOLVER_STATUS_ALLOC_FAILED ? "out of memory" : "a cusolverStatus_t";
}

std::string describe_sparse(int status) {
  return status == CUSPARSE_STATUS_ALLOC_FAILED ? "out of memory" : "a cusparseStatus_t";
}

constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);
/// The handles that no session is using. They are never destroyed, as at exit the driver may
/// already be gone.
constinit Session::Handles* idle = nullptr;

Session::Handles* take_handles(Gpu& gpu) {
  const std::scoped_lock lock(mutex);
  Session::Handles** link = &idle;
  while (*link != nullptr && (*link)->gpu != &gpu) link = &(*link)->next;
  return *link == nullptr ? new Session::Handles{&gpu} : std::exchange(*link, (*link)->next);
}

}  // namespace

constinit Library cublas(Component::cublas, describe_blas);
constinit Library cusolver(Component::cusolver, describe_solver);
constinit Library cusparse(Component::cusparse, describe_sparse);

Session::Session(Gpu& gpu, const Execution& execution, std::initializer_list<DeviceMemory*> read,
                 std::initializer_list<DeviceMemory*> written)
    : gpu_(gpu), execution_(execution), read_(read), written_(written), current_(gpu.context()) {
  note_uses();
  handles_ = take_handles(gpu);
}

void Session::note_uses() {
  Gpu::Turn turn(gpu_);
  for (DeviceMemory* memory : read_) turn.will_read(memory);
  for (DeviceMemory* memory : written_) turn.will_write(memory);
  stream_ = turn.stream();
}

Session::~Session() {
  // The lock was not held during the job. Another stream may meanwhile have used other parts of the
  // same allocations without being ordered after this work, so record the uses again.
  clean_up([&] { note_uses(); });
  // Until its work ends, cuSOLVER may use the scratch on the host and its handle's own buffers.
  if (used_solver_) clean_up([&] { wait(); });
  const std::scoped_lock lock(mutex);
  handles_->next = std::exchange(idle, handles_);
}

cublasHandle_t Session::blas() {
  if (handles_->blas == nullptr) {
    cublasHandle_t made = nullptr;
    NDFUSE_CALL(cublas, cublasCreate, &made);
    handles_->blas = made;
  }
  NDFUSE_CALL(cublas, cublasSetMathMode, handles_->blas,
              CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  NDFUSE_CALL(cublas, cublasSetStream, handles_->blas, stream_);
  return handles_->blas;
}

cusolverDnHandle_t Session::solver() {
  if (handles_->solver == nullptr) {
    cusolverDnHandle_t made = nullptr;
    NDFUSE_CALL(cusolver, cusolverDnCreate, &made);
    handles_->solver = made;
  }
  NDFUSE_CALL(cusolver, cusolverDnSetStream, handles_->solver, stream_);
  used_solver_ = true;
  return handles_->solver;
}

cusolverDnParams_t Session::solver_parameters() {
  if (handles_->parameters == nullptr)
    NDFUSE_CALL(cusolver, cusolverDnCreateParams, &handles_->parameters);
  return handles_->parameters;
}

gesvdjInfo_t Session::jacobi_parameters() {
  if (handles_->jacobi == nullptr)
    NDFUSE_CALL(cusolver, cusolverDnCreateGesvdjInfo, &handles_->jacobi);
  return handles_->jacobi;
}

cusparseHandle_t Session::sparse() {
  if (handles_->sparse == nullptr) {
    cusparseHandle_t made = nullptr;
    NDFUSE_CALL(cusparse, cusparseCreate, &made);
    handles_->sparse = made;
  }
  NDFUSE_CALL(cusparse, cusparseSetStream, handles_->sparse, stream_);
  return handles_->sparse;
}

Address Session::on_device(std::int64_t bytes) {
  return {scratch_.emplace_back(execution_.payer, std::max<std::int64_t>(bytes, 1), gpu_).data()};
}

Address Session::on_host(std::int64_t bytes) {
  return {scratch_.emplace_back(execution_.payer, bytes).data()};
}

Address Session::addresses_of(const Matrices& matrices, std::int64_t count) {
  const Address list = on_device(count * std::int64_t{sizeof(void*)});
  run_step(gpu_, "point_at", count,
           {{{list}}, {region_of(matrices)}, {matrices.batch_stride * matrices.item}});
  return list;
}

cudaDataType data_type_of(DType dtype) noexcept {
  constexpr std::array types = {CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F,
                                CUDA_R_64F, CUDA_C_32F,  CUDA_C_64F};
  return types[index_of(dtype) - index_of(float16)];
}

}  // namespace ndfuse::devices::cuda
