// Chooses among the engines, and falls back from one to another when factors or solutions fail.
#include "functions/sparse/factor_state.hpp"

#include "functions/array/complex_parts.hpp"
#include "functions/linalg/systems.hpp"
#include "functions/sparse/magnitudes.hpp"
#include "functions/sparse/systems.hpp"
#include "ndfuse/access.hpp"
#include "ndfuse/joining.hpp"

namespace ndfuse::sparse::detail {
namespace {

SparseArray adjoint_of(const SparseArray& a) {
  return a.T().with_data(linalg::conjugate(a.data()));
}

/// Whether some entries are so much greater than others that they could swamp them.
bool is_badly_scaled(const SparseArray& a) {
  const Array sizes = ndfuse::abs(a.data());
  return static_cast<bool>(ndfuse::max(sizes) >
                           0x1p20 * ndfuse::min(where(sizes > 0, sizes, infinity)));
}

/// The likely sizes of the unknowns, as exponents of two, for a right side of ones.
std::optional<Array> typical_exponents(const SparseArray& a) {
  return likely_exponents(a, ones({a.shape(0)}, {.device = a.device()}));
}

}  // namespace

FactorState::FactorState(std::string_view op, const Request& request, const SparseArray& a)
    : request_(request), dtype_(inexact_dtype(a.dtype())), matrix_(a) {
  if (request.library != Library::spqr) require_square(op, a);
}

void FactorState::require_usable(std::string_view op) const {
  if (!is_usable_)
    raise(LinAlgError(text(op, ": the last refactor failed, so there are no factors"), 0, none));
}

SparseArray FactorState::whole() const {
  return request_.library == Library::cholmod ? tril(matrix_) + adjoint_of(tril(matrix_, {-1}))
                                              : matrix_;
}

void FactorState::prepare() {
  equations_ = {};
  rescalings_ = {};
  lu_determinant_ = {};
  is_nearly_hermitian_ = passed_as_regular_ = false;
  stand_by_is_current_ = false;
  prepared_ = matrix_;
  // LAPACK ignores the diagonal's imaginary parts, but only one of CHOLMOD's two methods does. So
  // they are dropped here.
  if (request_.library == Library::cholmod && is_complex(dtype_)) {
    prepared_ = matrix_.with_data(
        where(matrix_.row() == matrix_.col(), ndfuse::real(matrix_.data()), matrix_.data()));
  }
  if (request_.library != Library::spqr || matrix_.nnz() == 0) return;
  if (matrix_.shape(0) < matrix_.shape(1) && !request_.allows_deficiency)
    prepared_ = adjoint_of(matrix_);
  // Scaling the columns keeps their units from deciding the rank.
  scales_ = linalg::scales_for(sum(abs(prepared_), {0}));
  prepared_ = prepared_ / scales_;
  scales_ = scales_(slice(), newaxis);
}

std::optional<std::int64_t> FactorState::factor_with(Library library, Pivots pivots) {
  if (!engine_ || library != library_) {
    engine_.reset();
    stand_by_.reset();
    library_ = library;
    const bool suits_cusolver =
        !capabilities(prepared_.data()).has_suitesparse && prepared_.shape(0) >= prepared_.shape(1);
    if (suits_cusolver) engine_ = cusolver_engine(library, prepared_);
    if (!engine_) engine_ = host_engine(library, prepared_);
  }
  auto fault = engine_->factor(prepared_, pivots);
  // cuSOLVER promises to report a zero pivot, but may take the square root of a negative one. A
  // trial solve shows the NaN, and the host then takes over, as it does for deficient QR.
  const auto has_nan_factor = [&] {
    const Array b = ones({prepared_.shape(0), 1}, {prepared_.dtype(), prepared_.device()});
    return library == Library::cholmod && !all(isfinite(solve_once(b, false)));
  };
  if (!engine_->is_suitesparse() && (fault ? request_.allows_deficiency : has_nan_factor())) {
    engine_ = host_engine(library, prepared_);
    fault = engine_->factor(prepared_, pivots);
  }
  if (fault && !request_.allows_deficiency) return fault;
  method_ = static_cast<Method>(engine_->factors().kind());
  if (fault) rank_ = engine_->factors().rank();
  return {};
}

bool FactorState::suits_cholesky(const SparseArray& given) {
  if (!all(ndfuse::real(matrix_.diagonal()) > 0)) return false;
  const Hermitian found = how_hermitian(given);
  is_nearly_hermitian_ = found == Hermitian::nearly;
  return found != Hermitian::no;
}

void FactorState::factor(std::string_view op, const SparseArray& a) {
  const SparseArray snapshot = a.with_data(cast_copy(a.data(), result_type(dtype_, float64)));
  // The snapshot is what a gradient goes through. Nothing that is made from it here is traced.
  const autodiff::Untraced scope;
  evaluated_data(snapshot.data());
  const double greatest =
      a.nnz() > 0 ? ndfuse::max(ndfuse::abs(snapshot.data())).item<double>() : 0;
  if (!std::isfinite(greatest))
    require_finite(op, request_.library == Library::cholmod ? tril(snapshot) : snapshot);
  is_usable_ = false;
  matrix_ = snapshot;
  greatest_entry_ = greatest;
  prepare();
  rank_ = std::min(a.shape(0), a.shape(1));
  if (a.nnz() == 0) {
    // No library takes a matrix with no entries.
    if (rank_ > 0 && !request_.allows_deficiency) fail_at(op, 0, "is singular");
    rank_ = 0;
  } else if (request_.library == Library::spqr) {
    if (const auto fault = factor_with(Library::spqr, Pivots::fresh)) {
      if (a.shape(0) >= a.shape(1)) fail_at(op, *fault, "is short of full rank");
      raise(LinAlgError(text(op, ": the matrix is short of full rank at row ", *fault), 0, fault));
    }
  } else if (request_.library == Library::cholmod) {
    if (const auto fault = factor_with(Library::cholmod, Pivots::fresh))
      fail_at(op, *fault, "is not positive definite");
  } else {
    const bool tries_cholesky = !request_.library && (!engine_ || !is_lu()) && suits_cholesky(a);
    if (!tries_cholesky || factor_with(Library::cholmod, Pivots::fresh)) factor_lu(op);
  }
  is_usable_ = true;
}

void FactorState::factor_lu(std::string_view op) {
  const Library library = request_.library.value_or(Library::any_lu);
  if (std::exchange(is_scaled_, false)) engine_.reset();
  const bool keeps = engine_ && is_lu() && method_ != Method::umfpack && pivots_ != Pivots::strict;
  pivots_ = keeps ? Pivots::kept : Pivots::fresh;
  const auto fault = factor_with(library, pivots_);
  if (fault && keeps) repivot(op);
  else if (fault) rescale_or_fail(op, *fault);
}

void FactorState::rescale_or_fail(std::string_view op, std::int64_t fault) {
  // If the entries are of like sizes, scaling would only hide an exact zero pivot by rounding.
  const auto exponents = is_badly_scaled(matrix_) ? typical_exponents(matrix_) : none;
  if (!exponents) fail_at(op, fault, "is singular");
  auto scaled = std::make_unique<ScaledEngine>(library_, matrix_, *exponents);
  if (scaled->factor(matrix_, Pivots::strict) || scaled->seems_singular())
    fail_at(op, fault, "is singular");
  engine_ = std::move(scaled);
  is_scaled_ = true;
  pivots_ = Pivots::strict;
  method_ = static_cast<Method>(engine_->factors().kind());
}

bool FactorState::repivot(std::string_view op) {
  if (pivots_ == Pivots::strict) return false;
  pivots_ = pivots_ == Pivots::kept ? Pivots::fresh : Pivots::strict;
  ++repivot_count_;
  is_usable_ = stand_by_is_current_ = false;
  if (const auto fault = factor_with(library_, pivots_)) rescale_or_fail(op, *fault);
  return is_usable_ = true;
}

Engine& FactorState::engine_for(bool adjoint) {
  if (!adjoint || engine_->is_suitesparse()) return *engine_;
  if (!stand_by_) stand_by_ = host_engine(library_, prepared_);
  if (!stand_by_is_current_) {
    if (const auto fault =
            stand_by_->factor(prepared_, pivots_ == Pivots::kept ? Pivots::fresh : pivots_))
      fail_at("solve", *fault, "is singular");
    stand_by_is_current_ = true;
  }
  return *stand_by_;
}

Array FactorState::solve_once(const Array& b, bool adjoint) {
  Engine& engine = engine_for(adjoint);
  const bool has_scales = library_ == Library::spqr;
  const Array right = has_scales && adjoint ? b / scales_ : b;
  const Array x = on_device(engine.solve(on_device(right, engine.device()), adjoint), b.device());
  return has_scales && !adjoint ? x / scales_ : x;
}

const Equations& FactorState::equations(bool adjoint) {
  std::optional<Equations>& kept = equations_[adjoint ? 1 : 0];
  return kept ? *kept : kept.emplace(adjoint ? adjoint_of(matrix_) : whole());
}

void FactorState::require_regular(const Array& b, const Array& x) {
  constexpr double suspect_growth = 1e10;
  constexpr double rounding = 16 * std::numeric_limits<double>::epsilon();
  if (passed_as_regular_) return;
  const auto greatest = [](const Array& values) {
    return ndfuse::max(ndfuse::abs(values), {0, true});
  };
  if (!any(greatest(x) * greatest_entry_ > suspect_growth * greatest(b))) return;
  // Inverse iteration finds what the matrix nearly sends to 0. Elements that are only noise would
  // spoil the test of their own rows.
  Array z = 2 + cos(positions(x.device(), {x.shape(0), 1}, {1, 0}));
  const Equations& system = equations(false);
  for (int step = 0; step < 2; ++step) {
    const Array terms = matmul(abs(system.rows()), ndfuse::abs(z));
    z = solve_once(as_dtype(where(z == 0, 0, z / ndfuse::abs(z)) * terms, matrix_.dtype()), false);
    z = z / greatest(z);
    z = where(ndfuse::abs(z) < 1e-12, 0, z);
  }
  // By Oettli and Prager, a change of each entry by so many roundings would make it exactly
  // singular.
  const Array zero = zeros_like(z);
  if (all(isfinite(z)) && system.judged(zero, z).componentwise <= rounding)
    fail_at("solve", argmax(ndfuse::abs(z)).item<std::int64_t>(), "is singular");
  passed_as_regular_ = true;
}

Array FactorState::solve_checked(const Array& b, bool adjoint) {
  if (library_ == Library::cholmod && !is_nearly_hermitian_) {
    const Array x = solve_once(b, false);
    require_regular(b, x);
    return x;
  }
  // Least squares leave a residual, and so does a matrix that is short of full rank. So there is
  // nothing to check such a solution by.
  if (rank_ < std::max(matrix_.shape(0), matrix_.shape(1))) {
    const bool is_turned = prepared_.shape() != matrix_.shape();
    return solve_once(b, adjoint != is_turned);
  }
  for (;;) {
    const Solutions found = equations(adjoint).refined(b, [&](const Array& right) {
      return solve_once(right, adjoint && library_ != Library::cholmod);
    });
    require_regular(b, found.x);
    const bool has_grown = static_cast<bool>(any(found.rowwise > worth_repivoting));
    const Array fails = found.componentwise > worth_rescaling;
    if (!has_grown && !any(fails)) return found.x;
    if (is_lu() && (has_grown || pivots_ == Pivots::kept) && repivot("solve")) continue;
    return mended(b, found, nonzero(fails)[0], adjoint);
  }
}

Array FactorState::mended(const Array& b, const Solutions& found, const Array& failed,
                          bool adjoint) {
  std::optional<Rescaling>& rescaling = rescalings_[adjoint ? 1 : 0];
  if (!rescaling)
    rescaling.emplace(is_lu() ? library_ : Library::any_lu, equations(adjoint).rows());
  Array x = copy(found.x);
  for (const std::int64_t column : to_vector<std::int64_t>(failed)) {
    const Slice one = slice(column, column + 1);
    const Solutions better = rescaling->solve(
        b(slice(), one), {found.x(slice(), one), found.componentwise(one), found.rowwise(one)});
    if (better.componentwise > unacceptable) {
      raise(LinAlgError(
          "solve: no solution satisfies the equations: the matrix is too near to singular, its "
          "factors grow too much, or the unknowns overflow",
          0, none));
    }
    x(slice(), one).assign(better.x);
  }
  return x;
}

Array FactorState::solve(const Array& given, blas::Transpose trans) {
  const bool adjoint = trans != blas::Transpose::NoTrans;
  const DType dtype = result_type(matrix_.dtype(), given.dtype());
  if (rank_ == 0 || given.size() == 0)
    return zeros({matrix_.shape(adjoint ? 0 : 1), given.shape(1)}, {dtype, given.device()});
  const Array b = as_dtype(given, dtype);
  // Real factors solve for a complex `b` by taking its two parts as separate columns.
  if (dtype != matrix_.dtype()) {
    const Array parts = solve_checked(concat({ndfuse::real(b), ndfuse::imag(b)}, {1}), adjoint);
    return from_parts(parts(slice(), slice(0, b.shape(1))),
                      parts(slice(), slice(b.shape(1), none)));
  }
  if (trans != blas::Transpose::Trans) return solve_checked(b, adjoint);
  return linalg::conjugate(solve_checked(linalg::conjugate(b), true));
}

bool FactorState::has_good_pivots(const Array& exponents) {
  const Array plain = 2 + cos(positions(matrix_.device(), {matrix_.shape(0), 1}, {1, 0}));
  const Array known = times_power_of_two(plain, exponents(slice(), newaxis));
  const Equations& system = equations(false);
  const Array b = matmul(system.rows(), known);
  // A trial with numbers near overflow or underflow would prove nothing.
  if (!all(isfinite(b) & (ndfuse::abs(exponents(slice(), newaxis)) < 900))) return false;
  const Solutions found = system.judged(b, solve_once(b, false));
  return all(found.componentwise <= unacceptable) &&
         (pivots_ != Pivots::kept || all(found.rowwise <= worth_repivoting));
}

SparseFactors::Determinant FactorState::lu_determinant() {
  // Refinement can mend a solution that poor pivots gave, but not a determinant.
  const Array alike = zeros({matrix_.shape(0)}, {.device = matrix_.device()});
  const Array exponents =
      is_badly_scaled(matrix_) ? typical_exponents(matrix_).value_or(alike) : alike;
  while (!is_scaled_ && !has_good_pivots(exponents)) {
    if (pivots_ == Pivots::kept && repivot("slogdet")) continue;
    ScaledEngine scaled(library_, matrix_, exponents);
    if (const auto fault = scaled.factor(matrix_, Pivots::strict))
      fail_at("slogdet", *fault, "is singular");
    return scaled.determinant().value_or(SparseFactors::Determinant{});
  }
  return engine_for(true).determinant().value_or(SparseFactors::Determinant{});
}

SparseFactors::Determinant FactorState::determinant() {
  if (rank_ == 0) return {};
  if (is_lu())
    return lu_determinant_ ? *lu_determinant_ : lu_determinant_.emplace(lu_determinant());
  if (const auto own = engine_for(true).determinant()) return *own;
  // SPQR does not give the sign of Q's determinant, so the matrix is factored again by LU.
  FactorState lu("slogdet", {Library::any_lu}, matrix_);
  lu.factor("slogdet", matrix_);
  return lu.determinant();
}

}  // namespace ndfuse::sparse::detail
