#pragma once

#include "ndfuse/array.hpp"
#include "ndfuse/blas_options.hpp"

// BLAS on arrays of floats or complex numbers, with any strides. Vectors lie along the last axis
// and matrices along the last two; the axes before those broadcast to the destination's. The
// destination is the last array. An operand that overlaps it acts as if it were copied first, and
// with a `beta` of 0 its old values are not used.
namespace ndfuse::blas {

// Level 1

/// `y += alpha * x`
NDFUSE_API void axpy(const Scalar& alpha, const Array& x, Writable y);
/// `x *= alpha`
NDFUSE_API void scal(const Scalar& alpha, Writable x);
/// Writes `c * x + s * y` to `x`, and `c * y - conj(s) * x` to `y`.
NDFUSE_API void rot(Writable x, Writable y, double c, const Scalar& s);
/// The sum of `x * y`.
NDFUSE_API Array dot(const Array& x, const Array& y);
/// The sum of `conj(x) * y`.
NDFUSE_API Array dotc(const Array& x, const Array& y);
/// The Euclidean norm, with no overflow or underflow on the way.
NDFUSE_API Array nrm2(const Array& x);
/// The sum of `abs(real(x)) + abs(imag(x))`.
NDFUSE_API Array asum(const Array& x);
/// The first position, from 0, where that is greatest.
NDFUSE_API Array iamax(const Array& x);

// Level 2

struct GemvOptions {
  Scalar alpha = 1;
  Scalar beta = 0;
  Transpose trans = Transpose::NoTrans;
};

/// `y = alpha * op(a) @ x + beta * y`
NDFUSE_API void gemv(const Array& a, const Array& x, Writable y, const GemvOptions& options = {});

struct GerOptions {
  Scalar alpha = 1;
};

/// `a += alpha * outer(x, y)`
NDFUSE_API void ger(const Array& x, const Array& y, Writable a, const GerOptions& options = {});
/// `a += alpha * outer(x, conj(y))`
NDFUSE_API void gerc(const Array& x, const Array& y, Writable a, const GerOptions& options = {});

struct SymvOptions {
  Scalar alpha = 1;
  Scalar beta = 0;
  Uplo uplo = Uplo::Lower;
};

/// `y = alpha * a @ x + beta * y`, for a symmetric, or a Hermitian, `a`.
NDFUSE_API void symv(const Array& a, const Array& x, Writable y, const SymvOptions& options = {});
NDFUSE_API void hemv(const Array& a, const Array& x, Writable y, const SymvOptions& options = {});

struct TrmvOptions {
  Uplo uplo = Uplo::Lower;
  Transpose trans = Transpose::NoTrans;
  Diag diag = Diag::NonUnit;
};

/// `x = op(a) @ x`, for a triangular `a`.
NDFUSE_API void trmv(const Array& a, Writable x, const TrmvOptions& options = {});
/// `x = inv(op(a)) @ x`. A zero on the diagonal is a `LinAlgError`.
NDFUSE_API void trsv(const Array& a, Writable x, const TrmvOptions& options = {});

// Level 3

struct GemmOptions {
  Scalar alpha = 1;
  Scalar beta = 0;
  Transpose trans_a = Transpose::NoTrans;
  Transpose trans_b = Transpose::NoTrans;
};

/// `c = alpha * op(a) @ op(b) + beta * c`
NDFUSE_API void gemm(const Array& a, const Array& b, Writable c, const GemmOptions& options = {});

struct SymmOptions {
  Scalar alpha = 1;
  Scalar beta = 0;
  Side side = Side::Left;
  Uplo uplo = Uplo::Lower;
};

/// `c = alpha * a @ b + beta * c`, or with `a` on the right, for a symmetric, or a Hermitian, `a`.
NDFUSE_API void symm(const Array& a, const Array& b, Writable c, const SymmOptions& options = {});
NDFUSE_API void hemm(const Array& a, const Array& b, Writable c, const SymmOptions& options = {});

struct SyrkOptions {
  Scalar alpha = 1;
  Scalar beta = 0;
  Uplo uplo = Uplo::Lower;
  Transpose trans = Transpose::NoTrans;
};

/// One triangle of `c = alpha * op(a) @ op(a).mT + beta * c`.
NDFUSE_API void syrk(const Array& a, Writable c, const SyrkOptions& options = {});
/// The same with the last factor conjugated. `alpha` and `beta` must be real.
NDFUSE_API void herk(const Array& a, Writable c, const SyrkOptions& options = {});

struct TrmmOptions {
  Scalar alpha = 1;
  Side side = Side::Left;
  Uplo uplo = Uplo::Lower;
  Transpose trans = Transpose::NoTrans;
  Diag diag = Diag::NonUnit;
};

/// `b = alpha * op(a) @ b`, or with `op(a)` on the right, for a triangular `a`.
NDFUSE_API void trmm(const Array& a, Writable b, const TrmmOptions& options = {});
/// The same with `inv(op(a))`. A zero on the diagonal is a `LinAlgError`.
NDFUSE_API void trsm(const Array& a, Writable b, const TrmmOptions& options = {});

}  // namespace ndfuse::blas
