#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ndfuse/factors.hpp"
#include "ndfuse/sparse.hpp"

// Direct solvers. They work in double precision, and give the dtype that the operands promote to.
// A right-hand side is a vector, or a matrix with one in each column. A matrix that is singular or
// not finite is a `LinAlgError`, whose `pivot` is the column.
namespace ndfuse::sparse {

namespace detail {
class SharedFactors;
struct FactorAccess;
}  // namespace detail

enum class Method : std::uint8_t { cholmod, klu, umfpack, spqr, cusolver_sp, cusolver_rf };

NDFUSE_API std::string to_string(Method method);

using linalg::SolveOptions;

/// A handle to the factors of a matrix as it was when it was given. Threads may share one, and then
/// take turns.
class NDFUSE_API Factorization {
 public:
  Factorization(const Factorization&) = default;
  Factorization& operator=(const Factorization&) = default;
  ~Factorization() = default;

  Method method() const;
  /// False after a `refactor` that failed, and until one works. The functions that need the factors
  /// then throw `LinAlgError`.
  bool is_usable() const;
  /// How often LU has had to choose its pivots anew, as the old ones had gone bad.
  std::int64_t repivot_count() const;

  /// `inv(op(a)) @ b`. From LU, or QR of a square matrix, each equation holds to 1e-10 of the sum
  /// of its terms' moduli, and mostly to 1e-13, or else it is a `LinAlgError`.
  Array solve(const Array& b, const SolveOptions& options = {}) const;
  linalg::SlogdetResult slogdet() const;
  /// The condition number in the 1-norm, from below.
  Array condition_estimate() const;

  /// Factors new values at the same places, with the analysis and, while they are good, the pivots
  /// that it has. Other places are a `ShapeError`, which changes nothing.
  void refactor(const SparseArray& a);

  /// For each row of `data`, which holds values in the order of the first matrix's, refactors and
  /// solves. `b` is one vector for all, or has the batch as its first axis. These factors stay as
  /// they are.
  Array solve_batch(const Array& data, const Array& b, const SolveOptions& options = {}) const;

 private:
  friend struct detail::FactorAccess;

  explicit Factorization(std::shared_ptr<detail::SharedFactors> shared) noexcept
      : shared_(std::move(shared)) {}

  std::shared_ptr<detail::SharedFactors> shared_;
};

/// Of a square matrix: `cholesky` if it is Hermitian and positive definite, and otherwise `lu`.
NDFUSE_API Factorization factorize(const SparseArray& a);
/// `factorize(a).solve(b)`
NDFUSE_API Array solve(const SparseArray& a, const Array& b);

/// Of a positive definite matrix, given by its lower triangle.
NDFUSE_API Factorization cholesky(const SparseArray& a);

struct LUOptions {
  /// On the CPU, `klu` or `umfpack`. By default it is KLU if the factors will be as sparse as a
  /// circuit's.
  std::optional<Method> method = std::nullopt;
};

NDFUSE_API Factorization lu(const SparseArray& a, const LUOptions& options = {});

/// Of a matrix of full rank. Its `solve` gives the least-squares solution of more equations than
/// unknowns, and the one of least norm of fewer.
NDFUSE_API Factorization qr(const SparseArray& a);

struct LstsqResult {
  /// As from `qr`. If the rank is not full, it is a best fit that uses only `rank` columns.
  Array solution;
  /// For each right-hand side, the sum of its squared residuals.
  Array residuals;
  Array rank;
};

NDFUSE_API LstsqResult lstsq(const SparseArray& a, const Array& b);

struct EigNearestOptions {
  /// The residual that will do, as a part of the norm of `abs(a) @ abs(v)` plus that of the shift,
  /// or of the matrix's norm if that is less.
  double tol = 1e-12;
  /// The most restarts, each of 20 solves.
  std::int64_t maxiter = 300;
};

struct EigNearestResult {
  /// Real if the matrix is Hermitian, and otherwise complex.
  Array eigenvalue;
  /// Of norm 1.
  Array eigenvector;
};

/// The eigenvalue that is nearest to `shift`. If it does not converge, that is a `LinAlgError`.
NDFUSE_API EigNearestResult eig_nearest(const SparseArray& a, const Scalar& shift,
                                        const EigNearestOptions& options = {});

/// Reverse Cuthill-McKee narrows the band. The others lessen a Cholesky factor's fill.
enum class Ordering : std::uint8_t { rcm, amd, metis };

/// A new order for both the rows and the columns, from the pattern of `a + a.T()`.
NDFUSE_API Array ordering(const SparseArray& a, Ordering method);

}  // namespace ndfuse::sparse
