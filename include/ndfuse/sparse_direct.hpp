// Direct solvers for sparse matrices: Cholesky, LU and QR, least squares, eigenvalues and
// orderings.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ndfuse/factors.hpp"
#include "ndfuse/sparse.hpp"

// The solvers work in double precision, and return the dtype that the operands promote to. A
// right-hand side is a vector, or a matrix with one in each column. A matrix that is singular or
// not finite throws `LinAlgError`, whose `pivot` is the column. On the CPU they need the
// SuiteSparse module, and throw `DeviceError` without it.
namespace ndfuse::sparse {

namespace detail {
class SharedFactors;
struct FactorAccess;
}  // namespace detail

/// The library routine that factors a sparse matrix.
enum class Method : std::uint8_t {
  /// SuiteSparse's Cholesky, on the CPU.
  cholmod,
  /// SuiteSparse's LU for very sparse factors, such as those of circuits, on the CPU.
  klu,
  /// SuiteSparse's general multifrontal LU, on the CPU.
  umfpack,
  /// SuiteSparse's QR, on the CPU.
  spqr,
  /// cuSOLVER's Cholesky or QR, on a GPU.
  cusolver_sp,
  /// cuSOLVER's LU refactorisation, on a GPU.
  cusolver_rf
};

/// Returns the enumerator's name, such as "klu".
NDFUSE_API std::string to_string(Method method);

using linalg::SolveOptions;

/// A handle to the factors of a sparse matrix `a`, from `factorize`, `cholesky`, `lu` or `qr`.
/// Later writes to the matrix do not affect them. Copies of the handle share the factors, and calls
/// from several threads run one at a time.
class NDFUSE_API Factorization {
 public:
  Factorization(const Factorization&) = default;
  Factorization& operator=(const Factorization&) = default;
  ~Factorization() = default;

  /// Returns the routine that made the factors.
  Method method() const;
  /// Returns false after a failed `refactor` has lost the factors, until one succeeds. Meanwhile
  /// the functions that need the factors throw `LinAlgError`.
  bool is_usable() const;
  /// Returns how often LU has had to choose new pivots because the kept ones had become inaccurate.
  std::int64_t repivot_count() const;

  /// Returns the `x` that solves `op(a) @ x = b`, where `options.trans` chooses `op`. Throws
  /// `ShapeError` unless `b` is a vector or matrix with the right number of rows.
  ///
  /// LU, and QR of a square matrix, check the result. Each equation's residual is within 1e-10
  /// (usually 1e-13) of the sum of its terms' absolute values, or the call throws `LinAlgError`.
  Array solve(const Array& b, const SolveOptions& options = {}) const;
  /// Returns the sign and the logarithm of the absolute value of the determinant of `a`. Throws
  /// `ShapeError` if `a` is not square.
  linalg::SlogdetResult slogdet() const;
  /// Returns an estimate of the condition number of `a` in the 1-norm, which is a lower bound.
  Array condition_estimate() const;

  /// Replaces the factors with those of `a`, which has new values in the same pattern. It reuses
  /// the symbolic analysis, and the pivots while they stay accurate. Another pattern throws
  /// `ShapeError` and changes nothing. A singular matrix throws `LinAlgError`; see `is_usable`.
  void refactor(const SparseArray& a);

  /// Solves one system for each row of `data`, and returns the solutions along the first axis. A
  /// row holds a matrix's values, in the order of the original matrix's `data()`. `b` is one vector
  /// for all systems, or has the batch as its first axis. These factors stay unchanged. A singular
  /// matrix throws `LinAlgError`, whose `batch_index` is its row.
  Array solve_batch(const Array& data, const Array& b, const SolveOptions& options = {}) const;

 private:
  friend struct detail::FactorAccess;

  explicit Factorization(std::shared_ptr<detail::SharedFactors> shared) noexcept
      : shared_(std::move(shared)) {}

  std::shared_ptr<detail::SharedFactors> shared_;
};

/// Returns the factors of `a`: by `cholesky` if it is Hermitian and positive definite, and
/// otherwise by `lu`. Throws `LinAlgError` if `a` is singular or not finite, and `ShapeError` if it
/// is not square.
NDFUSE_API Factorization factorize(const SparseArray& a);
/// Returns the `x` that solves `a @ x = b`, as `factorize(a).solve(b)` does. Throws `LinAlgError`
/// if `a` is singular or not finite, and `ShapeError` if it is not square.
NDFUSE_API Array solve(const SparseArray& a, const Array& b);

/// Returns the Cholesky factors of a Hermitian matrix, reading only its lower triangle. Throws
/// `LinAlgError` unless `a` is positive definite and finite, and `ShapeError` unless it is square.
NDFUSE_API Factorization cholesky(const SparseArray& a);

/// Options of `lu`.
struct LUOptions {
  /// `klu` or `umfpack`. Any other method, or any choice on a GPU, throws `ArgumentError`. The
  /// default on the CPU is KLU if the factors will be as sparse as a circuit's, and otherwise
  /// UMFPACK.
  std::optional<Method> method = std::nullopt;
};

/// Returns the LU factors of `a`. Throws `LinAlgError` if `a` is singular or not finite, and
/// `ShapeError` if it is not square.
NDFUSE_API Factorization lu(const SparseArray& a, const LUOptions& options = {});

/// Returns the QR factors of a matrix of full rank. Their `solve` returns the least-squares
/// solution if there are more equations than unknowns, and the solution of least norm if there are
/// fewer. A deficient rank throws `LinAlgError`; use `lstsq` for that.
NDFUSE_API Factorization qr(const SparseArray& a);

/// The result of the sparse `lstsq`.
struct LstsqResult {
  /// The least-squares solution, as `qr(a).solve(b)` returns it. If the rank is not full, it is a
  /// best fit that uses only `rank` columns.
  Array solution;
  /// For each right-hand side, the sum of its squared residuals.
  Array residuals;
  /// The numerical rank of `a`, as an int64 array of rank 0.
  Array rank;
};

/// Returns the least-squares solution of `a @ x = b`, for a matrix of any shape and rank. Throws
/// `LinAlgError` if `a` is not finite, and `ShapeError` if `b` does not have as many rows.
NDFUSE_API LstsqResult lstsq(const SparseArray& a, const Array& b);

/// Options of `eig_nearest`.
struct EigNearestOptions {
  /// The relative accuracy of the distance from the shift to the eigenvalue.
  double tol = 1e-12;
  /// The most restarts, each of which takes about 20 solves.
  std::int64_t maxiter = 300;
};

/// The result of `eig_nearest`.
struct EigNearestResult {
  /// The eigenvalue, as an array of rank 0. It is real for a Hermitian matrix, and otherwise
  /// complex.
  Array eigenvalue;
  /// The eigenvector, scaled to a Euclidean norm of 1.
  Array eigenvector;
};

/// Returns the eigenvalue of `a` that is nearest to `shift`, and its eigenvector, by shift-invert
/// iteration. Throws `LinAlgError` if that does not converge, and `ShapeError` if `a` is empty or
/// not square.
NDFUSE_API EigNearestResult eig_nearest(const SparseArray& a, const Scalar& shift,
                                        const EigNearestOptions& options = {});

/// A way to reorder the rows and columns of a sparse matrix.
enum class Ordering : std::uint8_t {
  /// Reverse Cuthill-McKee, which narrows the band.
  rcm,
  /// Approximate minimum degree, which reduces the fill-in of a Cholesky factor.
  amd,
  /// Nested dissection with METIS, which reduces the fill-in of a Cholesky factor.
  metis
};

/// Returns an int64 permutation for both the rows and the columns, computed from the pattern of
/// `a + a.T()`. Element `i` is the old index of new row `i`. Throws `ShapeError` unless `a` is
/// square.
NDFUSE_API Array ordering(const SparseArray& a, Ordering method);

}  // namespace ndfuse::sparse
