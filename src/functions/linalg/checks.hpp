#pragma once

#include "functions/linalg/stacks.hpp"

// What a matrix has to be before it is factored, and the errors that say how it was not.
namespace ndfuse::linalg {

/// Throws a `LinAlgError` on the matrix at `index` of `x`, which "is" or "has" the `problem`.
[[noreturn]] void fail_on_matrix(std::string_view op, const Array& x, std::int64_t index,
                                 std::optional<std::int64_t> pivot, const std::string& problem);

// These throw if there is a fault, of a job on `x`.
void require_regular(std::string_view op, const Array& x, std::optional<Fault> fault);
void require_definite(std::string_view op, const Array& x, std::optional<Fault> fault);
void require_converged(std::string_view op, const Array& x, std::optional<Fault> fault);

void require_finite(std::string_view op, const Array& x);
void require_nonzero_diagonal(std::string_view op, const Array& x);

/// Refuses matrices for which the library's sizes or its workspace's would pass 32 bits.
void require_fitting(std::string_view op, const DenseJob& job, const Array& x);

/// A column-major copy of `x` for `job` to factor, once it has passed both checks. For a routine
/// that reads only the lower triangle, the rest is zeros.
Array checked_copy(std::string_view op, const DenseJob& job, const Array& x, DType dtype);

}  // namespace ndfuse::linalg
