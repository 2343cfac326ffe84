#pragma once

#include <cublas_v2.h>

#include <algorithm>
#include <complex>
#include <cstring>

#include "driver.hpp"

// What the stand-ins for cuBLAS and cuSOLVER share. They check arguments as NVIDIA documents them,
// and queue column-major BLAS and LAPACK on the stand-in driver's streams.
namespace stand_in {

struct Handle {
  int device = current_device();
  CUstream stream = nullptr;
};

/// Any pointer, of which only the element type is unknown.
struct Pointer {
  const void* address = nullptr;

  Pointer(const void* given) : address(given) {}
  template <class T>
  Pointer(T* const* list) : address(static_cast<const void*>(list)) {}
  template <class T>
  operator T*() const {
    return static_cast<T*>(const_cast<void*>(address));
  }
};

inline bool is_complex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }
inline bool is_single(cudaDataType type) { return type == CUDA_R_32F || type == CUDA_C_32F; }
inline cudaDataType real_part(cudaDataType type) {
  return is_single(type) ? CUDA_R_32F : CUDA_R_64F;
}
inline std::int64_t size_of(cudaDataType type) {
  if (type == CUDA_R_16F || type == CUDA_R_16BF) return 2;
  return (is_single(type) ? 4 : 8) * (is_complex(type) ? 2 : 1);
}

/// Whether a matrix of `rows` may have this leading dimension.
inline bool leads(std::int64_t ld, std::int64_t rows) {
  return rows >= 0 && ld >= std::max<std::int64_t>(rows, 1);
}
inline bool is_triangle(cublasFillMode_t uplo) {
  return uplo == CUBLAS_FILL_MODE_LOWER || uplo == CUBLAS_FILL_MODE_UPPER;
}

/// Runs `work` with access to the allocations of these device addresses, of which some may be null.
inline void touching(int device, const std::vector<const void*>& addresses,
                     const std::function<void()>& work) {
  std::vector<CUdeviceptr> given;
  for (const void* address : addresses) {
    if (address != nullptr) given.push_back(reinterpret_cast<CUdeviceptr>(address));
  }
  with_access(device, given, work);
}

/// For queued work: one entry of a list of addresses that is in device memory.
inline const void* entry_of(int device, const void* list, std::int64_t index) {
  const void* entry = nullptr;
  touching(device, {list}, [&] { entry = static_cast<const void* const*>(list)[index]; });
  return entry;
}

/// Fills what lies below and to the right of the pivot at fault with NaN, as a division by it may.
inline void spoil_after(int info, cudaDataType type, char* a, std::int64_t n, std::int64_t lda) {
  for (std::int64_t col = info; info > 0 && col < n; ++col)
    std::memset(a + (((col * lda) + info) * size_of(type)), 0xff, (n - info) * size_of(type));
}

/// Runs `body` as an entry point, unless its arguments are not `valid`. It gives a status in which
/// `invalid` stands for that.
template <class Status>
Status enter_library(const Handle* handle, bool valid, Status invalid,
                     const std::function<CUresult()>& body) {
  const CUresult result = enter("cuBLAS or cuSOLVER", Needs::context, [&] {
    return valid && (handle == nullptr || handle->device == current_device())
               ? body()
               : CUDA_ERROR_INVALID_VALUE;
  });
  return result == CUDA_SUCCESS ? Status{} : invalid;
}

}  // namespace stand_in

// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of names
#define BY_PRECISION(type, single, twice, ...) \
  (is_single(type) ? single(__VA_ARGS__) : twice(__VA_ARGS__))
/// Calls `library` + the type's letter + the real or the complex routine's name.
#define BY_TYPE(type, library, real, complex, ...)                                              \
  (is_complex(type) ? BY_PRECISION(type, library##c##complex, library##z##complex, __VA_ARGS__) \
                    : BY_PRECISION(type, library##s##real, library##d##real, __VA_ARGS__))
// NOLINTEND(bugprone-macro-parentheses)
