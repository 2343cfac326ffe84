#pragma once

#include "functions/sparse/pattern.hpp"

// What the sparse solvers share.
namespace ndfuse::sparse {

void require_square(std::string_view op, const SparseArray& a);
/// Throws unless `b` is a vector or matrix with so many rows.
void require_right_side(std::string_view op, const Array& b, std::int64_t rows, Device device);
void require_finite(std::string_view op, const SparseArray& a);
void require_nonzero(std::string_view op, const Array& diagonal);

/// Throws the `LinAlgError` that the matrix "is" or "has" the `problem` at this column.
[[noreturn]] void fail_at(std::string_view op, std::int64_t column, std::string_view problem);

/// Whether it equals its adjoint exactly, stored zeros aside.
bool is_hermitian(const SparseArray& a);

/// `inv(t) @ b` for a triangle `t` of a CSR array that has a kernel's dtype, and no zero pivot.
Array substituted(const SparseArray& rows, blas::Uplo uplo, blas::Diag diag, const Array& b);

}  // namespace ndfuse::sparse
