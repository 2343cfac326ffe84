// The checks that a matrix must pass before a job factors it, and the errors for a job that fails.
#pragma once

#include "functions/linalg/stacks.hpp"

namespace ndfuse::linalg {

/// Throws a `LinAlgError` about the matrix at the flat batch index `index` of `x`. `problem` ends
/// the sentence "the matrix ...", as "is singular" does.
[[noreturn]] void fail_on_matrix(std::string_view op, const Array& x, std::int64_t index,
                                 std::optional<std::int64_t> pivot, const std::string& problem);

// Each of these three throws if a job on `x` reported a `fault`: the matrix is singular, is not
// positive definite, or has a spectrum that did not converge.
void require_regular(std::string_view op, const Array& x, std::optional<Fault> fault);
void require_definite(std::string_view op, const Array& x, std::optional<Fault> fault);
void require_converged(std::string_view op, const Array& x, std::optional<Fault> fault);

void require_finite(std::string_view op, const Array& x);
void require_nonzero_diagonal(std::string_view op, const Array& x);

/// Throws if the matrices of `x`, or the workspace that `job` needs for them, are too large for the
/// 32-bit sizes of LAPACK or cuSOLVER.
void require_fitting(std::string_view op, const DenseJob& job, const Array& x);

/// A column-major copy of `x` for `job` to factor, checked by `require_fitting` and
/// `require_finite`. If the routine reads only the lower triangle, the rest is zeros.
Array checked_copy(std::string_view op, const DenseJob& job, const Array& x, DType dtype);

}  // namespace ndfuse::linalg
