// What a dense or sparse job needs in order to call cuBLAS, cuSOLVER or cuSPARSE: handles that are
// set to the right stream, scratch memory, and its place in the order of work.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <vector>

#include "devices/cuda/driver/gpu.hpp"

namespace ndfuse::devices::cuda {

extern constinit Library cublas;
extern constinit Library cusolver;
extern constinit Library cusparse;

/// One job's use of the libraries, on the stream of this thread's context. It does not hold the
/// GPU's lock, since cuSOLVER waits for the device inside its calls.
class Session : Noncopyable {
 public:
  /// Orders the job after the work that conflicts with the memory that it reads and writes.
  Session(Gpu& gpu, const Execution& execution, std::initializer_list<DeviceMemory*> read,
          std::initializer_list<DeviceMemory*> written);
  ~Session();

  Gpu& gpu() const noexcept { return gpu_; }
  const Execution& execution() const noexcept { return execution_; }

  // The libraries' handles. Each is made at its first use, which also opens its library.
  cublasHandle_t blas();
  cusolverDnHandle_t solver();
  cusolverDnParams_t solver_parameters();
  gesvdjInfo_t jacobi_parameters();
  cusparseHandle_t sparse();

  // Scratch, which lasts as long as the session.
  Address on_device(std::int64_t bytes);
  Address on_host(std::int64_t bytes);
  /// An array in device memory of pointers to the first `count` matrices, for batched routines.
  Address addresses_of(const Matrices& matrices, std::int64_t count);

  void wait() { gpu_.wait_for_stream(stream_); }

  /// One GPU's handles, lent to one session at a time. Idle sets are kept in a linked list.
  struct Handles {
    Gpu* gpu = nullptr;
    cublasHandle_t blas = nullptr;
    cusolverDnHandle_t solver = nullptr;
    cusolverDnParams_t parameters = nullptr;
    gesvdjInfo_t jacobi = nullptr;
    cusparseHandle_t sparse = nullptr;
    Handles* next = nullptr;
  };

 private:
  /// Orders this stream after other streams' conflicting work, and records it as a user.
  void note_uses();

  Gpu& gpu_;
  const Execution& execution_;
  std::vector<DeviceMemory*> read_;
  std::vector<DeviceMemory*> written_;
  Current current_;
  CUstream stream_ = nullptr;
  Handles* handles_ = nullptr;
  bool used_solver_ = false;
  std::vector<Buffer> scratch_;
};

inline Region region_of(const Matrices& matrices) noexcept {
  return {matrices.data, matrices.memory};
}

/// CUDA's name for a dtype, which must be a real or complex float.
cudaDataType data_type_of(DType dtype) noexcept;

}  // namespace ndfuse::devices::cuda
