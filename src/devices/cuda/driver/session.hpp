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
class Session {
 public:
  Session(Gpu& gpu, const Execution& execution, std::initializer_list<DeviceMemory*> read,
          std::initializer_list<DeviceMemory*> written);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  const Execution& execution() const noexcept { return execution_; }

  /// Each of these opens its library if nothing has.
  cublasHandle_t blas();
  cusolverDnHandle_t solver();
  cusolverDnParams_t solver_parameters();
  cusparseHandle_t sparse();

  // Scratch, which lasts as long as the session.
  Address on_device(std::int64_t bytes);
  Address on_host(std::int64_t bytes);
  /// The addresses of the first `count` matrices, in device memory.
  Address addresses_of(const Matrices& matrices, std::int64_t count);

  void wait() { gpu_.wait_for_stream(stream_); }

  /// They are kept for the next session.
  struct Handles {
    Gpu* gpu = nullptr;
    cublasHandle_t blas = nullptr;
    cusolverDnHandle_t solver = nullptr;
    cusolverDnParams_t parameters = nullptr;
    cusparseHandle_t sparse = nullptr;
    Handles* next = nullptr;
  };

 private:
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

cudaDataType data_type_of(DType dtype) noexcept;

}  // namespace ndfuse::devices::cuda
