// The matrix product that `matmul`, `einsum`, the solvers and the `blas` namespace share. Callers
// have checked their arguments.
#pragma once

#include "functions/linalg/stacks.hpp"

namespace ndfuse::linalg {

/// `a @ b`, of stacks whose shapes fit, as a new stored array in C order.
Array multiplied(const Array& a, const Array& b);

/// The sum of `a * b` over `axes`, recorded so that it can fuse. `a`, `b` and the result have one
/// dtype.
Array summed_products(const Array& a, const Array& b, const Axes& axes);

/// Whether to multiply `a` and `b`, which have one dtype, by the vendor's gemm.
bool suits_gemm(const Stack& a, const Stack& b);
/// Runs the gemm `job`. `out` must suit BLAS, in either order.
void run_gemm(const DenseJob& job, const Stack& a, const Stack& b, const Array& out);

}  // namespace ndfuse::linalg
