// What the sparse solvers share: checks of a linear system, and substitution with a triangle.
#pragma once

#include "functions/sparse/pattern.hpp"

namespace ndfuse::sparse {

void require_square(std::string_view op, const SparseArray& a);
/// Throws unless `b` is a vector or matrix with so many rows.
void require_right_side(std::string_view op, const Array& b, std::int64_t rows, Device device);
void require_finite(std::string_view op, const SparseArray& a);
void require_nonzero(std::string_view op, const Array& diagonal);

/// Throws a `LinAlgError` such as "lu: the matrix is singular at column 3", where `problem` is "is
/// singular".
[[noreturn]] void fail_at(std::string_view op, std::int64_t column, std::string_view problem);

enum class Hermitian : std::uint8_t { no, nearly, exactly };

/// Whether `a` equals its adjoint. It does `nearly` if they differ by at most this many `roundings`
/// of its dtype, as for a product `B @ D @ B.T`. A stored zero counts as no entry.
Hermitian how_hermitian(const SparseArray& a, double roundings = 16);

/// `inv(t) @ b`, where `t` is the triangle `uplo` of the CSR array `rows`. The dtype must be one
/// that the kernels take, and the diagonal must have no zero.
Array substituted(const SparseArray& rows, blas::Uplo uplo, blas::Diag diag, const Array& b);

}  // namespace ndfuse::sparse
