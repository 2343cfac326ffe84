// `solve`, `inv`, `det` and the other functions of square matrices that keep no factor object.
// Small matrices on the CPU go to ndfuse's own kernels, and the rest to LAPACK or cuSOLVER.
#include "functions/linalg/gradients.hpp"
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

/// `solved`, with a rule that uses the same factors. Small matrices are factored again.
Array solved_with_rule(const Array& a, const RightSide& b, DType dtype) {
  autodiff::LinearSystem system;
  if (is_small(a) && is_small(b.matrices())) {
    system.solve = [saved = Saved(a), dtype](const Array& right, bool turns) {
      const Array matrix = turns ? adjoint(*saved) : *saved;
      return solved("solve", matrix, RightSide("solve", matrix, matrix.shape(-2), right), dtype);
    };
  } else {
    system.solve = [lu = autodiff::untraced([&] {
                      return pivoted_factors("solve", Routine::lu, a, dtype);
                    })](const Array& right, bool turns) {
      const DType own = lu.factors.dtype();
      const Transpose flag = is_complex(own) ? Transpose::ConjTrans : Transpose::Trans;
      Array x = RightSide("solve", lu.factors, right.shape(-2), right).copy_as(own);
      run({.routine = Routine::lu_solve, .trans = turns ? flag : Transpose::NoTrans},
          {lu.factors, lu.values, x});
      return x;
    };
  }
  return autodiff::solve_system(std::make_shared<autodiff::LinearSystem>(std::move(system)), a,
                                b.matrices(), false);
}

Array inverse_of(const Array& x) {
  const DType dtype = working_dtype(x.dtype());
  const std::int64_t n = x.shape(-1);
  if (is_small(x)) return solve_small("inv", x, {}, x.shape(), dtype);
  const Packed lu = pivoted_factors("inv", Routine::lu, x, dtype);
  Array inverse = empty_columns(x, batch_of(x), n, n, dtype);
  inverse.assign(0);
  diagonal(inverse).assign(1);
  run({Routine::lu_solve}, {lu.factors, lu.values, inverse});
  return inverse;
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
  const Array info = empty_on(x, joined(batch_of(x), {1, 1}), int32);
  const auto fault = run({Routine::lu}, {.out = lu.factors, .values = lu.values, .info = info});
  // After a zero pivot, cuSOLVER and cuBLAS may leave NaN in the rest of the factors.
  const Array pivots =
      fault ? where(info(ellipsis, 0) == 0, signed_pivots(lu), 0) : signed_pivots(lu);
  return copy(where(is_finite(ellipsis, 0), pivots, not_a_number));
}

Array determinant(const Array& x) {
  const Array pivots = determinant_pivots("det", x);
  const DType dtype = pivots.dtype();
  // The direct product keeps the most digits, so it is used where no partial product can leave
  // the normal range. `range` is minus the logarithm of the least normal number.
  const double range = real_part(dtype) == float32 ? 87 : 708;
  const Array logs = log(abs(pivots));
  Array plain = prod(pivots, {-1});
  const Array in_range = sum(abs(logs), {-1}) < range;
  if (!capabilities(x).is_asynchronous && all(in_range)) return plain;
  const auto [direction, logarithm] = slogdet_of(pivots, dtype);
  return where(in_range, plain, direction * exp(logarithm));
}

}  // namespace

Array solve(const Array& x1, const Array& x2) {
  return invoke("solve", {x1, x2}, [&] {
    require_square("solve", x1);
    const RightSide b("solve", x1, x1.shape(-2), x2);
    const DType dtype = result_type(inexact_dtype(x1.dtype()), inexact_dtype(x2.dtype()));
    const Array x = is_traced(x1) || is_traced(x2) ? solved_with_rule(x1, b, working_dtype(dtype))
                                                   : solved("solve", x1, b, working_dtype(dtype));
    return b.shaped(as_dtype(x, dtype));
  });
}

Array inv(const Array& x) {
  return invoke("inv", {x}, [&] {
    require_square("inv", x);
    return as_dtype(autodiff::with_rule(
                        {x}, [&] { return inverse_of(x); }, inverse_rule),
                    inexact_dtype(x.dtype()));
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
    const Uplo uplo = options.lower ? Uplo::Lower : Uplo::Upper;
    const Diag diag = options.unit_diagonal ? Diag::Unit : Diag::NonUnit;
    return right.shaped(as_dtype(substituted(a, uplo, diag, right, working_dtype(dtype)), dtype));
  });
}

Array cholesky(const Array& x, const CholeskyOptions& options) {
  return invoke("cholesky", {x}, [&] {
    require_square("cholesky", x);
    const Array a = options.upper ? x.mT() : x;
    const Array lower = autodiff::with_rule(
        {a}, [&] { return cholesky_factor("cholesky", a, working_dtype(x.dtype())); },
        cholesky_rule);
    return as_dtype(options.upper ? lower.mT() : lower, inexact_dtype(x.dtype()));
  });
}

Array det(const Array& x) {
  return invoke("det", {x}, [&] {
    const Array value = autodiff::with_rule(
        {x}, [&] { return determinant(x); }, std::bind_front(determinant_rule, x));
    return as_dtype(value, inexact_dtype(x.dtype()));
  });
}

SlogdetResult slogdet(const Array& x) {
  const ApiCall call("slogdet", x);
  const Arrays both = autodiff::with_joint_rule(
      {&x, 1},
      [&]() -> Arrays {
        auto [sign, size] = slogdet_of(determinant_pivots("slogdet", x), inexact_dtype(x.dtype()));
        return {std::move(sign), std::move(size)};
      },
      [&](const Arrays& results) { return log_determinant_rule(x, results[0]); });
  return {both[0], both[1]};
}

}  // namespace ndfuse::linalg
