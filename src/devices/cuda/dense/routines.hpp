// What the files that run a `DenseJob` on a GPU share. dense.cpp splits the batch, and passes each
// part to blas.cpp, batched.cpp or solver.cpp.
#pragma once

#include "devices/cuda/driver/session.hpp"

namespace ndfuse::devices::cuda {

using Routine = DenseJob::Routine;

// ndfuse's enums have the same values as cuBLAS's, which dense.cpp asserts.
inline cublasSideMode_t option(Side side) { return static_cast<cublasSideMode_t>(side); }
inline cublasFillMode_t option(Uplo uplo) { return static_cast<cublasFillMode_t>(uplo); }
inline cublasOperation_t option(Transpose trans) { return static_cast<cublasOperation_t>(trans); }
inline cublasDiagType_t option(Diag diag) { return static_cast<cublasDiagType_t>(diag); }

inline constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

inline cusolverEigMode_t mode_of(bool vectors) {
  return vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

// The caller keeps the job's batch short enough for the 32-bit counts of the batched routines.
void queue_blas(Session& session, const DenseJob& job);
void queue_solver(Session& session, const DenseJob& job);
/// Queues all the factorisations or solves at once, or returns false if no batched routine suits.
bool queue_batched(Session& session, const DenseJob& job);

}  // namespace ndfuse::devices::cuda

/// Calls the first function for single precision, and the second for double.
#define NDFUSE_CALL_BY_PRECISION(library, dtype, single, twice, ...)       \
  (real_part(dtype) == float32 ? NDFUSE_CALL(library, single, __VA_ARGS__) \
                               : NDFUSE_CALL(library, twice, __VA_ARGS__))

/// Calls the function for float32, float64, complex64 or complex128.
#define NDFUSE_CALL_BY_DTYPE(library, dtype, s, d, c, z, ...)                      \
  (is_complex(dtype) ? NDFUSE_CALL_BY_PRECISION(library, dtype, c, z, __VA_ARGS__) \
                     : NDFUSE_CALL_BY_PRECISION(library, dtype, s, d, __VA_ARGS__))
