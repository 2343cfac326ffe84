#include <cblas.h>
#include <lapacke.h>

#include <bit>

#include "dense_library.hpp"

using namespace stand_in;

struct cublasContext : Handle {  // NOLINT(readability-identifier-naming): cuBLAS names it
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
};

namespace {

using std::int64_t;

/// A scalar is read from the host at the call.
struct Number {
  Number(const void* given, cudaDataType type) { std::memcpy(parts, given, size_of(type)); }

  operator const void*() const { return parts; }
  operator float() const { return *Pointer(parts).operator const float*(); }
  operator double() const { return parts[0]; }

  double parts[2] = {};
};

CBLAS_TRANSPOSE option(cublasOperation_t trans) {
  return trans == CUBLAS_OP_N ? CblasNoTrans : trans == CUBLAS_OP_T ? CblasTrans : CblasConjTrans;
}
CBLAS_UPLO option(cublasFillMode_t uplo) {
  return uplo == CUBLAS_FILL_MODE_LOWER ? CblasLower : CblasUpper;
}
CBLAS_SIDE option(cublasSideMode_t side) {
  return side == CUBLAS_SIDE_LEFT ? CblasLeft : CblasRight;
}
CBLAS_DIAG option(cublasDiagType_t diag) {
  return diag == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit;
}

cublasStatus_t submit(cublasHandle_t handle, bool valid, const std::function<void(int)>& work) {
  return enter_library(handle, valid && handle != nullptr, CUBLAS_STATUS_INVALID_VALUE, [&] {
    return enqueue(handle->stream, [work, device = handle->device] { work(device); });
  });
}

cublasStatus_t submit(cublasHandle_t handle, bool valid, const std::vector<const void*>& addresses,
                      const std::function<void()>& work) {
  return submit(handle, valid, [=](int device) { touching(device, addresses, work); });
}

float read_narrow(const void* data, int64_t at, cudaDataType type) {
  if (type == CUDA_R_16F) return static_cast<const __half*>(data)[at];
  if (type == CUDA_R_16BF) return static_cast<const __nv_bfloat16*>(data)[at];
  // TF32 has 10 bits after the point.
  return std::bit_cast<float>(static_cast<const std::uint32_t*>(data)[at] & ~0x1fffU);
}

void write_narrow(void* data, int64_t at, cudaDataType type, float value) {
  if (type == CUDA_R_16F) static_cast<__half*>(data)[at] = value;
  else if (type == CUDA_R_16BF) static_cast<__nv_bfloat16*>(data)[at] = value;
  else static_cast<float*>(data)[at] = value;
}

cublasStatus_t symm(cudaDataType type, bool hermitian, cublasHandle_t handle, cublasSideMode_t side,
                    cublasFillMode_t uplo, int64_t m, int64_t n, Pointer alpha, Pointer a,
                    int64_t lda, Pointer b, int64_t ldb, Pointer beta, Pointer c, int64_t ldc) {
  const bool valid = is_triangle(uplo) && n >= 0 && leads(lda, side == CUBLAS_SIDE_LEFT ? m : n) &&
                     leads(ldb, m) && leads(ldc, m);
  return submit(handle, valid, {a, b, c}, [=, x = Number(alpha, type), y = Number(beta, type)] {
    if (hermitian) {
      BY_TYPE(type, cblas_, symm, hemm, CblasColMajor, option(side), option(uplo), m, n, x, a, lda,
              b, ldb, y, c, ldc);
    } else {
      BY_TYPE(type, cblas_, symm, symm, CblasColMajor, option(side), option(uplo), m, n, x, a, lda,
              b, ldb, y, c, ldc);
    }
  });
}

cublasStatus_t syrk(cudaDataType type, bool hermitian, cublasHandle_t handle, cublasFillMode_t uplo,
                    cublasOperation_t trans, int64_t n, int64_t k, Pointer alpha, Pointer a,
                    int64_t lda, Pointer beta, Pointer c, int64_t ldc) {
  const bool valid = is_triangle(uplo) && k >= 0 && leads(lda, trans == CUBLAS_OP_N ? n : k) &&
                     leads(ldc, n) && trans != (hermitian ? CUBLAS_OP_T : CUBLAS_OP_C);
  const cudaDataType scalars = hermitian ? real_part(type) : type;
  return submit(handle, valid, {a, c}, [=, x = Number(alpha, scalars), y = Number(beta, scalars)] {
    if (hermitian) {
      BY_TYPE(type, cblas_, syrk, herk, CblasColMajor, option(uplo), option(trans), n, k, x, a, lda,
              y, c, ldc);
    } else {
      BY_TYPE(type, cblas_, syrk, syrk, CblasColMajor, option(uplo), option(trans), n, k, x, a, lda,
              y, c, ldc);
    }
  });
}

enum class Triangular : std::uint8_t { multiply, solve, solve_batch };

/// For a batch, `a` and `b` are lists of addresses.
cublasStatus_t triangular(cudaDataType type, Triangular kind, cublasHandle_t handle,
                          cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t trans,
                          cublasDiagType_t diag, int64_t m, int64_t n, Pointer alpha, Pointer a,
                          int64_t lda, Pointer b, int64_t ldb, int64_t count = 1) {
  const bool valid = is_triangle(uplo) && n >= 0 && count >= 0 &&
                     leads(lda, side == CUBLAS_SIDE_LEFT ? m : n) && leads(ldb, m);
  return submit(handle, valid, [=, x = Number(alpha, type)](int device) {
    for (int64_t i = 0; i < count; ++i) {
      const Pointer one_a = kind == Triangular::solve_batch ? entry_of(device, a, i) : a.address;
      const Pointer one_b = kind == Triangular::solve_batch ? entry_of(device, b, i) : b.address;
      touching(device, {one_a, one_b}, [&] {
        if (kind == Triangular::multiply) {
          BY_TYPE(type, cblas_, trmm, trmm, CblasColMajor, option(side), option(uplo),
                  option(trans), option(diag), m, n, x, one_a, lda, one_b, ldb);
        } else {
          BY_TYPE(type, cblas_, trsm, trsm, CblasColMajor, option(side), option(uplo),
                  option(trans), option(diag), m, n, x, one_a, lda, one_b, ldb);
        }
      });
    }
  });
}

cublasStatus_t getrf(cudaDataType type, cublasHandle_t handle, int n, Pointer list, int lda,
                     int* pivots, int* info, int count) {
  return submit(handle, leads(lda, n) && count >= 0, [=](int device) {
    for (int64_t i = 0; i < count; ++i) {
      const Pointer a = entry_of(device, list, i);
      touching(device, {a, pivots, info}, [&] {
        info[i] = BY_TYPE(type, LAPACKE_, getrf_work, getrf_work, LAPACK_COL_MAJOR, n, n, a, lda,
                          pivots + (i * n));
        spoil_after(info[i], type, a, n, lda);
      });
    }
  });
}

cublasStatus_t geqrf(cudaDataType type, cublasHandle_t handle, int m, int n, Pointer as, int lda,
                     Pointer taus, int* host_info, int count) {
  *host_info = 0;
  return submit(handle, leads(lda, m) && n >= 0, [=](int device) {
    for (int64_t i = 0; i < count; ++i) {
      const Pointer a = entry_of(device, as, i);
      const Pointer tau = entry_of(device, taus, i);
      touching(device, {a, tau},
               [&] { BY_TYPE(type, LAPACKE_, geqrf, geqrf, LAPACK_COL_MAJOR, m, n, a, lda, tau); });
    }
  });
}

cublasStatus_t getrs(cudaDataType type, cublasHandle_t handle, cublasOperation_t trans, int n,
                     int columns, Pointer as, int lda, const int* pivots, Pointer bs, int ldb,
                     int* host_info, int count) {
  *host_info = 0;
  return submit(handle, leads(lda, n) && leads(ldb, n) && columns >= 0, [=](int device) {
    for (int64_t i = 0; i < count; ++i) {
      const Pointer a = entry_of(device, as, i);
      const Pointer b = entry_of(device, bs, i);
      touching(device, {a, b, pivots}, [&] {
        BY_TYPE(type, LAPACKE_, getrs_work, getrs_work, LAPACK_COL_MAJOR, "NTC"[trans], n, columns,
                a, lda, pivots + (i * n), b, ldb);
      });
    }
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are cuBLAS's
cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return enter_library(nullptr, true, CUBLAS_STATUS_NOT_INITIALIZED,
                       [&] { return *handle = new cublasContext, CUDA_SUCCESS; });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return enter_library(handle, true, CUBLAS_STATUS_NOT_INITIALIZED,
                       [&] { return handle->stream = stream, CUDA_SUCCESS; });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return enter_library(handle, true, CUBLAS_STATUS_INVALID_VALUE,
                       [&] { return handle->math = mode, CUDA_SUCCESS; });
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t trans_a, cublasOperation_t trans_b, int64_t m,
    int64_t n, int64_t k, const void* alpha, const void* a, cudaDataType type, int64_t lda,
    long long stride_a, const void* b, cudaDataType type_b, int64_t ldb, long long stride_b,
    const void* beta, void* c, cudaDataType type_c, int64_t ldc, long long stride_c, int64_t count,
    cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
  const bool is_half = size_of(type) == 2;
  const bool is_tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32 && is_single(type);
  // Without that flag, cuBLAS may add partial sums of halves as halves.
  const bool computes =
      is_half ? compute == CUBLAS_COMPUTE_32F &&
                    handle->math == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
              : is_tf32 || compute == (is_single(type) ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F);
  const bool valid = computes && type_b == type && type_c == type && n >= 0 && k >= 0 &&
                     leads(lda, trans_a == CUBLAS_OP_N ? m : k) &&
                     leads(ldb, trans_b == CUBLAS_OP_N ? k : n) && leads(ldc, m) && stride_a >= 0 &&
                     stride_b >= 0 && (count <= 1 || stride_c >= ldc * n);
  const cudaDataType scalars = is_half ? CUDA_R_32F : type;
  return submit(
      handle, valid, {a, b, c}, [=, x = Number(alpha, scalars), y = Number(beta, scalars)] {
        for (int64_t item = 0; item < count; ++item) {
          const auto at = [&](const void* first, long long stride) -> Pointer {
            return static_cast<const char*>(first) + (item * stride * size_of(type));
          };
          if (!is_half && (!is_tf32 || is_complex(type))) {
            BY_TYPE(type, cblas_, gemm, gemm, CblasColMajor, option(trans_a), option(trans_b), m, n,
                    k, x, at(a, stride_a), lda, at(b, stride_b), ldb, y, at(c, stride_c), ldc);
            continue;
          }
          for (int64_t place = 0; place < m * n; ++place) {
            const int64_t i = place % m;
            const int64_t j = place / m;
            float sum = 0;
            for (int64_t l = 0; l < k; ++l) {
              sum += read_narrow(at(a, stride_a),
                                 trans_a == CUBLAS_OP_N ? i + l * lda : l + i * lda, type) *
                     read_narrow(at(b, stride_b),
                                 trans_b == CUBLAS_OP_N ? l + j * ldb : j + l * ldb, type);
            }
            sum *= static_cast<float>(x);
            if (static_cast<float>(y) != 0)
              sum += static_cast<float>(y) * read_narrow(at(c, stride_c), i + (j * ldc), type);
            write_narrow(at(c, stride_c), i + (j * ldc), type, sum);
          }
        }
      });
}

#define SYMM(name, T, type, hermitian)                                                           \
  cublasStatus_t name(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,       \
                      int64_t m, int64_t n, const T* alpha, const T* a, int64_t lda, const T* b, \
                      int64_t ldb, const T* beta, T* c, int64_t ldc) {                           \
    return symm(type, hermitian, handle, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc); \
  }

#define SYRK(name, T, Scalar, type, hermitian)                                               \
  cublasStatus_t name(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans, \
                      int64_t n, int64_t k, const Scalar* alpha, const T* a, int64_t lda,    \
                      const Scalar* beta, T* c, int64_t ldc) {                               \
    return syrk(type, hermitian, handle, uplo, trans, n, k, alpha, a, lda, beta, c, ldc);    \
  }

#define TRIANGULAR_PARAMETERS(T)                                                                \
  cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t trans, \
      cublasDiagType_t diag, int64_t m, int64_t n, const T *alpha
#define TRIANGULAR_ARGUMENTS handle, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb

#define ROUTINES(letter, T, type)                                                                  \
  SYMM(cublas##letter##symm_v2_64, T, type, false)                                                 \
  SYRK(cublas##letter##syrk_v2_64, T, T, type, false)                                              \
  cublasStatus_t cublas##letter##trmm_v2_64(TRIANGULAR_PARAMETERS(T), const T* a, int64_t lda,     \
                                            const T* b, int64_t ldb, T* c, int64_t ldc) {          \
    if (c != b || ldc != ldb) return CUBLAS_STATUS_NOT_SUPPORTED;                                  \
    return triangular(type, Triangular::multiply, TRIANGULAR_ARGUMENTS);                           \
  }                                                                                                \
  cublasStatus_t cublas##letter##trsm_v2_64(TRIANGULAR_PARAMETERS(T), const T* a, int64_t lda,     \
                                            T* b, int64_t ldb) {                                   \
    return triangular(type, Triangular::solve, TRIANGULAR_ARGUMENTS);                              \
  }                                                                                                \
  cublasStatus_t cublas##letter##trsmBatched_64(TRIANGULAR_PARAMETERS(T), const T* const a[],      \
                                                int64_t lda, T* const b[], int64_t ldb,            \
                                                int64_t count) {                                   \
    return triangular(type, Triangular::solve_batch, TRIANGULAR_ARGUMENTS, count);                 \
  }                                                                                                \
  cublasStatus_t cublas##letter##getrfBatched(cublasHandle_t handle, int n, T* const a[], int lda, \
                                              int* pivots, int* info, int count) {                 \
    return getrf(type, handle, n, a, lda, pivots, info, count);                                    \
  }                                                                                                \
  cublasStatus_t cublas##letter##geqrfBatched(cublasHandle_t handle, int m, int n, T* const a[],   \
                                              int lda, T* const tau[], int* info, int count) {     \
    return geqrf(type, handle, m, n, a, lda, tau, info, count);                                    \
  }                                                                                                \
  cublasStatus_t cublas##letter##getrsBatched(                                                     \
      cublasHandle_t handle, cublasOperation_t trans, int n, int columns, const T* const a[],      \
      int lda, const int* pivots, T* const b[], int ldb, int* info, int count) {                   \
    return getrs(type, handle, trans, n, columns, a, lda, pivots, b, ldb, info, count);            \
  }

ROUTINES(S, float, CUDA_R_32F)
ROUTINES(D, double, CUDA_R_64F)
ROUTINES(C, cuComplex, CUDA_C_32F)
ROUTINES(Z, cuDoubleComplex, CUDA_C_64F)
SYMM(cublasChemm_v2_64, cuComplex, CUDA_C_32F, true)
SYMM(cublasZhemm_v2_64, cuDoubleComplex, CUDA_C_64F, true)
SYRK(cublasCherk_v2_64, cuComplex, float, CUDA_C_32F, true)
SYRK(cublasZherk_v2_64, cuDoubleComplex, double, CUDA_C_64F, true)
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
