#pragma once

#include "functions/linalg/stacks.hpp"

namespace ndfuse::linalg {

/// `a @ b`, of stacks whose shapes fit, as a new stored array in C order.
Array multiplied(const Array& a, const Array& b);

/// The sum of `a * b` over `axes`, which is left to fuse. Both have the dtype of the result.
Array summed_products(const Array& a, const Array& b, const Axes& axes);

/// Whether the vendor's gemm is to be used on these, which have one dtype.
bool suits_gemm(const Stack& a, const Stack& b);
/// Runs it, into an `out` that suits BLAS.
void run_gemm(const DenseJob& job, const Stack& a, const Stack& b, const Array& out);

}  // namespace ndfuse::linalg
