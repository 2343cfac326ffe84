// The steps that go with the batched routines of cuBLAS and cuSOLVER. Matrices are column-major.
// Each has a leading dimension `ld`, and a `stride` to the next of its batch.
#pragma once

#include "devices/cuda/kernels/warps.hpp"
#include "elementwise/scalar/arithmetic.hpp"

namespace ndfuse::kernels {

namespace scalar = ops::scalar;

/// The addresses of matrices that are `bytes` apart.
inline void point_at(int64_t i, const char** list, const char* first, int64_t bytes) {
  list[i] = first + (i * bytes);
}

template <class T>
__forceinline__ T conjugate(T x) {
  if constexpr (scalar::Complex<T>) return {x.real(), -x.imag()};
  else return x;
}

/// Each warp finds the first pivot of its Cholesky factor that is not above zero. cuSOLVER can
/// leave a NaN there and report success. `T` is the real type, and `step` leads to the next pivot.
template <class T>
void check_pivots(int64_t i, int* info, const T* factors, int64_t side, int64_t step,
                  int64_t stride) {
  const int64_t matrix = i / warp_threads;
  for (int64_t first = 0; first < side; first += warp_threads) {
    const int64_t k = first + own_lane();
    const bool is_bad = k < side && !(factors[(matrix * stride) + (k * step)] > 0);
    const unsigned bad = lanes_where(is_bad);
    if (bad == 0) continue;
    if (is_bad && count_below(bad) == 0 && info[matrix] == 0)
      info[matrix] = static_cast<int>(k) + 1;
    return;
  }
}

/// Each thread multiplies one column of `out` by the adjoint of the Q that the `count` Householder
/// `reflectors` and their `scales` make. With `expands`, it sets the column to that of Q instead.
template <class T>
void reflect(int64_t i, T* out, const T* reflectors, const T* scales, int64_t rows, int64_t cols,
             int64_t ld, int64_t stride, int64_t count, int64_t reflector_ld,
             int64_t reflector_stride, int64_t scale_stride, bool expands) {
  const int64_t column = split(i, cols);
  T* const x = out + (i * stride) + (column * ld);
  for (int64_t row = 0; expands && row < rows; ++row) x[row] = T(row == column ? 1 : 0);
  for (int64_t turn = 0; turn < count; ++turn) {
    const int64_t k = expands ? count - 1 - turn : turn;
    if (expands && k > column) continue;
    // A reflector's element `k` is 1, and is not stored.
    const T* const v = reflectors + (i * reflector_stride) + (k * reflector_ld);
    const T scale = scales[(i * scale_stride) + k];
    T along = x[k];
    for (int64_t row = k + 1; row < rows; ++row) along = along + (conjugate(v[row]) * x[row]);
    along = along * (expands ? scale : conjugate(scale));
    x[k] = x[k] - along;
    for (int64_t row = k + 1; row < rows; ++row) x[row] = x[row] - (v[row] * along);
  }
}

/// Copies the first `cols` columns of `rows` each from square matrices that have no gaps, or with
/// `turns`, from their adjoints.
template <class T>
void copy_columns(int64_t i, T* out, const T* squares, int64_t rows, int64_t cols, int64_t ld,
                  int64_t stride, bool turns) {
  const int64_t row = split(i, rows);
  const int64_t column = split(i, cols);
  const T* const square = squares + (i * rows * rows);
  out[(i * stride) + (column * ld) + row] =
      turns ? conjugate(square[(row * rows) + column]) : square[(column * rows) + row];
}

}  // namespace ndfuse::kernels
