// The policy of the direct solvers, between the public functions (direct.cpp) and the engines. It
// chooses a library and checks each solution of LU or square QR. A poor solution is refined, then
// tried with new pivots, and then with scaled factors, before the solver gives up.
#pragma once

#include "functions/sparse/rescaling.hpp"
#include "ndfuse/sparse_direct.hpp"

namespace ndfuse::sparse::detail {

/// The factors of one matrix, for one thread at a time.
class FactorState {
 public:
  struct Request {
    /// If none is named, Cholesky is used for as long as the values allow it, and then LU.
    std::optional<Library> library = std::nullopt;
    /// For QR: accept a matrix that is short of full rank. A wide matrix is then factored as it is,
    /// and not as its adjoint.
    bool allows_deficiency = false;
  };

  /// There are no factors until `factor` is called.
  FactorState(std::string_view op, const Request& request, const SparseArray& a);

  /// Factors `a`, which has the pattern and order of `matrix()`. If its values are not finite, this
  /// throws and changes nothing.
  void factor(std::string_view op, const SparseArray& a);
  /// Solves for the columns of the matrix `b`. The result is in double precision.
  Array solve(const Array& b, blas::Transpose trans);
  SparseFactors::Determinant determinant();
  /// The matrix that the factors stand for. For Cholesky, it is the lower triangle and its mirror.
  SparseArray whole() const;

  const Request& request() const noexcept { return request_; }
  /// The matrix with the values that were factored last, in double precision.
  const SparseArray& matrix() const noexcept { return matrix_; }
  /// The dtype of the first matrix, made inexact.
  DType dtype() const noexcept { return dtype_; }
  Method method() const noexcept { return method_; }
  bool is_usable() const noexcept { return is_usable_; }
  std::int64_t repivot_count() const noexcept { return repivot_count_; }
  std::int64_t rank() const noexcept { return rank_; }
  void require_usable(std::string_view op) const;

 private:
  bool is_lu() const noexcept { return library_ != Library::cholmod && library_ != Library::spqr; }
  /// Drops what was worked out from the old values, and sets `prepared_` from `matrix_`.
  void prepare();
  /// Factors `prepared_`, with a new engine if the library changes. Returns the column at fault.
  std::optional<std::int64_t> factor_with(Library library, Pivots pivots);
  /// Sets `is_nearly_hermitian_` too. `given` has the precision in which the values came.
  bool suits_cholesky(const SparseArray& given);
  void factor_lu(std::string_view op);
  /// Called when new pivots have failed at column `fault`. Entries of very different sizes may be
  /// the cause, so it tries scaled factors before it throws that the matrix is singular.
  void rescale_or_fail(std::string_view op, std::int64_t fault);
  /// Factors again with better pivots: fresh ones after kept ones, and strict ones after fresh
  /// ones. Returns false if they are strict already.
  bool repivot(std::string_view op);

  /// The engine that can solve with the prepared matrix, or with its adjoint.
  Engine& engine_for(bool adjoint);
  /// One solve with the factors, unchecked. `b` has the dtype of the values.
  Array solve_once(const Array& b, bool adjoint);
  /// Solves, and improves the result until it satisfies the equations. Least squares, and Cholesky
  /// of an exactly Hermitian matrix, need no improving.
  Array solve_checked(const Array& b, bool adjoint);
  /// Rounding can leave a singular matrix with small pivots, and its solutions are then huge. If
  /// `x` is suspiciously large for `b`, this looks for a null vector, and throws if it finds one.
  void require_regular(const Array& b, const Array& x);
  const Equations& equations(bool adjoint);
  /// `found.x`, with solutions from scaled factors in the columns that `failed` lists. Throws if
  /// one is still unacceptable.
  Array mended(const Array& b, const Solutions& found, const Array& failed, bool adjoint);
  /// Whether one solve, with no refinement, is accurate for made-up unknowns of size `2^exponents`.
  bool has_good_pivots(const Array& exponents);
  SparseFactors::Determinant lu_determinant();

  Request request_;
  DType dtype_;
  SparseArray matrix_;
  /// What the engine factors. For QR its columns are scaled, and a wide matrix gives way to its
  /// adjoint unless the request allows deficiency.
  SparseArray prepared_;
  /// What QR's columns were divided by, as a column vector.
  Array scales_;
  // These are made on first use. Index 0 is for the matrix, and 1 for its adjoint.
  std::array<std::optional<Equations>, 2> equations_;
  std::array<std::optional<Rescaling>, 2> rescalings_;
  std::optional<SparseFactors::Determinant> lu_determinant_;

  Library library_ = Library::any_lu;
  std::unique_ptr<Engine> engine_;
  /// A host engine for what a GPU's cannot do: solves with the adjoint, and determinants. It is
  /// factored only when it is needed.
  std::unique_ptr<Engine> stand_by_;
  bool stand_by_is_current_ = false;

  Method method_ = Method::klu;
  Pivots pivots_ = Pivots::fresh;
  /// Whether `engine_` is a `ScaledEngine`, whose scales suit only the present values.
  bool is_scaled_ = false;
  /// Whether Cholesky's factors are of the lower triangle of a matrix whose upper one differs by
  /// rounding, so that solutions are refined against the whole.
  bool is_nearly_hermitian_ = false;
  bool passed_as_regular_ = false;
  double greatest_entry_ = 0;
  bool is_usable_ = false;
  std::int64_t repivot_count_ = 0;
  std::int64_t rank_ = 0;
};

}  // namespace ndfuse::sparse::detail
