// `solve`, `inv`, `det` and the other functions of square matrices that keep no factor object.
// Small matrices on the CPU go to ndfuse's own kernels, and the rest to LAPACK or cuSOLVER.
#include "functions/linalg/systems.hpp"
#include "ndfuse/joining.hpp"

namespace ndfuse::linalg {
namespace {

/// `inv(a) @ b` by the kernel for small matrices, or `inv(a)` if `b` is empty. `shape` is that of
/// the result.
Array solve_small(std::string_view op, const Array& a, const Array& b, const Shape& shape,
                  DType dtype) {
  Array x = empty_on(a, shape, dtype);
  auto fault = run({Routine::small_solve}, {as_dtype(a, dtype), b, x});
  if (!fault) return x;
  require_finite(op, a);
  // The fault's index counts in the broadcast batch, and the error must name a matrix of `a`.
  const Shape batch = batch_of(a);
  const Array places = broadcast_to(positions({}, batch, dense_strides(batch)), batch_of(x));
  fault->index = flattened(places)(fault->index).item<std::int64_t>();
  require_regular(op, a, fault);
  return x;
}

Array solved(std::string_view op, const Array& a, const RightSide& b, DType dtype) {
  const Array& given = b.matrices();
  if (is_small(a) && is_small(given) && given.size() > 0) {
    return solve_small(op, a, as_dtype(given, dtype),
                       joined(b.batch(), {given.shape(-2), given.shape(-1)}), dtype);
  }
  const Packed lu = pivoted_factors(op, Routine::lu, a, dtype);
  Array x = b.copy_as(dtype);
  run({Routine::lu_solve}, {lu.factors, lu.values, x});
  return x;
}

/// Numbers along the last axis whose product is the determinant of each matrix.
Array determinant_pivots(std::string_view op, const Array& x) {
  require_square(op, x);
  const DType dtype = working_dtype(x.dtype());
  const std::int64_t n = x.shape(-1);
  if (is_small(x)) {
    const Array pivots = empty_on(x, joined(batch_of(x), {1, n}), dtype);
    run({Routine::small_determinant}, {.a = as_dtype(x, dtype), .out = pivots});
    return pivots(ellipsis, 0, slice());
  }
  require_fitting(op, {Routine::lu}, x);
  const Packed lu = {column_copy(x, dtype), empty_columns(x, batch_of(x), n, 1, int32)};
  // A matrix that is not finite is factored as zeros, and gets NaN for its pivots.
  const Array is_finite = all(isfinite(lu.factors), {{-2, -1}, true});
  if (!all(is_finite)) lu.factors.assign(where(is_finite, lu.factors, 0));
  run({Routine::lu}, {.out = lu.factors, .values = lu.values});
  return copy(where(is_finite(ellipsis, 0), signed_pivots(lu), not_a_number));
}

}  // namespace

Array solve(const Array& x1, const Array& x2) {
  return invoke("solve", {x1, x2}, [&] {
    require_square("solve", x1);
    const RightSide b("solve", x1, x1.shape(-2), x2);
    const DType dtype = result_type(inexact_dtype(x1.dtype()), inexact_dtype(x2.dtype()));
    return b.shaped(as_dtype(solved("solve", x1, b, working_dtype(dtype)), dtype));
  });
}

Array inv(const Array& x) {
  return invoke("inv", {x}, [&] {
    require_square("inv", x);
    const DType dtype = working_dtype(x.dtype());
    const std::int64_t n = x.shape(-1);
    if (is_small(x))
      return as_dtype(solve_small("inv", x, {}, x.shape(), dtype), inexact_dtype(x.dtype()));
    const Packed lu = pivoted_factors("inv", Routine::lu, x, dtype);
    const Array inverse = empty_columns(x, batch_of(x), n, n, dtype);
    inverse.assign(0);
    diagonal(inverse).assign(1);
    run({Routine::lu_solve}, {lu.factors, lu.values, inverse});
    return as_dtype(inverse, inexact_dtype(x.dtype()));
  });
}

Array solve_triangular(const Array& a, const Array& b, const SolveTriangularOptions& options) {
  constexpr std::string_view op = "solve_triangular";
  return invoke(op, {a, b}, [&] {
    require_square(op, a);
    require_fitting(op, {Routine::trsm}, a);
    const RightSide right(op, a, a.shape(-2), b);
    const std::int64_t skipped = options.unit_diagonal ? 1 : 0;
    require_finite(op, options.lower ? tril(a, {-skipped}) : triu(a, {skipped}));
    if (!options.unit_diagonal) require_nonzero_diagonal(op, a);
    const DType dtype = result_type(inexact_dtype(a.dtype()), inexact_dtype(b.dtype()));
    const Array x = right.copy_as(working_dtype(dtype));
    substitute(a, options.lower ? Uplo::Lower : Uplo::Upper, x,
               options.unit_diagonal ? Diag::Unit : Diag::NonUnit);
    return right.shaped(as_dtype(x, dtype));
  });
}

Array cholesky(const Array& x, const CholeskyOptions& options) {
  return invoke("cholesky", {x}, [&] {
    require_square("cholesky", x);
    const Array lower =
        cholesky_factor("cholesky", options.upper ? x.mT() : x, working_dtype(x.dtype()));
    return as_dtype(options.upper ? lower.mT() : lower, inexact_dtype(x.dtype()));
  });
}

Array det(const Array& x) {
  return invoke("det", {x}, [&] {
    const Array pivots = determinant_pivots("det", x);
    const DType dtype = pivots.dtype();
    // The direct product keeps the most digits, so it is used where no partial product can leave
    // the normal range. `range` is minus the logarithm of the least normal number.
    const double range = real_part(dtype) == float32 ? 87 : 708;
    const Array logs = log(abs(pivots));
    const Array plain = prod(pivots, {-1});
    const Array in_range = sum(abs(logs), {-1}) < range;
    if (!capabilities(x).is_asynchronous && all(in_range))
      return as_dtype(plain, inexact_dtype(x.dtype()));
    const auto [direction, logarithm] = slogdet_of(pivots, dtype);
    return as_dtype(where(in_range, plain, direction * exp(logarithm)), inexact_dtype(x.dtype()));
  });
}

SlogdetResult slogdet(const Array& x) {
  const ApiCall call("slogdet", x);
  return slogdet_of(determinant_pivots("slogdet", x), inexact_dtype(x.dtype()));
}

}  // namespace ndfuse::linalg
