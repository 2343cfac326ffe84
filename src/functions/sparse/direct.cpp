// The public direct solvers, such as `solve`, `lu` and `Factorization`. They check their arguments
// and leave the numerical work to `FactorState`.
#include "functions/linalg/condition.hpp"
#include "functions/linalg/stacks.hpp"
#include "functions/sparse/gradients.hpp"
#include "functions/sparse/systems.hpp"
#include "ndfuse/loops.hpp"

namespace ndfuse::sparse {
namespace {

using detail::FactorState;
using detail::SharedFactors;
using Use = SharedFactors::Use;

// `Library` starts with the values of `Method`, so a cast converts between them.
static_assert(static_cast<int>(Method::cusolver_rf) == static_cast<int>(Library::cusolver_rf));

std::unique_ptr<FactorState> factored(std::string_view op, const FactorState::Request& request,
                                      const SparseArray& a) {
  const ApiCall call(op, a.data());
  auto state = std::make_unique<FactorState>(op, request, a);
  state->factor(op, a);
  return state;
}

/// Checks `b`, which is a vector or a matrix, and solves for it in the dtype that the user expects.
Array solved(std::string_view op, const std::shared_ptr<SharedFactors>& shared, const Array& b,
             blas::Transpose trans) {
  linalg::require_valid(trans);
  std::optional<Use> use(std::in_place, *shared, op);
  FactorState& state = **use;
  state.require_usable(op);
  require_right_side(op, b, state.matrix().shape(trans == blas::Transpose::NoTrans ? 0 : 1),
                     state.matrix().device());
  const DType dtype = result_type(state.dtype(), inexact_dtype(b.dtype()));
  Array x = b.ndim() == 1 ? b(slice(), newaxis) : b;
  if (is_traced(b) || is_traced(state.matrix().data())) {
    const TracedFactors factors(shared, state);
    use.reset();
    x = factors.solve(x, trans);
  } else {
    x = state.solve(x, trans);
  }
  return as_dtype(b.ndim() == 1 ? x(slice(), 0) : x, dtype);
}

std::shared_ptr<SharedFactors> shared(std::unique_ptr<FactorState> state) {
  return std::make_shared<SharedFactors>(std::move(state));
}

void require_same_kind(std::string_view op, const FactorState& state, const Array& data) {
  require_on(op, data, state.matrix().device());
  if (is_complex(data.dtype()) && !is_complex(state.dtype()))
    fail<DTypeError>(op, ": the factors are real, and the new values ", data.dtype());
}

}  // namespace

std::string to_string(Method method) {
  constexpr std::array names = {"cholmod", "klu", "umfpack", "spqr", "cusolver_sp", "cusolver_rf"};
  if (method > Method::cusolver_rf)
    fail<ArgumentError>("there is no method ", static_cast<int>(method));
  return names[static_cast<std::size_t>(method)];
}

Method Factorization::method() const {
  const Use state(*shared_, "method");
  return state->method();
}

bool Factorization::is_usable() const {
  const Use state(*shared_, "is_usable");
  return state->is_usable();
}

std::int64_t Factorization::repivot_count() const {
  const Use state(*shared_, "repivot_count");
  return state->repivot_count();
}

Array Factorization::solve(const Array& b, const SolveOptions& options) const {
  return invoke("solve", {b}, [&] { return solved("solve", shared_, b, options.trans); });
}

linalg::SlogdetResult Factorization::slogdet() const {
  const ApiCall call("slogdet");
  const Use state(*shared_, "slogdet");
  state->require_usable("slogdet");
  require_square("slogdet", state->matrix());
  const auto both = [&]() -> autodiff::Arrays {
    const auto [sign, logarithm] = state->determinant();
    const DType dtype = state->dtype();
    const Device device = state->matrix().device();
    return {full({}, is_complex(dtype) ? Scalar(sign / std::abs(sign)) : Scalar(sign.real()),
                 {dtype, device}),
            full({}, logarithm, {real_part(dtype), device})};
  };
  const TracedFactors factors(shared_, *state);
  const autodiff::Arrays found = autodiff::with_joint_rule(
      std::array{factors.coefficients()}, both,
      [&](const autodiff::Arrays& results) { return factors.log_determinant_rule(results[0]); });
  return {found[0], found[1]};
}

Array Factorization::condition_estimate() const {
  const Use state(*shared_, "condition_estimate");
  const auto estimate = [&] {
    state->require_usable("condition_estimate");
    const SparseArray a = state->whole();
    if (a.nnz() == 0) return ones({}, {real_part(state->dtype()), a.device()});
    const Array inverse_norm = linalg::estimate_norm(
        a.device(), a.shape(0),
        [&](const Array& x, blas::Transpose trans) { return state->solve(x, trans); });
    return as_dtype(inverse_norm * ndfuse::max(sum(abs(a), {0})), real_part(state->dtype()));
  };
  return invoke("condition_estimate", {}, [&] {
    return autodiff::with_rule({state->matrix().data()}, estimate, [](const Array& /*result*/) {
      return autodiff::missing_rule("condition_estimate");
    });
  });
}

void Factorization::refactor(const SparseArray& a) {
  const ApiCall call("refactor", a.data());
  const Use state(*shared_, "refactor");
  require_same_kind("refactor", *state, a.data());
  const SparseArray old = state->matrix();
  if (a.shape() == old.shape() && a.nnz() == old.nnz()) {
    const SparseArray alike = sorted_by(a, by_columns(old));
    if (pattern_of(alike).equals(pattern_of(old)))
      return state->factor("refactor", old.with_data(alike.data()));
  }
  fail<ShapeError>("refactor: the pattern of ", a.nnz(), " entries in ", a.shape(),
                   " is not the one of ", old.nnz(), " in ", old.shape(),
                   " that was analysed; store zeros to keep it, or factor anew");
}

Array Factorization::solve_batch(const Array& data, const Array& b,
                                 const SolveOptions& options) const {
  constexpr std::string_view op = "solve_batch";
  return invoke(op, {data, b}, [&] {
    const auto [model, request, dtype] = [&] {
      const Use state(*shared_, op);
      require_same_kind(op, *state, data);
      return std::tuple(state->matrix(), state->request(),
                        result_type(state->dtype(), inexact_dtype(data.dtype())));
    }();
    if (data.ndim() != 2 || data.shape(1) != model.nnz())
      fail<ShapeError>(op, ": shape ", data.shape(), " is not that of sets of ", model.nnz(),
                       " values");
    if (b.ndim() == 0 || b.ndim() > 3 || (b.ndim() > 1 && b.shape(0) != data.shape(0)))
      fail<ShapeError>(op, ": shape ", b.shape(), " is no vector, and no batch of ", data.shape(0));
    Shape shape = {data.shape(0), model.shape(options.trans == blas::Transpose::NoTrans ? 1 : 0)};
    if (b.ndim() == 3) shape.push_back(b.shape(2));
    Array x = empty_on(b, shape, result_type(dtype, inexact_dtype(b.dtype())));
    evaluated_data(data);
    evaluated_data(b);
    // Each range has factors of its own, so this object's stay as they are and need not be locked.
    const auto solve_range = [&](std::int64_t begin, std::int64_t end) {
      const auto own = shared(std::make_unique<FactorState>(
          op, request, model.with_data(as_dtype(model.data(), dtype))));
      for (std::int64_t i = begin; i < end; ++i) {
        try {
          Use(*own, op)->factor(op, model.with_data(data(i)));
          x(i).assign(solved(op, own, b.ndim() == 1 ? b : b(i), options.trans));
        } catch (const LinAlgError& error) {
          raise(LinAlgError(text(error.what(), ", at batch index ", i), i, error.pivot()));
        }
      }
    };
    // Kept pivots make a result depend on those before it, so the ranges do not follow the threads.
    // Each pays for an analysis.
    constexpr std::int64_t shortest_range = 8;
    constexpr std::int64_t most_ranges = 16;
    if (is_traced(data) || is_traced(b) || capabilities(data).is_asynchronous)
      solve_range(0, data.shape(0));
    else
      parallel_for(data.shape(0), solve_range,
                   {std::max(shortest_range, ceil_div(data.shape(0), most_ranges))});
    return x;
  });
}

Factorization factorize(const SparseArray& a) {
  return detail::FactorAccess::make(factored("factorize", {}, a));
}

Array solve(const SparseArray& a, const Array& b) {
  return invoke("solve", {a.data(), b}, [&] {
    require_right_side("solve", b, a.shape(0), a.device());
    return solved("solve", shared(factored("solve", {}, a)), b, blas::Transpose::NoTrans);
  });
}

Factorization cholesky(const SparseArray& a) {
  return detail::FactorAccess::make(factored("cholesky", {Library::cholmod}, a));
}

Factorization lu(const SparseArray& a, const LUOptions& options) {
  if (options.method && (!capabilities(a.data()).has_suitesparse ||
                         (options.method != Method::klu && options.method != Method::umfpack)))
    fail<ArgumentError>("lu: ", to_string(*options.method), " cannot be chosen on ", a.device());
  return detail::FactorAccess::make(factored(
      "lu", {options.method ? static_cast<Library>(*options.method) : Library::any_lu}, a));
}

Factorization qr(const SparseArray& a) {
  return detail::FactorAccess::make(factored("qr", {Library::spqr}, a));
}

LstsqResult lstsq(const SparseArray& a, const Array& b) {
  const ApiCall call("lstsq", a.data(), b);
  require_right_side("lstsq", b, a.shape(0), a.device());
  require_finite("lstsq", a);
  std::unique_ptr<FactorState> state;
  try {
    state = factored("lstsq", {Library::spqr, a.shape(0) >= a.shape(1)}, a);
  } catch (const LinAlgError&) {
    // A wide matrix is first solved with its adjoint's factors, which give the least norm. If its
    // rank is not full those give no best fit, so the matrix itself is factored.
    state = factored("lstsq", {Library::spqr, true}, a);
  }
  const SparseArray matrix = state->matrix();
  const std::int64_t rank = state->rank();
  if (rank < std::min(a.shape(0), a.shape(1))) {
    for (const Array& operand : {a.data(), b}) require_untraced("lstsq of deficient rank", operand);
  }
  const Array x = solved("lstsq", shared(std::move(state)), b, blas::Transpose::NoTrans);
  const Array squares = ndfuse::square(ndfuse::abs(b - matmul(matrix, x)));
  return {x,
          as_dtype(ndfuse::sum(b.ndim() == 1 ? squares(slice(), newaxis) : squares, {0}),
                   real_part(x.dtype())),
          full({}, rank, {int64, a.device()})};
}

}  // namespace ndfuse::sparse
