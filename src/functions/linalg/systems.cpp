// Makes the column-major copies that LAPACK works on in place, runs the jobs, and turns their
// faults into errors.
#include "functions/linalg/systems.hpp"

#include "functions/linalg/blas_call.hpp"
#include "functions/linalg/gradients.hpp"
#include "ndfuse/joining.hpp"

namespace ndfuse::linalg {

Array scales_for(const Array& sizes) {
  const double highest = sizes.dtype() == float32 ? 120 : 1000;
  return where(sizes == 0, 1, pow(2, clip(round(log2(sizes)), -highest, highest)));
}

RightSide::RightSide(std::string_view op, const Array& a, std::int64_t rows, const Array& b)
    : op_(op), is_vector_(b.ndim() == 1), matrices_(is_vector_ ? b(slice(), newaxis) : b) {
  require_on(op, b, a.device());
  if (b.ndim() == 0 || matrices_.shape(-2) != rows) {
    fail<ShapeError>(op, ": a right side of shape ", b.shape(), " does not have the ", rows,
                     " rows that shape ", a.shape(), " needs");
  }
  batch_ = broadcast(op, batch_of(a), batch_of(matrices_));
}

Array RightSide::copy_as(DType dtype) const {
  if (matrices_.shape(-1) > ir::largest_int)
    fail<ShapeError>(op_, ": ", matrices_.shape(-1), " right sides are past 32-bit integers");
  return column_copy(matrices_, dtype, batch_);
}

Packed pivoted_factors(std::string_view op, Routine routine, const Array& x, DType dtype) {
  Packed packed = {checked_copy(op, {routine}, x, dtype),
                   empty_columns(x, batch_of(x), x.shape(-1), 1, int32)};
  require_regular(op, x, run({routine}, {.out = packed.factors, .values = packed.values}));
  return packed;
}

Packed householder_factors(std::string_view op, const Array& x, DType dtype) {
  Packed packed = {checked_copy(op, {Routine::qr}, x, dtype),
                   empty_columns(x, batch_of(x), std::min(x.shape(-2), x.shape(-1)), 1, dtype)};
  run({Routine::qr}, {.out = packed.factors, .values = packed.values});
  return packed;
}

Array cholesky_factor(std::string_view op, const Array& x, DType dtype) {
  if (is_small(x)) {
    Array lower = empty_on(x, x.shape(), dtype);
    const auto fault = run({Routine::small_cholesky}, {.a = as_dtype(x, dtype), .out = lower});
    if (fault) require_finite(op, tril(x));
    require_definite(op, x, fault);
    return lower;
  }
  const Array lower = checked_copy(op, {Routine::cholesky}, x, dtype);
  require_definite(op, x, run({Routine::cholesky}, {.out = lower}));
  return capabilities(x).cholesky_spoils_upper ? column_copy(tril(lower), dtype) : lower;
}

Array expanded_q(const Packed& qr, std::int64_t columns) {
  const Array& reflectors = qr.factors;
  Array q = empty_columns(reflectors, batch_of(reflectors), reflectors.shape(-2), columns,
                          reflectors.dtype());
  require_fitting("qr", {Routine::qr_expand}, q);
  const Slice first = slice(0, qr.values.shape(-2));
  if (reflectors.size() == 0) {
    q.assign(eye(q.shape(-2), columns, {.dtype = q.dtype(), .device = q.device()}));
  } else {
    q(ellipsis, first).assign(reflectors(ellipsis, first));
    run({Routine::qr_expand}, {.b = qr.values, .out = q});
  }
  return q;
}

void substitute(const Stack& a, Uplo uplo, const Array& x, Diag diag) {
  DenseJob job = scaled_job(Routine::trsm, x.dtype());
  job.uplo = uplo;
  job.diag = diag;
  run_triangular(job, {as_dtype(a.array, x.dtype()), a.conjugated}, x);
}

Array substituted(const Array& a, Uplo uplo, Diag diag, const RightSide& b, DType dtype) {
  const auto solve = [=](const Array& matrix, const Array& right, bool turns) {
    Array x = RightSide("solve_triangular", matrix, matrix.shape(-2), right).copy_as(dtype);
    substitute(Stack(matrix).with(turns ? Transpose::ConjTrans : Transpose::NoTrans),
               turns ? ir::flipped(uplo) : uplo, x, diag);
    return x;
  };
  if (!is_traced(a) && !is_traced(b.matrices())) return solve(a, b.matrices(), false);
  const auto system = std::make_shared<autodiff::LinearSystem>(
      [solve, saved = Saved(a)](const Array& right, bool turns) {
        return solve(*saved, right, turns);
      });
  return autodiff::solve_system(system, is_traced(a) ? triangle_of(a, uplo, diag) : a, b.matrices(),
                                false);
}

Array signed_pivots(const Packed& lu) {
  const Array pivots = diagonal(lu.factors);
  // Each swap of rows flips the sign. LAPACK counts rows from 1.
  const Array stays = positions(pivots.device(), {pivots.shape(-1)}, {1}, 1);
  return where(lu.values(ellipsis, 0) == stays, pivots, -pivots);
}

SlogdetResult slogdet_of(const Array& pivots, DType dtype) {
  Array direction = prod(sign(pivots), {-1});
  // Rounding would otherwise leave the product off the unit circle.
  if (is_complex(pivots.dtype())) direction = sign(direction);
  return {as_dtype(direction, dtype), as_dtype(sum(log(abs(pivots)), {-1}), real_part(dtype))};
}

}  // namespace ndfuse::linalg
