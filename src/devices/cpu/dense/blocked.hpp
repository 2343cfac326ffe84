#pragma once

#include <optional>

#include "devices/cpu/dense/routines.hpp"

// Large factorisations, put together from LAPACK's parts where its own drivers leave threads idle.
namespace ndfuse::devices::cpu {

/// Whether `run_blocked` takes this job's matrices.
bool suits_blocked(const DenseJob& job);
/// Runs a job of one matrix, and gives LAPACK's `info`. It gives nothing, and has changed nothing,
/// if the matrix needs the scaling that LAPACK's own driver does.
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

/// As gebrd, for a real matrix with no more columns than rows, whose squares are in range.
void bidiagonalise(const Matrices& a, const Bidiagonal& result, const Team& team);

/// `c = alpha * a @ b + beta * c`, of matrices that suit BLAS in either order. With no depth, it
/// does nothing.
void multiply_add(DType dtype, double alpha, const Matrices& a, const Matrices& b, double beta,
                  const Matrices& c);

/// Column-major, with no gaps.
inline Matrices matrix_at(std::byte* data, DType dtype, std::int64_t rows, std::int64_t cols) {
  return {data, nullptr, itemsize(dtype), rows, cols, 1, rows};
}

}  // namespace ndfuse::devices::cpu
