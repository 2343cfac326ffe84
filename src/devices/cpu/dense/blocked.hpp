// Large LU, eigh and svd jobs, put together from LAPACK's parts where its own drivers leave threads
// idle. dense.cpp uses these when a batch has too few matrices to occupy the threads.
#pragma once

#include <optional>

#include "devices/cpu/dense/routines.hpp"

namespace ndfuse::devices::cpu {

/// Whether `run_blocked` takes this job's matrices.
bool suits_blocked(const DenseJob& job);
/// Runs a job of one matrix, and returns LAPACK's `info`. If the elements are so large or so small
/// that they need the scaling of LAPACK's own driver, it returns nothing and has changed nothing.
std::optional<int> run_blocked(const DenseJob& job, const Kernels& kernels, const Team& team);

int blocked_lu(const DenseJob& job, const Team& team);
std::optional<int> blocked_spectrum(const DenseJob& job, const Kernels& kernels, const Team& team);

/// The vectors that gebrd gives, beside the reflectors that it leaves in the matrix.
struct Bidiagonal {
  Address diagonal;
  Address above;
  Address left_scales;
  Address right_scales;
};

/// Reduces `a` to bidiagonal form, as LAPACK's gebrd does. `a` is real, has no more columns than
/// rows, and is scaled so that squaring its elements stays in range.
void bidiagonalise(const Matrices& a, const Bidiagonal& result, const Team& team);

/// `c = alpha * a @ b + beta * c`, for matrices that BLAS can take, row-major or column-major. If
/// `a` is empty, `c` is left as it is, whatever `beta`. The caller holds a `BlasThreads`.
void multiply_add(DType dtype, double alpha, const Matrices& a, const Matrices& b, double beta,
                  const Matrices& c);

/// A column-major matrix at `data`, with no gaps.
inline Matrices matrix_at(std::byte* data, DType dtype, std::int64_t rows, std::int64_t cols) {
  return {data, nullptr, itemsize(dtype), rows, cols, 1, rows};
}

}  // namespace ndfuse::devices::cpu
