// Eigenvalues and singular values, each by a `Dense` job on a column-major copy, and the functions
// that follow from them: `matrix_rank` and `pinv`.
#include "functions/array/complex_parts.hpp"
#include "functions/linalg/gradients.hpp"
#include "functions/linalg/multiply.hpp"
#include "functions/linalg/systems.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/type_info.hpp"

namespace ndfuse::linalg {
namespace {

/// `compute(op, x, true)` with its `rule`, which needs the vectors even if the caller does not.
EigResult traced_pairs(std::string_view op, const Array& x,
                       EigResult (*compute)(std::string_view, const Array&, bool),
                       Rule (*rule)(const Arrays&)) {
  const auto forward = [&]() -> Arrays {
    auto [values, vectors] = compute(op, x, true);
    return {std::move(values), std::move(vectors)};
  };
  const Arrays both = autodiff::with_joint_rule({&x, 1}, forward, rule);
  return {both[0], both[1]};
}

/// The eigenvalues of Hermitian matrices. Here and in the next three functions, the result's
/// vectors are unspecified unless `vectors` is set.
EigResult hermitian(std::string_view op, const Array& x, bool vectors) {
  if (is_traced(x)) return traced_pairs(op, x, hermitian, eigh_rule);
  require_square(op, x);
  const DType dtype = inexact_dtype(x.dtype());
  const DenseJob job = {.routine = Routine::eigh, .vectors = vectors};
  const Array work = checked_copy(op, job, x, working_dtype(dtype));
  const Array values = empty_columns(x, batch_of(x), x.shape(-1), 1, real_part(work.dtype()));
  require_converged(op, x, run(job, {.out = work, .values = values}));
  return {as_dtype(values(ellipsis, 0), real_part(dtype)), vectors ? as_dtype(work, dtype) : work};
}

/// Solves `x @ v = w * b @ v`. With `b = L @ L^H`, the eigenvalues `w` are those of
/// `inv(L) @ x @ inv(L^H)`.
EigResult generalised(std::string_view op, const Array& x, const Array& b, bool vectors) {
  require_square(op, x);
  require_square(op, b);
  const RightSide both(op, x, x.shape(-1), b);
  require_fitting(op, {.routine = Routine::eigh, .vectors = vectors}, x);
  require_finite(op, tril(x));
  const DType given = result_type(inexact_dtype(x.dtype()), inexact_dtype(b.dtype()));
  const DType dtype = working_dtype(given);
  if (is_traced(x) || is_traced(b)) {
    const Array root = cholesky(as_dtype(b, dtype));
    const Array half = solve_triangular(root, mirrored(as_dtype(x, dtype)), {.lower = true});
    const auto [values, basis] = eigh(solve_triangular(root, adjoint(half), {.lower = true}));
    return {as_dtype(values, real_part(given)),
            as_dtype(solve_triangular(adjoint(root), basis), given)};
  }
  const Array lower = cholesky_factor(op, b, dtype);
  const Array below = tril(as_dtype(x, dtype), {-1});
  const Array work = column_copy(below + adjoint(below), dtype, both.batch());
  diagonal(work).assign(is_complex(x.dtype()) ? real(diagonal(x)) : diagonal(x));
  substitute(lower, Uplo::Lower, work);
  substitute({lower, true}, Uplo::Lower, work.mT());
  const auto [values, basis] = hermitian(op, work, vectors);
  if (vectors) substitute(Stack(lower).with(Transpose::ConjTrans), Uplo::Upper, basis);
  return {as_dtype(values, real_part(given)), vectors ? as_dtype(basis, given) : basis};
}

EigResult general(std::string_view op, const Array& x, bool vectors) {
  if (is_traced(x)) return traced_pairs(op, x, general, eig_rule);
  require_square(op, x);
  const DType dtype = working_dtype(x.dtype());
  const std::int64_t n = x.shape(-1);
  const DenseJob job = {.routine = Routine::eig, .vectors = vectors};
  const Array work = checked_copy(op, job, x, dtype);
  const Array values = empty_columns(x, batch_of(x), is_complex(dtype) ? n : 2 * n, 1, dtype);
  const Array basis = vectors ? empty_columns(x, batch_of(x), n, n, dtype) : Array();
  require_converged(op, x, run(job, {.out = work, .values = values, .right = basis}));
  if (is_complex(dtype)) return {values(ellipsis, 0), basis};

  // For a real matrix, `values` has the real parts and then the imaginary ones. The two columns of
  // a conjugate pair hold the real and the imaginary part of its first vector.
  const Array turns = values(ellipsis, slice(n, none), 0);
  EigResult result = {from_parts(values(ellipsis, slice(0, n), 0), turns), {}};
  if (!vectors) return result;
  const Array place = turns(ellipsis, newaxis, slice());
  result.eigenvectors =
      from_parts(where(place < 0, roll(basis, {1}, {-1}), basis),
                 where(place > 0, roll(basis, {-1}, {-1}), where(place < 0, -basis, 0)));
  return result;
}

/// The SVD, left in the working dtype. The job takes no wide matrix, so one is transposed.
SVDResult singular(std::string_view op, const Array& x, bool vectors, bool full) {
  if (is_traced(x)) {
    const auto forward = [&]() -> Arrays {
      auto [u, s, vh] = singular(op, x, true, full);
      return {std::move(u), std::move(s), std::move(vh)};
    };
    const Arrays all = autodiff::with_joint_rule({&x, 1}, forward, svd_rule);
    return {all[0], all[1], all[2]};
  }
  require_matrices(op, x);
  const bool is_wide = x.shape(-2) < x.shape(-1);
  const Array tall = is_wide ? x.mT() : x;
  const std::int64_t m = tall.shape(-2);
  const std::int64_t n = tall.shape(-1);
  const DType dtype = working_dtype(x.dtype());
  const Shape batch = batch_of(x);
  const DenseJob job = {.routine = Routine::svd, .vectors = vectors};
  require_fitting(op, job, tall);
  const Array work = column_copy(tall, dtype);
  require_finite(op, is_wide ? work.mT() : work);
  const Array values = empty_columns(x, batch, n, 1, real_part(dtype));
  const Array u = vectors ? empty_columns(x, batch, m, full ? m : n, dtype) : Array();
  const Array vh = vectors ? empty_columns(x, batch, n, n, dtype) : Array();
  if (vectors && full && n == 0) u.assign(identity_like(u, m));
  require_converged(op, x, run(job, {.out = work, .values = values, .left = u, .right = vh}));
  if (vectors && is_wide) return {vh.mT(), values(ellipsis, 0), u.mT()};
  return {u, values(ellipsis, 0), vh};
}

/// A mask of the singular `values` of `x` that are above the tolerance, and so count for its rank.
Array significant(std::string_view op, const Array& x, const Array& values,
                  const RankOptions& options) {
  const Array greatest = values(ellipsis, slice(0, 1));
  if (const auto* each = std::get_if<Array>(&options.rtol)) {
    require_real(op, each->dtype());
    if (broadcast(op, each->shape(), batch_of(x)) != batch_of(x))
      fail<ShapeError>(op, ": rtol of shape ", each->shape(), " does not fit ", x.shape());
    return values > (*each)(ellipsis, newaxis) * greatest;
  }
  const auto* given = std::get_if<double>(&options.rtol);
  const auto longest = static_cast<double>(std::max(x.shape(-2), x.shape(-1)));
  return values > (given != nullptr ? *given : finfo(values.dtype()).eps * longest) * greatest;
}

}  // namespace

EighResult eigh(const Array& x) {
  const ApiCall call("eigh", x);
  return hermitian("eigh", x, true);
}

Array eigvalsh(const Array& x) {
  return invoke("eigvalsh", {x}, [&] { return hermitian("eigvalsh", x, false).eigenvalues; });
}

EighResult eigh(const Array& x, const Array& b) {
  const ApiCall call("eigh", x, b);
  return generalised("eigh", x, b, true);
}

Array eigvalsh(const Array& x, const Array& b) {
  return invoke("eigvalsh", {x, b},
                [&] { return generalised("eigvalsh", x, b, false).eigenvalues; });
}

EigResult eig(const Array& x) {
  const ApiCall call("eig", x);
  return general("eig", x, true);
}

Array eigvals(const Array& x) {
  return invoke("eigvals", {x}, [&] { return general("eigvals", x, false).eigenvalues; });
}

SVDResult svd(const Array& x, const SVDOptions& options) {
  const ApiCall call("svd", x);
  const DType dtype = inexact_dtype(x.dtype());
  const auto [u, s, vh] = singular("svd", x, true, options.full_matrices);
  return {as_dtype(u, dtype), as_dtype(s, real_part(dtype)), as_dtype(vh, dtype)};
}

Array svdvals(const Array& x) {
  return invoke("svdvals", {x}, [&] {
    return as_dtype(singular("svdvals", x, false, false).S, real_part(inexact_dtype(x.dtype())));
  });
}

Array matrix_rank(const Array& x, const RankOptions& options) {
  constexpr std::string_view op = "matrix_rank";
  return invoke(op, {x}, [&] {
    const autodiff::Untraced scope;
    return count_nonzero(significant(op, x, singular(op, x, false, false).S, options), {-1});
  });
}

Array pinv(const Array& x, const RankOptions& options) {
  return invoke("pinv", {x}, [&] {
    const auto inverse = [&] {
      const auto [u, s, vh] = singular("pinv", x, true, false);
      const Array kept = significant("pinv", x, s, options)(ellipsis, newaxis, slice());
      return multiplied(where(kept, adjoint(vh) / s(ellipsis, newaxis, slice()), 0), adjoint(u));
    };
    return as_dtype(autodiff::with_rule({x}, inverse, std::bind_front(pseudo_inverse_rule, x)),
                    inexact_dtype(x.dtype()));
  });
}

}  // namespace ndfuse::linalg
