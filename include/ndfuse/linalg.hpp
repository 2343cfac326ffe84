// Dense linear algebra, as in `numpy.linalg`: norms, linear systems and decompositions.

#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "ndfuse/array.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/products.hpp"

// Matrices lie along the last two axes. Any axes before those are a batch, and broadcast. Integers
// and bools count as float64. A function that factors a matrix throws `LinAlgError` if the matrix
// is not finite. A right-hand side is a vector if it has one axis, and otherwise a stack of
// matrices.
namespace ndfuse::linalg {

using ndfuse::matmul;
using ndfuse::matrix_transpose;
using ndfuse::tensordot;
using ndfuse::vecdot;

/// Returns NumPy's `dot`: the sums of products over the last axis of `a` and the last but one of
/// `b`, or its only one. For vectors and matrices that is `matmul`, and with an array of rank 0 it
/// is `a * b`. Throws `ShapeError` if the two axes differ in length.
NDFUSE_API Array dot(const Array& a, const Array& b);
/// Returns the sums of products over the last axes of both arrays, for every position on their
/// other axes. With an array of rank 0 it is `a * b`. Throws `ShapeError` if the last axes differ
/// in length.
NDFUSE_API Array inner(const Array& a, const Array& b);

// Parts and products, which keep the dtype.

/// Options of `diagonal`.
struct DiagonalOptions {
  /// The diagonal to use: 0 is the main one, and a positive offset is above it.
  std::int64_t offset = 0;
};

/// Returns a view of the diagonal of each matrix. Unlike NumPy's, it can be written, and writes go
/// to `x`. Throws `ShapeError` below rank 2.
NDFUSE_API View diagonal(Array x, const DiagonalOptions& options = {});

/// Options of `trace`.
struct TraceOptions {
  /// The diagonal to use: 0 is the main one, and a positive offset is above it.
  std::int64_t offset = 0;
  /// The dtype to sum in and return. By default, bools and narrow integers widen to 64 bits.
  std::optional<DType> dtype = std::nullopt;
};

/// Returns the sum of the diagonal of each matrix. Throws `ShapeError` below rank 2.
NDFUSE_API Array trace(const Array& x, const TraceOptions& options = {});
/// Returns the outer product: the matrix of `x1[i] * x2[j]`. Throws `ShapeError` unless both are
/// vectors.
NDFUSE_API Array outer(const Array& x1, const Array& x2);
/// Returns the cross product of the 3-vectors along an axis. The other axes broadcast. Throws
/// `ShapeError` unless that axis has length 3 in both.
NDFUSE_API Array cross(const Array& x1, const Array& x2, const LastAxis& options = {});
/// Returns each matrix to the power `n`. 0 gives the identity, and a negative `n` gives a power of
/// `inv(x)`, which throws `LinAlgError` for a singular matrix. Throws `ShapeError` unless the
/// matrices are square.
NDFUSE_API Array matrix_power(const Array& x, std::int64_t n);

// Norms

/// Options of `vector_norm`.
struct VectorNormOptions {
  /// The axes that form each vector. The default is all of them.
  Axes axis = {};
  /// If true, the reduced axes stay in the result with length 1.
  bool keepdims = false;
  /// The order p of the norm `sum(abs(x)^p)^(1/p)`. Infinity gives the largest absolute value,
  /// minus infinity the smallest, and 0 the count of nonzero elements. NaN throws `ArgumentError`.
  double ord = 2;
};

/// Returns a vector norm, by default the Euclidean norm of all elements, as real floats. The powers
/// on the way neither overflow nor underflow.
NDFUSE_API Array vector_norm(const Array& x, const VectorNormOptions& options = {});

/// The matrix norms that have a name rather than a number.
enum class MatrixNorm : std::uint8_t {
  /// The Frobenius norm: the square root of the sum of squared absolute values.
  fro,
  /// The nuclear norm: the sum of the singular values.
  nuc
};

/// Options of `matrix_norm`.
struct MatrixNormOptions {
  /// If true, the last two axes stay in the result with length 1.
  bool keepdims = false;
  /// The norm. 1, 2 and infinity give the largest absolute column sum, singular value and absolute
  /// row sum, and their negatives give the smallest. Any other number throws `ArgumentError`.
  std::variant<MatrixNorm, double> ord = MatrixNorm::fro;
};

/// Returns a norm of each matrix, by default the Frobenius norm. Throws `ShapeError` below rank 2.
NDFUSE_API Array matrix_norm(const Array& x, const MatrixNormOptions& options = {});

// Linear systems

/// Returns the `x` that solves `x1 @ x = x2`, by LU with partial pivoting. `x2` is a vector if it
/// has one axis, and otherwise a stack of matrices. Throws `LinAlgError` if a matrix is not finite
/// or is singular (a pivot is exactly zero), and `ShapeError` if `x1` is not square or `x2` does
/// not fit it.
NDFUSE_API Array solve(const Array& x1, const Array& x2);
/// Returns the inverse of each matrix. Throws `LinAlgError` if a matrix is not finite or is
/// singular (a pivot is exactly zero), and `ShapeError` if it is not square.
NDFUSE_API Array inv(const Array& x);

/// Options of `solve_triangular`.
struct SolveTriangularOptions {
  /// If true, the lower triangle of `a` is read, and otherwise the upper.
  bool lower = false;
  /// If true, the diagonal is taken to be ones, and is not read.
  bool unit_diagonal = false;
};

/// Returns the `x` that solves `a @ x = b`, reading only one triangle of `a`: by default the upper.
/// Throws `LinAlgError` if that triangle is not finite or has a zero on its diagonal, and
/// `ShapeError` if the shapes do not fit.
NDFUSE_API Array solve_triangular(const Array& a, const Array& b,
                                  const SolveTriangularOptions& options = {});

/// Returns the determinant of each matrix: 0 if it is singular, and NaN if it is not finite. Throws
/// `ShapeError` unless the matrices are square.
NDFUSE_API Array det(const Array& x);

/// A determinant in the form `sign * exp(logabsdet)`, which does not overflow.
struct SlogdetResult {
  /// 1 or -1, or a complex number of modulus 1. It is 0 for a singular matrix.
  Array sign;
  /// The natural logarithm of the determinant's absolute value: minus infinity if it is singular.
  Array logabsdet;
};

/// Returns the sign of each matrix's determinant and the logarithm of its absolute value. A matrix
/// that is not finite gives NaN. Throws `ShapeError` unless the matrices are square.
NDFUSE_API SlogdetResult slogdet(const Array& x);

/// Options of `lstsq`.
struct LstsqOptions {
  /// Singular values up to this fraction of the largest count as 0, after the columns of `a` are
  /// scaled to similar norms. The default for an m by n matrix is
  /// `eps * (min(m, n) + sqrt(max(m, n)))`. A negative value throws `ArgumentError`.
  std::optional<double> rcond = std::nullopt;
};

/// The result of `lstsq`.
struct LstsqResult {
  /// The `x` that minimises the norm of `a @ x - b`. If many fit equally well, the one of least
  /// norm.
  Array solution;
  /// For each right-hand side, the sum of its squared residuals.
  Array residuals;
  /// The numerical rank of `a`, as int64.
  Array rank;
  /// The singular values of `a` as it was given, without scaling, in descending order.
  Array singular_values;
};

/// Returns the least-squares solution of `a @ x = b`, for a matrix of any shape and rank. Throws
/// `LinAlgError` if `a` is not finite, and `ShapeError` if `b` does not have as many rows.
NDFUSE_API LstsqResult lstsq(const Array& a, const Array& b, const LstsqOptions& options = {});

// Decompositions

/// Options of `cholesky`.
struct CholeskyOptions {
  /// If true, the upper triangle is read, and the result is the upper triangular `U` for which `x`
  /// equals `conj(U).mT @ U`.
  bool upper = false;
};

/// Returns the lower triangular `L` for which `x` equals `L @ conj(L).mT`, reading only the lower
/// triangle of `x`. Throws `LinAlgError` unless `x` is positive definite and finite, and
/// `ShapeError` unless it is square.
NDFUSE_API Array cholesky(const Array& x, const CholeskyOptions& options = {});

/// The shapes of the factors that `qr` returns for an m by n matrix.
enum class QRMode : std::uint8_t {
  /// `Q` is m by k and `R` is k by n, where k is `min(m, n)`.
  reduced,
  /// `Q` is m by m and `R` is m by n.
  complete
};

/// Options of `qr`.
struct QROptions {
  /// Whether `Q` is square, or has only as many columns as are needed.
  QRMode mode = QRMode::reduced;
};

/// The result of `qr`: the matrix equals `Q @ R`.
struct QRResult {
  /// The factor with orthonormal columns.
  Array Q;
  /// The upper triangular factor.
  Array R;
};

/// Returns the QR factorisation of each matrix. Throws `LinAlgError` if one is not finite, and
/// `ShapeError` below rank 2.
NDFUSE_API QRResult qr(const Array& x, const QROptions& options = {});

/// The result of `eig` or `eigh`.
struct EigResult {
  /// The eigenvalues of each matrix, along the last axis.
  Array eigenvalues;
  /// The eigenvectors, as columns: column `i` belongs to eigenvalue `i`.
  Array eigenvectors;
};

/// The result of `eigh`, whose eigenvalues are real and ascending.
using EighResult = EigResult;

/// Returns the eigenvalues (real, ascending) and orthonormal eigenvectors of each Hermitian matrix,
/// reading only its lower triangle. Throws `LinAlgError` if a matrix is not finite or the iteration
/// does not converge.
NDFUSE_API EighResult eigh(const Array& x);
/// Returns the eigenvalues (real, ascending) of each Hermitian matrix, reading only its lower
/// triangle. Throws `LinAlgError` if a matrix is not finite or the iteration does not converge.
NDFUSE_API Array eigvalsh(const Array& x);
/// Solves the generalised eigenproblem `x @ v = b @ v * w` for Hermitian `x` and `b`, reading their
/// lower triangles. The eigenvalues `w` are real and ascending, and the eigenvectors are
/// orthonormal in the inner product of `b`. Throws `LinAlgError` unless `b` is positive definite.
NDFUSE_API EighResult eigh(const Array& x, const Array& b);
/// Returns the eigenvalues `w` (real, ascending) of `x @ v = b @ v * w` for Hermitian `x` and `b`,
/// reading their lower triangles. Throws `LinAlgError` unless `b` is positive definite.
NDFUSE_API Array eigvalsh(const Array& x, const Array& b);
/// Returns the eigenvalues and right eigenvectors of each square matrix. They are always complex,
/// and in no particular order. Throws `LinAlgError` if a matrix is not finite or the iteration does
/// not converge.
NDFUSE_API EigResult eig(const Array& x);
/// Returns the eigenvalues of each square matrix. They are always complex, and in no particular
/// order. Throws `LinAlgError` if a matrix is not finite or the iteration does not converge.
NDFUSE_API Array eigvals(const Array& x);

/// Options of `svd`.
struct SVDOptions {
  /// If true, `U` and `Vh` are square. If false, they keep only `min(m, n)` columns and rows.
  bool full_matrices = true;
};

/// The result of `svd`: the matrix equals `U @ diag(S) @ Vh`.
struct SVDResult {
  /// The left singular vectors, as columns.
  Array U;
  /// The singular values, real and in descending order.
  Array S;
  /// The conjugates of the right singular vectors, as rows.
  Array Vh;
};

/// Returns the singular value decomposition of each matrix. Throws `LinAlgError` if a matrix is not
/// finite or the iteration does not converge.
NDFUSE_API SVDResult svd(const Array& x, const SVDOptions& options = {});
/// Returns the singular values of each matrix, in descending order. Throws `LinAlgError` if a
/// matrix is not finite or the iteration does not converge.
NDFUSE_API Array svdvals(const Array& x);

/// Options of `matrix_rank` and `pinv`.
struct RankOptions {
  /// Singular values up to this fraction of the largest count as 0. It is a number, or an array
  /// that broadcasts to the batch. The default for an m by n matrix is `eps * max(m, n)`.
  std::variant<std::monostate, double, Array> rtol = {};
};

/// Returns the number of singular values of each matrix that are above the tolerance, as int64.
/// Throws `LinAlgError` if a matrix is not finite.
NDFUSE_API Array matrix_rank(const Array& x, const RankOptions& options = {});
/// Returns the Moore-Penrose pseudo-inverse of each matrix. Throws `LinAlgError` if one is not
/// finite.
NDFUSE_API Array pinv(const Array& x, const RankOptions& options = {});

/// Returns the matrix exponential of each matrix. Throws `LinAlgError` if one is not finite, and
/// `ShapeError` if it is not square.
NDFUSE_API Array expm(const Array& x);

}  // namespace ndfuse::linalg
