// The members that `LU`, `Cholesky`, `LDL` and `QR` share, written once in terms of `Factors`.
#include "functions/linalg/condition.hpp"
#include "functions/linalg/factors.hpp"

namespace ndfuse::linalg {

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
    return right.shaped(
        as_dtype(factors().solve(right.copy_as(working_dtype(dtype)), options.trans), dtype));
  });
}

SlogdetResult Factorization::slogdet() const {
  const ApiCall call("slogdet");
  require_square("slogdet", factors().outline);
  return slogdet_of(factors().pivots(), factors().dtype);
}

Array Factorization::condition_estimate() const {
  return invoke("condition_estimate", {}, [&] {
    const Array& a = factors().outline;
    const DType dtype = working_dtype(factors().dtype);
    const Shape batch = batch_of(a);
    if (a.size() == 0) return ones(batch, {real_part(factors().dtype), a.device()});
    const auto solved = [&](const Array& x, Transpose trans) {
      return factors().solve_square(column_copy(x, dtype, batch), trans);
    };
    return as_dtype(estimate_norm(a.device(), a.shape(-1), solved) * factors().norm,
                    real_part(factors().dtype));
  });
}

}  // namespace ndfuse::linalg
