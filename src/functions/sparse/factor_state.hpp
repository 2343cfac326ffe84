#pragma once

#include "functions/sparse/rescaling.hpp"
#include "ndfuse/sparse_direct.hpp"

namespace ndfuse::sparse::detail {

/// The factors of one matrix, for one thread at a time.
class FactorState {
 public:
  struct Request {
    /// With none, Cholesky is used while the values allow it.
    std::optional<Library> library = std::nullopt;
    /// For QR, with more rows than columns or as many.
    bool allows_deficiency = false;
  };

  /// It has no factors until `factor` is called.
  FactorState(std::string_view op, const Request& request, const SparseArray& a);

  /// `a` has the pattern and order of `matrix()`. If its values are not finite, nothing changes.
  void factor(std::string_view op, const SparseArray& a);
  /// `b` is a matrix. The result is in double precision.
  Array solve(const Array& b, blas::Transpose trans);
  SparseFactors::Determinant determinant();
  /// The matrix that the factors stand for: of Cholesky's, both triangles.
  SparseArray whole() const;

  const Request& request() const noexcept { return request_; }
  /// With the values that were factored last, in double precision.
  const SparseArray& matrix() const noexcept { return matrix_; }
  /// Of the first matrix, made inexact.
  DType dtype() const noexcept { return dtype_; }
  Method method() const noexcept { return method_; }
  bool is_usable() const noexcept { return is_usable_; }
  std::int64_t repivot_count() const noexcept { return repivot_count_; }
  std::int64_t rank() const noexcept { return rank_; }
  void require_usable(std::string_view op) const;

 private:
  bool is_lu() const noexcept { return library_ != Library::cholmod && library_ != Library::spqr; }
  /// For QR, the tall one of the matrix and its adjoint, with its columns scaled.
  void prepare();
  std::optional<std::int64_t> factor_with(Library library, Pivots pivots);
  void factor_lu(std::string_view op);
  /// After new pivots have met a `fault`, which entries of unlike sizes may have caused.
  void rescale_or_fail(std::string_view op, std::int64_t fault);
  /// Chooses the pivots anew, and more strictly if they are new already. False if it has before.
  bool repivot(std::string_view op);

  /// The engine that can solve with the prepared matrix, or with its adjoint.
  Engine& engine_for(bool adjoint);
  /// `b` has the dtype of the values.
  Array solve_once(const Array& b, bool adjoint);
  Array solve_checked(const Array& b, bool adjoint);
  const Equations& equations(bool adjoint);
  /// `found.x`, with better solutions for the columns that are `failed`. Throws if there are none.
  Array mended(const Array& b, const Solutions& found, const Array& failed, bool adjoint);
  /// Tries a solve for known unknowns of these sizes, with no refinement.
  bool has_good_pivots(const Array& exponents);
  SparseFactors::Determinant lu_determinant();

  Request request_;
  DType dtype_;
  SparseArray matrix_;
  SparseArray prepared_;
  /// Of QR's columns, as a column.
  Array scales_;
  // For the matrix and for its adjoint.
  std::array<std::optional<Equations>, 2> equations_;
  std::array<std::optional<Rescaling>, 2> rescalings_;
  std::optional<SparseFactors::Determinant> lu_determinant_;

  Library library_ = Library::any_lu;
  std::unique_ptr<Engine> engine_;
  /// Does on the host what a GPU's engine cannot. It is factored when it is needed.
  std::unique_ptr<Engine> stand_by_;
  bool stand_by_is_current_ = false;

  Method method_ = Method::klu;
  Pivots pivots_ = Pivots::fresh;
  /// Whether `engine_` is scaled for the present values.
  bool is_scaled_ = false;
  bool is_usable_ = false;
  std::int64_t repivot_count_ = 0;
  std::int64_t rank_ = 0;
};

}  // namespace ndfuse::sparse::detail
