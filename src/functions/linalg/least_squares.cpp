// `lstsq`. QR reduces a tall matrix to a triangle, whose singular values give the rank. A triangle
// of full rank is solved by substitution, and any other matrix through its SVD.
#include <cmath>

#include "functions/array/complex_parts.hpp"
#include "functions/linalg/gradients.hpp"
#include "functions/linalg/multiply.hpp"
#include "functions/linalg/systems.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/sorting.hpp"
#include "ndfuse/type_info.hpp"

namespace ndfuse::linalg {
namespace {

Array squared_norms(const Array& columns) { return sum(square(abs(columns)), {-2}); }

Array column_norms(const Array& x) { return vector_norm(x, {.axis = -2, .keepdims = true}); }

/// For each matrix, a power of two to multiply it by. It is 1 unless the matrix is near either end
/// of its dtype's range, where the norms of its columns would overflow or lose digits.
Array safe_factors(const Array& x) {
  if (x.size() == 0) return ones({1, 1}, {real_part(x.dtype()), x.device()});
  const double bound = real_part(x.dtype()) == float32 ? 0x1p90 : 0x1p960;
  const Array greatest = max(abs(x), {{-2, -1}, true});
  return as_dtype(where(greatest > bound, 0x1p-60, where(greatest < 1 / bound, 0x1p60, 1.0)),
                  greatest.dtype());
}

/// The `x` of least norm with `basis^H @ x = target`, where only the leading columns of `basis`
/// that are `kept` count. The leading columns of Q in its QR span those, whatever the later columns
/// hold.
Array least_norm(const Array& basis, const Array& target, const Array& kept,
                 const Array& row_scales) {
  // Householder's QR is accurate row by row only if the large rows come first.
  const Array order = argsort(row_scales, {.axis = -2, .descending = true});
  const Packed qr =
      householder_factors("lstsq", take_along_axis(basis, order, {-2}), basis.dtype());
  const std::int64_t size = basis.shape(-1);
  const Array r =
      where(kept.mT(), qr.factors(ellipsis, slice(0, size), slice()), identity_like(basis, size));
  const Array y = column_copy(target, basis.dtype());
  substitute(Stack(r).with(Transpose::ConjTrans), Uplo::Lower, y);
  const Array q = take_along_axis(expanded_q(qr, size), argsort(order, {.axis = -2}), {-2});
  return multiplied(q, y);
}

/// The results of `lstsq` that are floats, by functions that have rules. `a` has this `rank`.
Arrays by_pseudo_inverse(const Array& rank, const Arrays& operands) {
  const Array& a = operands[0];
  const RightSide right("lstsq", a, a.shape(-2), operands[1]);
  const Array values = svdvals(a);
  // This cuts between the least singular value that counts and the next.
  const Array places = positions(a.device(), {values.shape(-1)}, {1});
  const Array counts = places < rank(ellipsis, newaxis);
  const Array least = min(where(counts, values, infinity), {-1});
  const Array cut = (least + max(where(counts, 0, values), {-1})) / (2 * values(ellipsis, 0));
  const Array x = matmul(pinv(a, {stop_gradient(cut)}), right.matrices());
  return {right.shaped(x), squared_norms(right.matrices() - matmul(a, x)), values};
}

LstsqResult traced_lstsq(const Array& a, const Array& b, const LstsqOptions& options) {
  LstsqResult found = autodiff::untraced([&] { return lstsq(a, b, options); });
  if (a.size() == 0) return found;
  const Arrays floats = autodiff::with_gradient_of(
      {a, b}, [&] { return Arrays{found.solution, found.residuals, found.singular_values}; },
      std::bind_front(by_pseudo_inverse, copy(found.rank)));
  return {floats[0], floats[1], found.rank, floats[2]};
}

}  // namespace

LstsqResult lstsq(const Array& a, const Array& b, const LstsqOptions& options) {
  const ApiCall call("lstsq", a, b);
  if (is_traced(a) || is_traced(b)) return traced_lstsq(a, b, options);
  require_matrices("lstsq", a);
  require_fitting("lstsq", {Routine::qr}, a);
  const std::int64_t m = a.shape(-2);
  const std::int64_t n = a.shape(-1);
  const RightSide right("lstsq", a, m, b);
  const DType given = result_type(inexact_dtype(a.dtype()), inexact_dtype(b.dtype()));
  const DType dtype = working_dtype(given);
  const double rounding =
      finfo(dtype).eps * (static_cast<double>(std::min(m, n)) + std::sqrt(std::max(m, n)));
  const double rcond = options.rcond.value_or(rounding);
  if (std::isnan(rcond) || rcond < 0) fail<ArgumentError>("lstsq: rcond must be 0 or more");

  // Householder's QR is accurate however the columns are scaled, but the rank depends on their
  // scales. So whole matrices are only brought into range here, and the columns are scaled later.
  Array r = as_dtype(a, dtype);
  Array c = right.copy_as(dtype);
  const Array a_factors = safe_factors(r);
  const Array b_factors = safe_factors(c);
  if (any(a_factors != 1)) r = times_real(r, a_factors);
  if (any(b_factors != 1)) c.assign(times_real(c, b_factors));
  Array residuals = zeros(joined(right.batch(), {c.shape(-1)}), {real_part(dtype), a.device()});
  if (m >= n) {
    const Packed qr = householder_factors("lstsq", r, dtype);
    r = copy(triu(qr.factors(ellipsis, slice(0, n), slice())));
    evaluated_data(r);
    // The workspace for applying Q is counted in 32 bits. It grows with the right sides, and in
    // cuSOLVER with the matrix too.
    const bool has_large_workspace =
        capabilities(a).workspace_spans_matrix && (m > 65536 || m * n > (1 << 29));
    if (n > 0 && (has_large_workspace || c.shape(-1) > 65536)) {
      const Array q = expanded_q(qr, n);
      const Array top = multiplied(adjoint(q), c);
      if (m > n) residuals = squared_norms(c - multiplied(q, top));
      c = top;
    } else {
      const bool is_shared = batch_of(a) != right.batch();
      if (n > 0) {
        run({Routine::qr_apply},
            {is_shared ? column_copy(qr.factors, dtype, right.batch()) : qr.factors, qr.values, c});
      }
      residuals = squared_norms(c(ellipsis, slice(n, none), slice()));
      c = c(ellipsis, slice(0, n), slice());
    }
  }
  require_finite("lstsq", r);
  const Array scales = copy(scales_for(column_norms(r)));
  const Array scaled = r / scales;
  const auto kept_of = [&](const Array& s) { return s > rcond * s(ellipsis, slice(0, 1)); };
  Array kept = m >= n ? kept_of(svdvals(scaled)) : Array();

  Array solution;
  if (m >= n && all(kept)) {
    solution = column_copy(c, dtype);
    substitute(r, Uplo::Upper, solution);
  } else {
    const auto [u, s, vh] = svd(scaled, {.full_matrices = false});
    kept = kept_of(s);
    const Array kept_rows = kept(ellipsis, newaxis);
    const Array rotated = multiplied(adjoint(u), c);
    residuals = residuals + squared_norms(where(kept_rows, 0, rotated));
    const Array target = where(kept_rows, rotated / s(ellipsis, newaxis), 0);
    const Array least = least_norm(adjoint(vh * scales), target, kept_rows, scales.mT());
    // If the scales are far enough apart, `least_norm` mistakes the rounding errors of large
    // columns for small columns, and its result no longer fits the equations. The solution of least
    // norm in the scaled columns always fits, and is used then.
    const Array drift = where(kept_rows, multiplied(vh, least * scales.mT()) - target, 0);
    solution = where(column_norms(drift) <= 100 * rounding * column_norms(target), least,
                     multiplied(adjoint(vh), target) / scales.mT());
  }
  return {right.shaped(as_dtype(times_real(solution, a_factors / b_factors), given)),
          as_dtype(residuals / square(b_factors(ellipsis, 0)), real_part(given)),
          count_nonzero(kept, {-1}),
          as_dtype(svdvals(r) / a_factors(ellipsis, 0), real_part(given))};
}

}  // namespace ndfuse::linalg
