// BLAS routines on arrays of floats or complex numbers, with any strides. Most write in place.

#pragma once

#include "ndfuse/array.hpp"
#include "ndfuse/blas_options.hpp"

// Vectors lie along the last axis and matrices along the last two. Any axes before those are a
// batch, and broadcast to the destination's. The destination is the last array parameter. An
// operand that overlaps it acts as if it were copied first.
//
// A routine that writes throws `ShapeError` if the shapes do not fit, `ArgumentError` if the
// destination is read-only, and `DTypeError` if the destination holds integers or bools, or is real
// while the result is complex.
namespace ndfuse::blas {

// Level 1

/// Computes `y += alpha * x` in place. Throws `ShapeError` if the shapes do not fit.
NDFUSE_API void axpy(const Scalar& alpha, const Array& x, Writable y);
/// Computes `x *= alpha` in place. Throws `DTypeError` unless `x` holds floats or complex numbers.
NDFUSE_API void scal(const Scalar& alpha, Writable x);
/// Applies a plane rotation in place: writes `c * x + s * y` to `x`, and `c * y - conj(s) * x` to
/// `y`. Throws `ShapeError` if their shapes differ.
NDFUSE_API void rot(Writable x, Writable y, double c, const Scalar& s);
/// Returns the sum of `x * y` along the last axis. Throws `ShapeError` if the lengths differ.
NDFUSE_API Array dot(const Array& x, const Array& y);
/// Returns the sum of `conj(x) * y` along the last axis. Throws `ShapeError` if the lengths differ.
NDFUSE_API Array dotc(const Array& x, const Array& y);
/// Returns the Euclidean norm along the last axis, without overflow or underflow in the squares.
NDFUSE_API Array nrm2(const Array& x);
/// Returns the sum of `abs(real(x)) + abs(imag(x))` along the last axis.
NDFUSE_API Array asum(const Array& x);
/// Returns the first position along the last axis where `abs(real(x)) + abs(imag(x))` is largest.
/// It counts from 0, where Fortran's BLAS counts from 1. An empty vector throws `ShapeError`.
NDFUSE_API Array iamax(const Array& x);

// Level 2

/// Options of `gemv`.
struct GemvOptions {
  /// The factor that scales the product.
  Scalar alpha = 1;
  /// The factor that scales the destination's old values. If it is 0, they are not read.
  Scalar beta = 0;
  /// Whether `op(a)` is `a`, its transpose or its conjugate transpose.
  Transpose trans = Transpose::NoTrans;
};

/// Computes the matrix-vector product `y = alpha * op(a) @ x + beta * y` in place. Throws
/// `ShapeError` if the shapes do not fit.
NDFUSE_API void gemv(const Array& a, const Array& x, Writable y, const GemvOptions& options = {});

/// Options of `ger` and `gerc`.
struct GerOptions {
  /// The factor that scales the outer product.
  Scalar alpha = 1;
};

/// Computes the rank-1 update `a += alpha * outer(x, y)` in place. Throws `ShapeError` if the
/// shapes do not fit.
NDFUSE_API void ger(const Array& x, const Array& y, Writable a, const GerOptions& options = {});
/// Computes the rank-1 update `a += alpha * outer(x, conj(y))` in place. Throws `ShapeError` if the
/// shapes do not fit.
NDFUSE_API void gerc(const Array& x, const Array& y, Writable a, const GerOptions& options = {});

/// Options of `symv` and `hemv`.
struct SymvOptions {
  /// The factor that scales the product.
  Scalar alpha = 1;
  /// The factor that scales the destination's old values. If it is 0, they are not read.
  Scalar beta = 0;
  /// The triangle of `a` that is read.
  Uplo uplo = Uplo::Lower;
};

/// Computes `y = alpha * a @ x + beta * y` in place, for a symmetric `a` of which one triangle is
/// read. Throws `ShapeError` if the shapes do not fit.
NDFUSE_API void symv(const Array& a, const Array& x, Writable y, const SymvOptions& options = {});
/// Computes `y = alpha * a @ x + beta * y` in place, for a Hermitian `a` of which one triangle is
/// read. Throws `ShapeError` if the shapes do not fit.
NDFUSE_API void hemv(const Array& a, const Array& x, Writable y, const SymvOptions& options = {});

/// Options of `trmv` and `trsv`.
struct TrmvOptions {
  /// The triangle of `a` that is read.
  Uplo uplo = Uplo::Lower;
  /// Whether `op(a)` is `a`, its transpose or its conjugate transpose.
  Transpose trans = Transpose::NoTrans;
  /// With `Unit`, the diagonal of `a` is taken to be ones, and is not read.
  Diag diag = Diag::NonUnit;
};

/// Computes `x = op(a) @ x` in place, for a triangular `a`. Throws `ShapeError` if the shapes do
/// not fit.
NDFUSE_API void trmv(const Array& a, Writable x, const TrmvOptions& options = {});
/// Solves a triangular system in place: `x = inv(op(a)) @ x`. Throws `LinAlgError` for a zero on
/// the diagonal, and `ShapeError` if the shapes do not fit.
NDFUSE_API void trsv(const Array& a, Writable x, const TrmvOptions& options = {});

// Level 3

/// Options of `gemm`.
struct GemmOptions {
  /// The factor that scales the product.
  Scalar alpha = 1;
  /// The factor that scales the destination's old values. If it is 0, they are not read.
  Scalar beta = 0;
  /// Whether `op(a)` is `a`, its transpose or its conjugate transpose.
  Transpose trans_a = Transpose::NoTrans;
  /// Whether `op(b)` is `b`, its transpose or its conjugate transpose.
  Transpose trans_b = Transpose::NoTrans;
};

/// Computes the matrix product `c = alpha * op(a) @ op(b) + beta * c` in place. Throws `ShapeError`
/// if the shapes do not fit.
NDFUSE_API void gemm(const Array& a, const Array& b, Writable c, const GemmOptions& options = {});

/// Options of `symm` and `hemm`.
struct SymmOptions {
  /// The factor that scales the product.
  Scalar alpha = 1;
  /// The factor that scales the destination's old values. If it is 0, they are not read.
  Scalar beta = 0;
  /// `Left` multiplies `a @ b`, and `Right` multiplies `b @ a`.
  Side side = Side::Left;
  /// The triangle of `a` that is read.
  Uplo uplo = Uplo::Lower;
};

/// Computes `c = alpha * a @ b + beta * c` in place, or with `b @ a` for `Side::Right`. `a` is
/// symmetric, and one triangle of it is read. Throws `ShapeError` if the shapes do not fit.
NDFUSE_API void symm(const Array& a, const Array& b, Writable c, const SymmOptions& options = {});
/// Computes `c = alpha * a @ b + beta * c` in place, or with `b @ a` for `Side::Right`. `a` is
/// Hermitian, and one triangle of it is read. Throws `ShapeError` if the shapes do not fit.
NDFUSE_API void hemm(const Array& a, const Array& b, Writable c, const SymmOptions& options = {});

/// Options of `syrk` and `herk`.
struct SyrkOptions {
  /// The factor that scales the product.
  Scalar alpha = 1;
  /// The factor that scales the destination's old values. If it is 0, they are not read.
  Scalar beta = 0;
  /// The triangle of `c` that is updated. The other is left alone.
  Uplo uplo = Uplo::Lower;
  /// Whether `op(a)` is `a`, its transpose or its conjugate transpose.
  Transpose trans = Transpose::NoTrans;
};

/// Computes one triangle of the symmetric `c = alpha * op(a) @ op(a).mT + beta * c` in place.
/// Throws `ShapeError` if the shapes do not fit.
NDFUSE_API void syrk(const Array& a, Writable c, const SyrkOptions& options = {});
/// Computes one triangle of the Hermitian `c = alpha * op(a) @ conj(op(a)).mT + beta * c` in place.
/// Throws `ArgumentError` unless `alpha` and `beta` are real, and `ShapeError` if the shapes do not
/// fit.
NDFUSE_API void herk(const Array& a, Writable c, const SyrkOptions& options = {});

/// Options of `trmm` and `trsm`.
struct TrmmOptions {
  /// The factor that scales the result.
  Scalar alpha = 1;
  /// Whether the triangular matrix stands to the left or the right of `b`.
  Side side = Side::Left;
  /// The triangle of `a` that is read.
  Uplo uplo = Uplo::Lower;
  /// Whether `op(a)` is `a`, its transpose or its conjugate transpose.
  Transpose trans = Transpose::NoTrans;
  /// With `Unit`, the diagonal of `a` is taken to be ones, and is not read.
  Diag diag = Diag::NonUnit;
};

/// Computes `b = alpha * op(a) @ b` in place for a triangular `a`, or `b = alpha * b @ op(a)` for
/// `Side::Right`. Throws `ShapeError` if the shapes do not fit.
NDFUSE_API void trmm(const Array& a, Writable b, const TrmmOptions& options = {});
/// Solves triangular systems in place: `b = alpha * inv(op(a)) @ b`, or
/// `b = alpha * b @ inv(op(a))` for `Side::Right`. Throws `LinAlgError` for a zero on the diagonal,
/// and `ShapeError` if the shapes do not fit.
NDFUSE_API void trsm(const Array& a, Writable b, const TrmmOptions& options = {});

}  // namespace ndfuse::blas
