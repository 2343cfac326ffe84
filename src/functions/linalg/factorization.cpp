// The members that `LU`, `Cholesky`, `LDL` and `QR` share, written once in terms of `Factors`.
#include "functions/linalg/condition.hpp"
#include "functions/linalg/factors.hpp"

namespace ndfuse::linalg {
namespace {

/// `factors->solve`, in `dtype`, with a rule that uses the same factors.
Array traced_solve(const std::shared_ptr<const detail::Factors>& factors, const Array& b,
                   DType dtype, Transpose trans) {
  if (trans == Transpose::Trans && is_complex(dtype))
    return conj(traced_solve(factors, conj(b), dtype, Transpose::ConjTrans));
  const auto system = std::make_shared<autodiff::LinearSystem>();
  system->solve = [factors, dtype](const Array& right, bool turns) {
    const RightSide side("solve", factors->outline, right.shape(-2), right);
    return factors->solve(side.copy_as(dtype), turns ? Transpose::ConjTrans : Transpose::NoTrans);
  };
  system->times = [](const Array& a, const Array& x, bool turns) {
    return matmul(turns ? adjoint(a) : a, x);
  };
  return autodiff::solve_system(system, factors->matrix(), b, trans != Transpose::NoTrans);
}

}  // namespace

void detail::Factors::describe(const Array& a, const Array& column_sums) {
  dtype = inexact_dtype(a.dtype());
  outline = broadcast_to(empty_on(a, {}, bool_), a.shape());
  norm = vector_norm(column_sums, {.axis = -1, .ord = infinity});
  evaluated_data(norm);
}

Array Factorization::solve(const Array& b, const SolveOptions& options) const {
  return invoke("solve", {b}, [&] {
    require_valid(options.trans);
    const Array& a = factors().outline;
    const RightSide right("solve", a, a.shape(options.trans == Transpose::NoTrans ? -2 : -1), b);
    const DType dtype = result_type(factors().dtype, inexact_dtype(b.dtype()));
    if (is_traced(b) || is_traced(factors().matrix())) {
      return right.shaped(as_dtype(
          traced_solve(factors_, right.matrices(), working_dtype(dtype), options.trans), dtype));
    }
    return right.shaped(
        as_dtype(factors().solve(right.copy_as(working_dtype(dtype)), options.trans), dtype));
  });
}

SlogdetResult Factorization::slogdet() const {
  const ApiCall call("slogdet");
  require_square("slogdet", factors().outline);
  const SlogdetResult found = slogdet_of(factors().pivots(), factors().dtype);
  const Array a = factors().matrix();
  const Arrays both = autodiff::with_joint_rule(
      {&a, 1}, [&] { return Arrays{found.sign, found.logabsdet}; },
      [&](const Arrays& results) { return log_determinant_rule(a, results[0]); });
  return {both[0], both[1]};
}

Array Factorization::condition_estimate() const {
  const auto estimate = [&] {
    const Array& a = factors().outline;
    const DType dtype = working_dtype(factors().dtype);
    const Shape batch = batch_of(a);
    if (a.size() == 0) return ones(batch, {real_part(factors().dtype), a.device()});
    const auto solved = [&](const Array& x, Transpose trans) {
      return factors().solve_square(column_copy(x, dtype, batch), trans);
    };
    return as_dtype(estimate_norm(a.device(), a.shape(-1), solved) * factors().norm,
                    real_part(factors().dtype));
  };
  return invoke("condition_estimate", {}, [&] {
    return autodiff::with_rule({factors().matrix()}, estimate, [](const Array& /*result*/) {
      return autodiff::missing_rule("condition_estimate");
    });
  });
}

}  // namespace ndfuse::linalg
