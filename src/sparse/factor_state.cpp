#include "sparse/factor_state.hpp"

#include "backend/cpu/sparse/sparse.hpp"
#include "linalg/systems.hpp"
#include "ndfuse/evaluation.hpp"
#include "ndfuse/joining.hpp"
#include "sparse/systems.hpp"

namespace ndfuse::sparse::detail {
namespace {

// Backward errors, with each row in its own scale.
constexpr double worth_refining = 2e-15;
constexpr double worth_repivoting = 5e-14;
constexpr double unacceptable = 1e-10;

SparseArray adjoint_of(const SparseArray& a) {
  return a.T().with_data(linalg::conjugate(a.data()));
}

Array column_scales(const SparseArray& a) { return linalg::scales_for(sum(abs(a), {0})); }

bool suits_cholesky(const SparseArray& a) {
  return all(ndfuse::real(a.diagonal()) > 0) && is_hermitian(a);
}

}  // namespace

FactorState::FactorState(std::string_view op, const Request& request, const SparseArray& a)
    : request_(request),
      dtype_(inexact_dtype(a.dtype())),
      matrix_(a),
      scales_columns_(request.library == Library::spqr) {
  if (request.library != Library::spqr) require_square(op, a);
}

void FactorState::require_usable(std::string_view op) const {
  if (!is_usable_)
    raise(LinAlgError(text(op, ": the last refactor failed, so there are no factors"), 0, none));
}

SparseArray FactorState::whole() const {
  return library_ == Library::cholmod ? tril(matrix_) + adjoint_of(tril(matrix_, {-1})) : matrix_;
}

void FactorState::prepare() {
  equations_ = {};
  stand_by_is_current_ = pivots_are_proven_ = false;
  prepared_ = matrix_;
  // Only one of CHOLMOD's two methods would ignore the diagonal's imaginary parts, as LAPACK does.
  if (request_.library == Library::cholmod && is_complex(dtype_)) {
    prepared_ = matrix_.with_data(
        where(matrix_.row() == matrix_.col(), ndfuse::real(matrix_.data()), matrix_.data()));
  }
  if (!scales_columns_ || matrix_.nnz() == 0) return;
  if (matrix_.shape(0) < matrix_.shape(1) && !request_.allows_deficiency)
    prepared_ = adjoint_of(matrix_);
  // This keeps the columns' units from deciding the rank, or the libraries' scales of the rows.
  scales_ = column_scales(prepared_);
  prepared_ = prepared_ / scales_;
  scales_ = scales_(slice(), newaxis);
}

std::optional<std::int64_t> FactorState::factor_with(Library library, Pivots pivots) {
  if (!engine_ || library != library_) {
    engine_.reset();
    stand_by_.reset();
    library_ = library;
    const bool suits_gpu =
        prepared_.device() != Device{} && prepared_.shape(0) >= prepared_.shape(1);
    if (suits_gpu) engine_ = gpu_engine(library, prepared_);
    if (!engine_) engine_ = host_engine(library, prepared_);
  }
  auto fault = engine_->factor(prepared_, pivots);
  // cuSOLVER promises to report a zero pivot, but may take the root of a negative one.
  const auto has_nan_factor = [&] {
    const Array b = ones({prepared_.shape(0), 1}, {prepared_.dtype(), prepared_.device()});
    return library == Library::cholmod && !all(isfinite(solve_once(b, false)));
  };
  if (engine_->device() != Device{} && (fault ? request_.allows_deficiency : has_nan_factor())) {
    engine_ = host_engine(library, prepared_);
    fault = engine_->factor(prepared_, pivots);
  }
  if (fault && !request_.allows_deficiency) return fault;
  method_ = static_cast<Method>(engine_->factors().kind());
  if (fault) rank_ = engine_->factors().rank();
  return {};
}

void FactorState::factor(std::string_view op, const SparseArray& a) {
  const SparseArray snapshot = a.with_data(cast_copy(a.data(), result_type(dtype_, float64)));
  operand_of(snapshot.data());
  if (!all(isfinite(snapshot.data())))
    require_finite(op, request_.library == Library::cholmod ? tril(snapshot) : snapshot);
  is_usable_ = false;
  matrix_ = snapshot;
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
    const bool tries_cholesky =
        !request_.library && !scales_columns_ && (!engine_ || !is_lu()) && suits_cholesky(matrix_);
    if (!tries_cholesky || factor_with(Library::cholmod, Pivots::fresh)) factor_lu(op);
  }
  is_usable_ = true;
}

void FactorState::factor_lu(std::string_view op) {
  const Library library = request_.library.value_or(Library::any_lu);
  const bool keeps = engine_ && is_lu() && method_ != Method::umfpack && pivots_ != Pivots::strict;
  pivots_ = keeps ? Pivots::kept : Pivots::fresh;
  const auto fault = factor_with(library, pivots_);
  if (fault && keeps) repivot(op);
  else if (fault) rescale_or_fail(op, *fault);
}

void FactorState::rescale_or_fail(std::string_view op, std::int64_t fault) {
  // Scaling columns that are alike would only round an exact zero pivot away.
  constexpr double swamping = 0x1p26;
  const Array scales = column_scales(matrix_);
  if (scales_columns_ || ndfuse::max(scales) > swamping * ndfuse::min(scales)) {
    scales_columns_ = !scales_columns_;
    prepare();
    if (!factor_with(library_, pivots_)) return;
    scales_columns_ = false;
  }
  fail_at(op, fault, "is singular");
}

bool FactorState::has_good_pivots() {
  if (pivots_are_proven_) return true;
  const Array plain = 1 + ((positions(matrix_.device(), {matrix_.shape(0), 1}, {1, 0}) & 7) / 7.3);
  const Array known = concat({plain, plain / column_scales(matrix_)(slice(), newaxis)}, {1});
  const SparseArray& rows = equations(false).rows;
  const Array b = matmul(rows, known);
  const Array x = solve_once(b, false);
  const auto [overall, local] = backward_errors(b, x, b - matmul(rows, x), false);
  return pivots_are_proven_ =
             local <= unacceptable && (pivots_ != Pivots::kept || overall <= worth_repivoting);
}

bool FactorState::repivot(std::string_view op) {
  if (pivots_ == Pivots::strict) return false;
  pivots_ = pivots_ == Pivots::kept ? Pivots::fresh : Pivots::strict;
  ++repivot_count_;
  is_usable_ = stand_by_is_current_ = false;
  pivots_are_proven_ = false;
  if (const auto fault = factor_with(library_, pivots_)) rescale_or_fail(op, *fault);
  return is_usable_ = true;
}

bool FactorState::factor_better(std::string_view op) {
  if (pivots_ == Pivots::kept || scales_columns_) return repivot(op);
  ++repivot_count_;
  is_usable_ = false;
  scales_columns_ = true;
  prepare();
  const auto fault = factor_with(library_, pivots_);
  if (fault) rescale_or_fail(op, *fault);
  is_usable_ = true;
  return !fault || repivot(op);
}

Engine& FactorState::engine_for(bool adjoint) {
  if (!adjoint || engine_->device() == Device{}) return *engine_;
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
  const Array right = scales_columns_ && adjoint ? b / scales_ : b;
  const Array x = on_device(engine.solve(on_device(right, engine.device()), adjoint), b.device());
  return scales_columns_ && !adjoint ? x / scales_ : x;
}

const FactorState::Equations& FactorState::equations(bool adjoint) {
  std::optional<Equations>& kept = equations_[adjoint ? 1 : 0];
  if (kept) return *kept;
  const SparseArray rows = (adjoint ? adjoint_of(matrix_) : matrix_).tocsr();
  const Array unit = ones({rows.shape(1), 1}, {.device = rows.device()});
  const SparseArray moduli = abs(rows);
  return kept.emplace(rows, moduli, matmul(moduli, unit));
}

FactorState::Errors FactorState::backward_errors(const Array& b, const Array& x,
                                                 const Array& residual, bool adjoint) {
  const Equations& system = equations(adjoint);
  const Array sizes = ndfuse::abs(b);
  // Nothing is promised for a right side that is not finite.
  const Array counts = all(isfinite(sizes), {0, true});
  const auto worst = [&](const Array& terms) {
    return compound([&] {
      const Array errors = where(residual == 0, 0, ndfuse::abs(residual) / (terms + sizes));
      return ndfuse::max(where(counts, where(isnan(errors), infinity, errors), 0));
    });
  };
  const Array overall = worst(system.row_norms * ndfuse::max(ndfuse::abs(x), {0, true}));
  const Array local = worst(matmul(system.moduli, ndfuse::abs(x)));
  eval(overall, local);
  return {overall.item<double>(), local.item<double>()};
}

FactorState::Errors FactorState::refine(const Array& b, Array& x, bool adjoint) {
  constexpr int most_steps = 4;
  const SparseArray& rows = equations(adjoint).rows;
  Array residual = b - matmul(rows, x);
  Errors errors = backward_errors(b, x, residual, adjoint);
  for (int step = 0;
       step < most_steps && (errors.overall > worth_refining || errors.local > unacceptable);
       ++step) {
    const Array trial = x + solve_once(residual, adjoint);
    residual = b - matmul(rows, trial);
    const Errors next = backward_errors(b, trial, residual, adjoint);
    const bool is_better = errors.overall > worth_refining
                               ? next.overall < errors.overall
                               : next.overall <= worth_refining && next.local < errors.local;
    if (!is_better) break;
    x = trial;
    errors = next;
  }
  return errors;
}

Array FactorState::solve_checked(const Array& b, bool adjoint) {
  if (library_ == Library::cholmod) return solve_once(b, false);
  if (library_ == Library::spqr) {
    const bool is_turned = prepared_.shape() != matrix_.shape();
    return solve_once(b, adjoint != is_turned);
  }
  for (;;) {
    Array x = solve_once(b, adjoint);
    const auto [error, local] = refine(b, x, adjoint);
    if (error <= worth_repivoting && (local <= unacceptable || has_good_pivots())) return x;
    if (error <= worth_repivoting ? factor_better("solve") : repivot("solve")) continue;
    if (error <= unacceptable) return x;
    raise(
        LinAlgError("solve: the matrix is too near to singular, or its factors grow too much, for "
                    "any solution to satisfy the equations",
                    0, none));
  }
}

Array FactorState::solve(const Array& given, blas::Transpose trans) {
  const bool adjoint = trans != blas::Transpose::NoTrans;
  const DType dtype = result_type(matrix_.dtype(), given.dtype());
  if (rank_ == 0 || given.size() == 0)
    return zeros({matrix_.shape(adjoint ? 0 : 1), given.shape(1)}, {dtype, given.device()});
  const Array b = as_dtype(given, dtype);
  if (dtype != matrix_.dtype()) {
    const Array parts = solve_checked(concat({ndfuse::real(b), ndfuse::imag(b)}, {1}), adjoint);
    return parts(slice(), slice(0, b.shape(1))) +
           (parts(slice(), slice(b.shape(1), none)) * std::complex(0.0, 1.0));
  }
  if (trans != blas::Transpose::Trans) return solve_checked(b, adjoint);
  return linalg::conjugate(solve_checked(linalg::conjugate(b), true));
}

SparseFactors::Determinant FactorState::determinant() {
  if (rank_ == 0) return {};
  // Refinement can mend a solution that poor pivots gave, but not a determinant.
  while (is_lu() && !has_good_pivots() && factor_better("slogdet")) {
  }
  if (auto own = backend::cpu::determinant_of(engine_for(true).factors())) {
    if (scales_columns_) own->log_modulus += ndfuse::sum(ndfuse::log(scales_)).item<double>();
    return *own;
  }
  // SPQR does not give the sign of Q's.
  FactorState lu("slogdet", {Library::any_lu}, matrix_);
  lu.factor("slogdet", matrix_);
  return lu.determinant();
}

}  // namespace ndfuse::sparse::detail
