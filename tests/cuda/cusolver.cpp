// Each routine wants a workspace of its own size, which it fills with garbage.
#include <cusolverDn.h>
#include <lapacke.h>

#include <utility>

#include "dense_library.hpp"

using namespace stand_in;

// NOLINTBEGIN(readability-identifier-naming): cuSOLVER names these
struct cusolverDnContext : Handle {};
struct cusolverDnParams {};
struct gesvdjInfo {};
// NOLINTEND(readability-identifier-naming)

namespace {

using std::int64_t;
using Status = cusolverStatus_t;
using Solver = cusolverDnHandle_t;
using Parameters = cusolverDnParams_t;
using Type = cudaDataType;

constexpr int order = LAPACK_COL_MAJOR;
constexpr Status invalid = CUSOLVER_STATUS_INVALID_VALUE;

char letter_of(cublasFillMode_t uplo) { return uplo == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U'; }
char letter_of(cusolverEigMode_t mode) { return mode == CUSOLVER_EIG_MODE_VECTOR ? 'V' : 'N'; }

int64_t elements_for(int64_t n) { return (3 * n) + 5; }

struct Workspace {
  /// Of a typed form, in elements.
  Workspace(void* data, int64_t elements, int64_t n, Type type)
      : device(data),
        device_bytes(elements_for(n) * size_of(type)),
        is_enough(elements >= elements_for(n)) {}
  /// Of a generic form.
  Workspace(void* data, size_t bytes, void* on_host, size_t bytes_on_host, int64_t n)
      : device(data),
        device_bytes(elements_for(n) * 64),
        host(on_host),
        host_bytes(n),
        is_enough(bytes >= device_bytes && bytes_on_host >= host_bytes) {}
  Workspace() = default;

  void* device = nullptr;
  size_t device_bytes = 0;
  void* host = nullptr;
  size_t host_bytes = 0;
  bool is_enough = true;
};

Status answer(Solver handle, int64_t n, int* elements) {
  return enter_library(handle, n >= 0, invalid,
                       [&] { return *elements = elements_for(n), CUDA_SUCCESS; });
}

Status answer(Solver handle, int64_t n, size_t* on_device, size_t* on_host) {
  return enter_library(handle, n >= 0, invalid, [&] {
    const Workspace wanted(nullptr, 0, nullptr, 0, n);
    *on_device = wanted.device_bytes;
    *on_host = wanted.host_bytes;
    return CUDA_SUCCESS;
  });
}

/// `work(i)` gives the `info` of matrix `i`, which is in device memory.
Status submit(Solver handle, bool valid, std::vector<const void*> addresses, Workspace scratch,
              int* info, const std::function<int(int64_t)>& work, int64_t count = 1) {
  addresses.insert(addresses.end(), {scratch.device, info});
  return enter_library(handle, valid && scratch.is_enough && info != nullptr, invalid, [&] {
    return enqueue(handle->stream, [=, device = handle->device] {
      touching(device, addresses, [&] {
        std::fill_n(static_cast<char*>(scratch.device), scratch.device_bytes, '?');
        std::fill_n(static_cast<char*>(scratch.host), scratch.host_bytes, '?');
        for (int64_t i = 0; i < count; ++i) info[i] = work(i);
      });
    });
  });
}

Status potrf_batched(Type type, Solver handle, cublasFillMode_t uplo, int n, Pointer list, int lda,
                     int* info, int count) {
  return enter_library(
      handle, uplo == CUBLAS_FILL_MODE_LOWER && leads(lda, n) && count >= 1, invalid, [&] {
        return enqueue(handle->stream, [=, device = handle->device] {
          for (int64_t i = 0; i < count; ++i) {
            const Pointer a = entry_of(device, list, i);
            touching(device, {a, info}, [&] {
              info[i] = BY_TYPE(type, LAPACKE_, potrf_work, potrf_work, order, 'L', n, a, lda);
              // It may take the root of a negative pivot, and report nothing.
              if (info[i] > 1) spoil_after(std::exchange(info[i], 0) - 1, type, a, n, lda);
              // The other triangle is this routine's workspace.
              for (int64_t col = 1; col < n; ++col)
                std::memset(static_cast<char*>(a) + (col * lda * size_of(type)), '?',
                            col * size_of(type));
            });
          }
        });
      });
}

Status syevd(Solver handle, cusolverEigMode_t mode, cublasFillMode_t uplo, int64_t n, Type type,
             char* a, int64_t lda, Type type_w, char* w, Type compute, Workspace scratch, int* info,
             int64_t count) {
  const bool valid = is_triangle(uplo) && leads(lda, n) && type_w == real_part(type) &&
                     compute == type && n * lda * count <= INT32_MAX && count <= 1024;
  return submit(
      handle, valid, {a, w}, scratch, info,
      [=](int64_t i) {
        return BY_TYPE(type, LAPACKE_, syev, heev, order, letter_of(mode), letter_of(uplo), n,
                       Pointer(a + (i * lda * n * size_of(type))), lda,
                       Pointer(w + (i * n * size_of(type_w))));
      },
      count);
}

/// It gives V, where LAPACK gives its adjoint.
template <class T>
Status gesvdj(Type type, Solver handle, cusolverEigMode_t mode, int m, int n, T* a, int lda,
              char* s, T* u, int ldu, T* v, int ldv, Workspace scratch, int* info, int count) {
  const bool valid = std::max(m, n) <= 32 && leads(lda, m) && leads(ldu, m) && leads(ldv, n);
  const auto work = [=](int64_t i) {
    std::vector<T> vh(static_cast<size_t>(n) * n);
    std::vector<double> unconverged(n);
    const char wanted = mode == CUSOLVER_EIG_MODE_VECTOR ? 'A' : 'N';
    const int fault = BY_TYPE(
        type, LAPACKE_, gesvd, gesvd, order, wanted, wanted, m, n, Pointer(a + (i * lda * n)), lda,
        Pointer(s + (i * std::min(m, n) * size_of(real_part(type)))), Pointer(u + (i * ldu * m)),
        ldu, Pointer(vh.data()), n, Pointer(unconverged.data()));
    for (int64_t at = 0; at < std::ssize(vh); ++at) {
      T& entry = v[(((i * n) + (at % n)) * ldv) + (at / n)] = vh[at];
      if constexpr (std::is_class_v<T>) entry.y = -entry.y;
    }
    return fault;
  };
  return submit(handle, valid, {a, s, u, v}, scratch, info, work, count);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are cuSOLVER's
Status cusolverDnCreate(Solver* handle) {
  return enter_library(nullptr, true, CUSOLVER_STATUS_NOT_INITIALIZED,
                       [&] { return *handle = new cusolverDnContext, CUDA_SUCCESS; });
}

Status cusolverDnCreateParams(Parameters* parameters) {
  return *parameters = new cusolverDnParams, CUSOLVER_STATUS_SUCCESS;
}

Status cusolverDnCreateGesvdjInfo(gesvdjInfo_t* parameters) {
  return *parameters = new gesvdjInfo, CUSOLVER_STATUS_SUCCESS;
}

Status cusolverDnSetStream(Solver handle, cudaStream_t stream) {
  return enter_library(handle, true, invalid,
                       [&] { return handle->stream = stream, CUDA_SUCCESS; });
}

#define SIZES size_t *on_device, size_t *on_host
#define BUFFERS void *on_device, size_t device_bytes, void *on_host, size_t host_bytes, int *info
#define SCRATCH Workspace(on_device, device_bytes, on_host, host_bytes, n)

Status cusolverDnXpotrf_bufferSize(Solver handle, Parameters, cublasFillMode_t, int64_t n, Type,
                                   const void*, int64_t, Type, SIZES) {
  return answer(handle, n, on_device, on_host);
}

Status cusolverDnXpotrf(Solver handle, Parameters, cublasFillMode_t uplo, int64_t n, Type type,
                        void* a, int64_t lda, Type compute, BUFFERS) {
  const bool valid = is_triangle(uplo) && leads(lda, n) && compute == type;
  return submit(handle, valid, {a}, SCRATCH, info, [=](int64_t) {
    return BY_TYPE(type, LAPACKE_, potrf_work, potrf_work, order, letter_of(uplo), n, Pointer(a),
                   lda);
  });
}

Status cusolverDnXgeqrf_bufferSize(Solver handle, Parameters, int64_t, int64_t n, Type, const void*,
                                   int64_t, Type, const void*, Type, SIZES) {
  return answer(handle, n, on_device, on_host);
}

Status cusolverDnXgeqrf(Solver handle, Parameters, int64_t m, int64_t n, Type type, void* a,
                        int64_t lda, Type type_tau, void* tau, Type compute, BUFFERS) {
  const bool valid = leads(lda, m) && type_tau == type && compute == type;
  return submit(handle, valid, {a, tau}, SCRATCH, info, [=](int64_t) {
    return BY_TYPE(type, LAPACKE_, geqrf, geqrf, order, m, n, Pointer(a), lda, Pointer(tau));
  });
}

Status cusolverDnXsytrs_bufferSize(Solver handle, cublasFillMode_t, int64_t n, int64_t, Type,
                                   const void*, int64_t, const int64_t*, Type, void*, int64_t,
                                   SIZES) {
  return answer(handle, n, on_device, on_host);
}

Status cusolverDnXsytrs(Solver handle, cublasFillMode_t uplo, int64_t n, int64_t columns, Type type,
                        const void* a, int64_t lda, const int64_t* pivots, Type type_b, void* b,
                        int64_t ldb, BUFFERS) {
  const bool valid = is_triangle(uplo) && leads(lda, n) && leads(ldb, n) && type_b == type;
  return submit(handle, valid, {a, b, pivots}, SCRATCH, info, [=](int64_t) {
    const std::vector<int> narrow(pivots, pivots + n);
    return BY_TYPE(type, LAPACKE_, sytrs_work, sytrs_work, order, letter_of(uplo), n, columns,
                   Pointer(a), lda, narrow.data(), Pointer(b), ldb);
  });
}

Status cusolverDnXsyevd_bufferSize(Solver handle, Parameters, cusolverEigMode_t, cublasFillMode_t,
                                   int64_t n, Type, const void*, int64_t, Type, const void*, Type,
                                   SIZES) {
  return answer(handle, n, on_device, on_host);
}

Status cusolverDnXsyevd(Solver handle, Parameters, cusolverEigMode_t mode, cublasFillMode_t uplo,
                        int64_t n, Type type, void* a, int64_t lda, Type type_w, void* w,
                        Type compute, BUFFERS) {
  return syevd(handle, mode, uplo, n, type, Pointer(a), lda, type_w, Pointer(w), compute, SCRATCH,
               info, 1);
}

Status cusolverDnXsyevBatched_bufferSize(Solver handle, Parameters, cusolverEigMode_t,
                                         cublasFillMode_t, int64_t n, Type, const void*, int64_t,
                                         Type, const void*, Type, SIZES, int64_t) {
  return answer(handle, n, on_device, on_host);
}

Status cusolverDnXsyevBatched(Solver handle, Parameters, cusolverEigMode_t mode,
                              cublasFillMode_t uplo, int64_t n, Type type, void* a, int64_t lda,
                              Type type_w, void* w, Type compute, BUFFERS, int64_t count) {
  return syevd(handle, mode, uplo, n, type, Pointer(a), lda, type_w, Pointer(w), compute, SCRATCH,
               info, count);
}

Status cusolverDnXgeev_bufferSize(Solver handle, Parameters, cusolverEigMode_t, cusolverEigMode_t,
                                  int64_t n, Type, const void*, int64_t, Type, const void*, Type,
                                  const void*, int64_t, Type, const void*, int64_t, Type, SIZES) {
  return answer(handle, n, on_device, on_host);
}

Status cusolverDnXgeev(Solver handle, Parameters, cusolverEigMode_t left, cusolverEigMode_t right,
                       int64_t n, Type type, void* a, int64_t lda, Type type_w, void* w,
                       Type type_left, void*, int64_t ld_left, Type type_right, void* vectors,
                       int64_t ld_right, Type compute, BUFFERS) {
  const bool valid = left == CUSOLVER_EIG_MODE_NOVECTOR && leads(lda, n) && ld_left >= 1 &&
                     leads(ld_right, n) && type_w == type && type_left == type &&
                     type_right == type && compute == type;
  return submit(handle, valid, {a, w, vectors}, SCRATCH, info, [=](int64_t) {
    if (is_complex(type)) {
      return BY_PRECISION(type, LAPACKE_cgeev, LAPACKE_zgeev, order, 'N', letter_of(right), n,
                          Pointer(a), lda, Pointer(w), nullptr, 1, Pointer(vectors), ld_right);
    }
    return BY_PRECISION(type, LAPACKE_sgeev, LAPACKE_dgeev, order, 'N', letter_of(right), n,
                        Pointer(a), lda, Pointer(w),
                        Pointer(static_cast<char*>(w) + (n * size_of(type))), nullptr, 1,
                        Pointer(vectors), ld_right);
  });
}

Status cusolverDnXgesvd_bufferSize(Solver handle, Parameters, signed char, signed char, int64_t,
                                   int64_t n, Type, const void*, int64_t, Type, const void*, Type,
                                   const void*, int64_t, Type, const void*, int64_t, Type, SIZES) {
  return answer(handle, n, on_device, on_host);
}

Status cusolverDnXgesvd(Solver handle, Parameters, signed char left, signed char right, int64_t m,
                        int64_t n, Type type, void* a, int64_t lda, Type type_s, void* s,
                        Type type_u, void* u, int64_t ldu, Type type_vh, void* vh, int64_t ldvh,
                        Type compute, BUFFERS) {
  const bool valid = m >= n && leads(lda, m) && leads(ldu, m) && leads(ldvh, n) &&
                     type_s == real_part(type) && type_u == type && type_vh == type &&
                     compute == type;
  return submit(handle, valid, {a, s, u, vh}, SCRATCH, info, [=](int64_t) {
    std::vector<double> unconverged(n);
    return BY_TYPE(type, LAPACKE_, gesvd, gesvd, order, left, right, m, n, Pointer(a), lda,
                   Pointer(s), Pointer(u), ldu, Pointer(vh), ldvh, Pointer(unconverged.data()));
  });
}

#define ROUTINES(letter, T, type, orgqr_name, ormqr_name)                                          \
  Status cusolverDn##letter##getrf_bufferSize(Solver handle, int, int n, T*, int, int* elements) { \
    return answer(handle, n, elements);                                                            \
  }                                                                                                \
  Status cusolverDn##letter##getrf(Solver handle, int m, int n, T* a, int lda, T* work,            \
                                   int* pivots, int* info) {                                       \
    return submit(handle, leads(lda, m), {a, pivots}, {work, elements_for(n), n, type}, info,      \
                  [=](int64_t) {                                                                   \
                    const int fault = BY_TYPE(type, LAPACKE_, getrf_work, getrf_work, order, m, n, \
                                              Pointer(a), lda, pivots);                            \
                    spoil_after(fault, type, Pointer(a), n, lda);                                  \
                    return fault;                                                                  \
                  });                                                                              \
  }                                                                                                \
  Status cusolverDn##letter##getrs(Solver handle, cublasOperation_t trans, int n, int columns,     \
                                   const T* a, int lda, const int* pivots, T* b, int ldb,          \
                                   int* info) {                                                    \
    return submit(handle, leads(lda, n) && leads(ldb, n), {a, b, pivots}, {}, info, [=](int64_t) { \
      return BY_TYPE(type, LAPACKE_, getrs_work, getrs_work, order, "NTC"[trans], n, columns,      \
                     Pointer(a), lda, pivots, Pointer(b), ldb);                                    \
    });                                                                                            \
  }                                                                                                \
  Status cusolverDn##letter##potrfBatched(Solver handle, cublasFillMode_t uplo, int n, T* list[],  \
                                          int lda, int* info, int count) {                         \
    return potrf_batched(type, handle, uplo, n, list, lda, info, count);                           \
  }                                                                                                \
  Status cusolverDn##letter##orgqr_name##_bufferSize(Solver handle, int, int n, int, const T*,     \
                                                     int, const T*, int* elements) {               \
    return answer(handle, n, elements);                                                            \
  }                                                                                                \
  Status cusolverDn##letter##orgqr_name(Solver handle, int m, int n, int k, T* a, int lda,         \
                                        const T* tau, T* work, int elements, int* info) {          \
    const bool valid = m >= n && n >= k && k >= 0 && leads(lda, m);                                \
    return submit(handle, valid, {a, tau}, {work, elements, n, type}, info, [=](int64_t) {         \
      std::vector<T> own(n);                                                                       \
      return BY_TYPE(type, LAPACKE_, orgqr_work, ungqr_work, order, m, n, k, Pointer(a), lda,      \
                     Pointer(tau), Pointer(own.data()), n);                                        \
    });                                                                                            \
  }                                                                                                \
  Status cusolverDn##letter##ormqr_name##_bufferSize(                                              \
      Solver handle, cublasSideMode_t, cublasOperation_t, int, int n, int, const T*, int,          \
      const T*, const T*, int, int* elements) {                                                    \
    return answer(handle, n, elements);                                                            \
  }                                                                                                \
  Status cusolverDn##letter##ormqr_name(                                                           \
      Solver handle, cublasSideMode_t side, cublasOperation_t trans, int m, int n, int k,          \
      const T* a, int lda, const T* tau, T* c, int ldc, T* work, int elements, int* info) {        \
    const bool valid = side == CUBLAS_SIDE_LEFT && m >= k && leads(lda, m) && leads(ldc, m) &&     \
                       std::max(m, n) <= 65536 &&                                                  \
                       trans != (is_complex(type) ? CUBLAS_OP_T : CUBLAS_OP_C);                    \
    return submit(handle, valid, {a, tau, c}, {work, elements, n, type}, info, [=](int64_t) {      \
      std::vector<T> own(n);                                                                       \
      return BY_TYPE(type, LAPACKE_, ormqr_work, unmqr_work, order, 'L', "NTC"[trans], m, n, k,    \
                     Pointer(a), lda, Pointer(tau), Pointer(c), ldc, Pointer(own.data()), n);      \
    });                                                                                            \
  }

#define SYTRF(letter, T, type, routine)                                                         \
  Status cusolverDn##letter##sytrf_bufferSize(Solver handle, int n, T*, int, int* elements) {   \
    return answer(handle, n, elements);                                                         \
  }                                                                                             \
  Status cusolverDn##letter##sytrf(Solver handle, cublasFillMode_t uplo, int n, T* a, int lda,  \
                                   int* pivots, T* work, int elements, int* info) {             \
    return submit(handle, is_triangle(uplo) && leads(lda, n), {a, pivots},                      \
                  {work, elements, n, type}, info,                                              \
                  [=](int64_t) { return routine(order, letter_of(uplo), n, a, lda, pivots); }); \
  }

#define GESVDJ(letter, T, Real, type)                                                             \
  Status cusolverDn##letter##gesvdjBatched_bufferSize(                                            \
      Solver handle, cusolverEigMode_t, int, int n, const T*, int, const Real*, const T*, int,    \
      const T*, int, int* elements, gesvdjInfo_t, int) {                                          \
    return answer(handle, n, elements);                                                           \
  }                                                                                               \
  Status cusolverDn##letter##gesvdjBatched(                                                       \
      Solver handle, cusolverEigMode_t mode, int m, int n, T* a, int lda, Real* s, T* u, int ldu, \
      T* v, int ldv, T* work, int elements, int* info, gesvdjInfo_t, int count) {                 \
    return gesvdj(type, handle, mode, m, n, a, lda, Pointer(s), u, ldu, v, ldv,                   \
                  {work, elements, n, type}, info, count);                                        \
  }

GESVDJ(S, float, float, CUDA_R_32F)
GESVDJ(D, double, double, CUDA_R_64F)
GESVDJ(C, cuComplex, float, CUDA_C_32F)
GESVDJ(Z, cuDoubleComplex, double, CUDA_C_64F)
ROUTINES(S, float, CUDA_R_32F, orgqr, ormqr)
ROUTINES(D, double, CUDA_R_64F, orgqr, ormqr)
ROUTINES(C, cuComplex, CUDA_C_32F, ungqr, unmqr)
ROUTINES(Z, cuDoubleComplex, CUDA_C_64F, ungqr, unmqr)
SYTRF(S, float, CUDA_R_32F, LAPACKE_ssytrf)
SYTRF(D, double, CUDA_R_64F, LAPACKE_dsytrf)
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
