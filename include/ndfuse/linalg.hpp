#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "ndfuse/array.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/products.hpp"

// Matrices lie along the last two axes, and the axes before those broadcast. Integers and bools
// count as float64. What has to factor a matrix throws `LinAlgError` if it is not finite. A
// right-hand side is a vector if it has one axis, and otherwise a stack of matrices.
namespace ndfuse::linalg {

using ndfuse::matmul;
using ndfuse::matrix_transpose;
using ndfuse::tensordot;
using ndfuse::vecdot;

// Parts and products, which keep the dtype.

struct DiagonalOptions {
  /// Above the main diagonal if positive.
  std::int64_t offset = 0;
};

/// A view, which writes through.
NDFUSE_API View diagonal(Array x, const DiagonalOptions& options = {});

struct TraceOptions {
  std::int64_t offset = 0;
  /// As for `sum`.
  std::optional<DType> dtype = std::nullopt;
};

NDFUSE_API Array trace(const Array& x, const TraceOptions& options = {});
NDFUSE_API Array outer(const Array& x1, const Array& x2);
NDFUSE_API Array cross(const Array& x1, const Array& x2, const LastAxis& options = {});
/// A negative `n` gives a power of `inv(x)`.
NDFUSE_API Array matrix_power(const Array& x, std::int64_t n);

// Norms

struct VectorNormOptions {
  Axes axis = {};
  bool keepdims = false;
  /// Any power or infinity. 0 counts the elements that are not zero.
  double ord = 2;
};

/// No power overflows or underflows on the way.
NDFUSE_API Array vector_norm(const Array& x, const VectorNormOptions& options = {});

/// Frobenius's norm, and the sum of the singular values.
enum class MatrixNorm : std::uint8_t { fro, nuc };

struct MatrixNormOptions {
  bool keepdims = false;
  /// 1, 2 and infinity give the greatest column sum, singular value and row sum. Their negatives
  /// give the least.
  std::variant<MatrixNorm, double> ord = MatrixNorm::fro;
};

NDFUSE_API Array matrix_norm(const Array& x, const MatrixNormOptions& options = {});

// Linear systems. A pivot of exactly zero is a `LinAlgError`.

NDFUSE_API Array solve(const Array& x1, const Array& x2);
NDFUSE_API Array inv(const Array& x);

struct SolveTriangularOptions {
  bool lower = false;
  bool unit_diagonal = false;
};

NDFUSE_API Array solve_triangular(const Array& a, const Array& b,
                                  const SolveTriangularOptions& options = {});

/// 0 for a singular matrix, and NaN for one that is not finite.
NDFUSE_API Array det(const Array& x);

struct SlogdetResult {
  /// Of modulus 1, or 0 for a singular matrix.
  Array sign;
  Array logabsdet;
};

NDFUSE_API SlogdetResult slogdet(const Array& x);

struct LstsqOptions {
  /// With the columns scaled alike, singular values up to this part of the greatest count as 0. By
  /// default it is `eps * (min(m, n) + sqrt(max(m, n)))`.
  std::optional<double> rcond = std::nullopt;
};

struct LstsqResult {
  /// If many fit equally well, the one of least norm.
  Array solution;
  /// For each right-hand side, the sum of its squared residuals.
  Array residuals;
  Array rank;
  /// Those of `a` as it was given.
  Array singular_values;
};

NDFUSE_API LstsqResult lstsq(const Array& a, const Array& b, const LstsqOptions& options = {});

// Decompositions

struct CholeskyOptions {
  /// The triangle that is read, and that the factor fills.
  bool upper = false;
};

NDFUSE_API Array cholesky(const Array& x, const CholeskyOptions& options = {});

enum class QRMode : std::uint8_t { reduced, complete };

struct QROptions {
  QRMode mode = QRMode::reduced;
};

struct QRResult {
  Array Q;
  Array R;
};

NDFUSE_API QRResult qr(const Array& x, const QROptions& options = {});

struct EigResult {
  Array eigenvalues;
  /// In the columns.
  Array eigenvectors;
};

using EighResult = EigResult;

/// Of a Hermitian matrix, given by its lower triangle. The values are real and ascend.
NDFUSE_API EighResult eigh(const Array& x);
NDFUSE_API Array eigvalsh(const Array& x);
/// The same for `x @ v = b @ v * w`, with `b` positive definite. The vectors are orthonormal in
/// the inner product of `b`.
NDFUSE_API EighResult eigh(const Array& x, const Array& b);
NDFUSE_API Array eigvalsh(const Array& x, const Array& b);
/// Of any square matrix. The results are always complex, and in no order.
NDFUSE_API EigResult eig(const Array& x);
NDFUSE_API Array eigvals(const Array& x);

struct SVDOptions {
  bool full_matrices = true;
};

struct SVDResult {
  Array U;
  /// Descending.
  Array S;
  Array Vh;
};

NDFUSE_API SVDResult svd(const Array& x, const SVDOptions& options = {});
NDFUSE_API Array svdvals(const Array& x);

struct RankOptions {
  /// Singular values up to this part of the greatest count as 0. It is a number, or an array that
  /// broadcasts to the batch. By default it is `eps * max(m, n)`.
  std::variant<std::monostate, double, Array> rtol = {};
};

NDFUSE_API Array matrix_rank(const Array& x, const RankOptions& options = {});
NDFUSE_API Array pinv(const Array& x, const RankOptions& options = {});

/// The matrix exponential.
NDFUSE_API Array expm(const Array& x);

}  // namespace ndfuse::linalg
