// A few eigenvalues or singular values of a large matrix, by ARPACK, with SciPy's arguments. The
// work is in double precision, and has no gradient. One such call runs at a time in a process.

#pragma once

#include "ndfuse/linalg.hpp"
#include "ndfuse/sparse_iterative.hpp"

namespace ndfuse::sparse {

/// Which eigenvalues to find. With a `sigma`, it is about `1 / (eigenvalue - sigma)`, so that `LM`
/// gives those nearest to `sigma`.
enum class Which : std::uint8_t {
  /// The largest magnitudes.
  LM,
  /// The smallest magnitudes.
  SM,
  /// The largest values, for `eigsh`.
  LA,
  /// The smallest values, for `eigsh`.
  SA,
  /// Half from each end, for `eigsh` of a real matrix.
  BE,
  /// The largest real parts, for `eigs`.
  LR,
  /// The smallest real parts, for `eigs`.
  SR,
  /// The largest imaginary parts, for `eigs`; for a real problem, in magnitude.
  LI,
  /// The smallest imaginary parts, likewise.
  SI
};

/// Options of `eigsh` and `eigs`.
struct EigsOptions {
  /// How many eigenvalues to find.
  std::int64_t k = 6;
  /// The mass matrix of `a @ x = w * M @ x`. For `eigsh` it is positive definite, or with a
  /// `sigma`, semidefinite.
  std::optional<SparseArray> M = std::nullopt;
  /// Find the eigenvalues near this, by factoring `a - sigma * M`. It may itself be an eigenvalue.
  std::optional<Scalar> sigma = std::nullopt;
  /// Which eigenvalues to find.
  Which which = Which::LM;
  /// The vector to start from. The default is the same on every call.
  std::optional<Array> v0 = std::nullopt;
  /// The size of the basis, from `k + 2` to `n`. The default is `max(2 * k + 1, 20)`.
  std::optional<std::int64_t> ncv = std::nullopt;
  /// The most restarts. The default is `10 * n`.
  std::optional<std::int64_t> maxiter = std::nullopt;
  /// The relative accuracy of the eigenvalues. 0 means that of a double.
  double tol = 0;
  /// A function that solves with `a - sigma * M`, in place of ndfuse's own factors.
  std::optional<LinearOperator> OPinv = std::nullopt;
};

/// Returns `k` eigenvalues of the Hermitian matrix `a`, ascending, and their eigenvectors as
/// columns, each with `x.conj() @ M @ x` equal to 1. Throws `ArgumentError` if `a` or `M` is not
/// Hermitian, and `LinAlgError` if the iteration does not converge.
NDFUSE_API linalg::EigResult eigsh(const SparseArray& a, const EigsOptions& options = {});
/// `eigsh` of an operator on vectors of `n` elements of `dtype`. A `sigma` then needs `OPinv`.
NDFUSE_API linalg::EigResult eigsh(const LinearOperator& a, std::int64_t n, DType dtype,
                                   const EigsOptions& options = {});

/// Returns `k` complex eigenvalues of the square matrix `a`, the most wanted first, and their
/// eigenvectors as columns of length 1. Throws `LinAlgError` if the iteration does not converge.
NDFUSE_API linalg::EigResult eigs(const SparseArray& a, const EigsOptions& options = {});
/// `eigs` of an operator on vectors of `n` elements of `dtype`. A `sigma` then needs `OPinv`.
NDFUSE_API linalg::EigResult eigs(const LinearOperator& a, std::int64_t n, DType dtype,
                                  const EigsOptions& options = {});

/// Options of `svds`.
struct SvdsOptions {
  /// How many singular values to find.
  std::int64_t k = 6;
  /// The size of the basis, as for `eigsh`.
  std::optional<std::int64_t> ncv = std::nullopt;
  /// The relative accuracy of the singular values. 0 means that of a double.
  double tol = 0;
  /// `LM` for the largest, or `SM` for the smallest.
  Which which = Which::LM;
  /// The vector to start from, as long as the shorter side.
  std::optional<Array> v0 = std::nullopt;
  /// The most restarts.
  std::optional<std::int64_t> maxiter = std::nullopt;
};

/// Returns `k` singular values of `a`, ascending, with their vectors. It works on the product of
/// `a` with its adjoint, so values under about 1e-8 of the largest are not resolved. Throws as
/// `eigsh` does.
NDFUSE_API linalg::SVDResult svds(const SparseArray& a, const SvdsOptions& options = {});
/// `svds` of a matrix of `shape` and `dtype` that is given by its product with a vector, `matvec`,
/// and that of its adjoint, `rmatvec`.
NDFUSE_API linalg::SVDResult svds(const std::function<Array(const Array&)>& matvec,
                                  const std::function<Array(const Array&)>& rmatvec,
                                  const Shape& shape, DType dtype, const SvdsOptions& options = {});

}  // namespace ndfuse::sparse
