// The rules of the dense solvers and factorisations. Each is the derivative of the function as it
// is computed: one that reads a single triangle gives the other no cotangent.
#pragma once

#include "functions/linalg/stacks.hpp"
#include "ndfuse/factors.hpp"
#include "primitives/dense_gradients.hpp"

namespace ndfuse::linalg {

using autodiff::Arrays;
using autodiff::Rule;
using autodiff::Saved;

/// The triangle `uplo` of `a`, with zeros in the other, and with ones on a `Unit` diagonal.
Array triangle_of(const Array& a, Uplo uplo, Diag diag = Diag::NonUnit);
/// The Hermitian matrices that have this triangle of `a`, or the symmetric ones.
Array mirrored(const Array& a, Uplo uplo = Uplo::Lower, bool is_hermitian = true);

// Each takes what the function returned. Its one operand is the matrix.

Rule inverse_rule(const Array& inverse);
Rule pseudo_inverse_rule(const Array& a, const Array& inverse);
Rule determinant_rule(const Array& a, const Array& determinant);
/// Its results are the sign and the logarithm.
Rule log_determinant_rule(const Array& a, const Array& sign);
Rule cholesky_rule(const Array& lower);
/// Its one result is L, or with `is_upper`, U.
Rule lu_rule(const LU& factors, bool is_upper);
Rule qr_rule(const Arrays& q_and_r);
Rule eigh_rule(const Arrays& values_and_vectors);
Rule eig_rule(const Arrays& values_and_vectors);
Rule svd_rule(const Arrays& u_s_vh);

}  // namespace ndfuse::linalg
