// Dense factorisations (LU, Cholesky, LDL and QR) that are computed once and then solve many
// systems.

#pragma once

#include <memory>

#include "ndfuse/blas_options.hpp"
#include "ndfuse/linalg.hpp"

namespace ndfuse::linalg {

namespace detail {
struct Factors;
}

/// Options of a factorisation's `solve`.
struct SolveOptions {
  /// Whether to solve with the matrix, its transpose or its conjugate transpose.
  blas::Transpose trans = blas::Transpose::NoTrans;
};

/// The factors of a matrix `a`, or of a stack of matrices: the base of `LU`, `Cholesky`, `LDL` and
/// `QR`. It is a cheap handle to factors that never change, so any number of threads may use it.
class NDFUSE_API Factorization {
 public:
  Factorization(const Factorization&) = default;
  Factorization& operator=(const Factorization&) = default;
  ~Factorization() = default;

  /// Returns the `x` that solves `op(a) @ x = b`, where `options.trans` chooses `op`. `b` is a
  /// vector if it has one axis, and otherwise a stack of matrices. Throws `ShapeError` if the
  /// shapes do not fit.
  Array solve(const Array& b, const SolveOptions& options = {}) const;
  /// Returns the sign and the logarithm of the absolute value of the determinant of `a`. Throws
  /// `ShapeError` if `a` is not square.
  SlogdetResult slogdet() const;
  /// Returns an estimate of the condition number of `a` in the 1-norm. It is a lower bound, seldom
  /// more than 3 times too small, and costs about ten solves.
  Array condition_estimate() const;

 protected:
  explicit Factorization(std::shared_ptr<const detail::Factors> factors) noexcept
      : factors_(std::move(factors)) {}

  const detail::Factors& factors() const noexcept { return *factors_; }

 private:
  std::shared_ptr<const detail::Factors> factors_;
};

/// The LU factorisation with partial pivoting: the rows of `a`, taken in the order `permutation()`,
/// equal `L() @ U()`.
class NDFUSE_API LU : public Factorization {
 public:
  /// Factors `a`. Throws `ShapeError` unless it is square, and `LinAlgError` if it is singular or
  /// not finite.
  explicit LU(const Array& a);

  /// Returns a copy of the lower triangular factor, which has ones on its diagonal.
  Array L() const;
  /// Returns a copy of the upper triangular factor.
  Array U() const;
  /// Returns the row order as int64: row `i` of `L() @ U()` is row `permutation()[i]` of `a`.
  Array permutation() const;
};

/// The Cholesky factorisation of a Hermitian positive definite matrix: `a` equals
/// `L() @ conj(L()).mT()`.
class NDFUSE_API Cholesky : public Factorization {
 public:
  /// Factors `a`, reading only its lower triangle. Throws `ShapeError` unless it is square, and
  /// `LinAlgError` if it is not positive definite or not finite.
  explicit Cholesky(const Array& a);

  /// Returns a copy of the lower triangular factor.
  Array L() const;
};

/// The LDL factorisation of any Hermitian matrix, with Bunch-Kaufman pivoting: the rows and columns
/// of `a`, taken in the order `permutation()`, equal `L() @ D() @ conj(L()).mT()`.
class NDFUSE_API LDL : public Factorization {
 public:
  /// Factors `a`, reading only its lower triangle. Throws `ShapeError` unless it is square, and
  /// `LinAlgError` if it is singular or not finite.
  explicit LDL(const Array& a);

  /// Returns a copy of the lower triangular factor, which has ones on its diagonal.
  Array L() const;
  /// Returns a copy of the block diagonal factor, whose blocks are 1 by 1 or 2 by 2.
  Array D() const;
  /// Returns the order of the rows and columns of `a` that the factors reproduce, as int64.
  Array permutation() const;
};

/// The QR factorisation of a matrix with independent columns: `a` equals `Q() @ R()`. If `a` has
/// more rows than columns, `solve` returns the least-squares solution, and a transposed `solve`
/// returns the solution of least norm. The condition number is then that of `R()`, and there is no
/// determinant.
class NDFUSE_API QR : public Factorization {
 public:
  /// Factors `a`. Throws `ShapeError` if it has more columns than rows, and `LinAlgError` if it is
  /// not finite or `R()` has a zero on its diagonal.
  explicit QR(const Array& a);

  /// Returns a copy of the factor with orthonormal columns, which has the shape of `a`.
  Array Q() const;
  /// Returns a copy of the square, upper triangular factor.
  Array R() const;
};

}  // namespace ndfuse::linalg
