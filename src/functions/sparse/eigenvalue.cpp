// `eigsh`, `eigs`, `svds` and `eig_nearest`. They turn a problem into an operator whose extreme
// eigenvalues are the wanted ones, such as `inv(a - sigma * M) @ M`, and turn the results back.
#include <cmath>

#include "functions/linalg/stacks.hpp"
#include "functions/sparse/arnoldi.hpp"
#include "functions/sparse/systems.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/random.hpp"
#include "ndfuse/sorting.hpp"
#include "ndfuse/sparse_direct.hpp"

namespace ndfuse::sparse {
namespace {

using linalg::EigResult;
using Complex = std::complex<double>;

struct Problem {
  std::string_view op;
  bool is_hermitian;
  VectorFunction a;
  std::int64_t n;
  DType dtype;
  Device device;
  /// `a` itself, if it is a matrix.
  std::optional<SparseArray> matrix = {};
};

Scalar weak(Complex z) { return z.imag() != 0 ? Scalar(z) : Scalar(z.real()); }

SparseArray in_double(const SparseArray& a) {
  return a.tocsr().astype(result_type(a.dtype(), float64));
}

VectorFunction product_with(const SparseArray& a) {
  return [rows = in_double(a)](const Array& x) { return matmul(rows, x); };
}

/// Solves with `a - sigma * mass`. If that is singular, `sigma` is an eigenvalue, and is moved by a
/// small step. The step starts in the scale of the smallest row, so as not to pass other
/// eigenvalues. It then grows, since a defective eigenvalue needs a longer one.
VectorFunction shifted_inverse(const SparseArray& a, const SparseArray& mass, Complex& sigma,
                               const Array& start) {
  const Array ratios = sum(abs(a), {1}) / sum(abs(mass), {1});
  const Array counts = isfinite(ratios) & (ratios > 0);
  const auto least = ndfuse::min(where(counts, ratios, infinity)).item<double>();
  const double scale = std::max(std::abs(sigma), std::isinf(least) ? 1 : least);
  const double longest =
      1e-7 * std::max(scale, ndfuse::max(where(counts, ratios, 0)).item<double>());
  for (double step = 0;; step = std::max({1000 * step, 1e-9 * scale, 1e-300})) {
    try {
      const Factorization factors = factorize(sigma == step ? a : a - (mass * weak(sigma - step)));
      // Some singular matrices are found out only by a solve.
      factors.solve(start);
      sigma -= step;
      return [factors](const Array& x) { return factors.solve(x); };
    } catch (const LinAlgError&) {
      if (step > longest) throw;
    }
  }
}

/// The places of the `k` that `which` asks for among `values`, the most wanted first.
Array chosen(const Array& values, Which which, std::int64_t k, bool is_real_problem) {
  Array key = ndfuse::real(values);
  if (which == Which::LM || which == Which::SM) key = ndfuse::abs(values);
  if (which >= Which::LI)
    key = is_real_problem ? ndfuse::abs(ndfuse::imag(values)) : ndfuse::imag(values);
  const bool descends =
      which == Which::LM || which == Which::LA || which == Which::LR || which == Which::LI;
  const Array order = argsort(key, {.descending = descends});
  if (which != Which::BE) return order(slice(0, k));
  return concat({order(slice(0, k / 2)), order(slice(order.size() - (k - (k / 2)), none))});
}

/// All the pairs, for a problem that is too small for ARPACK.
EigResult all_pairs(const Problem& problem, const EigsOptions& options, DType dtype) {
  std::vector<Array> columns;
  columns.reserve(problem.n);
  const Array identity = eye(problem.n, {.dtype = dtype, .device = problem.device});
  for (std::int64_t i = 0; i < problem.n; ++i) columns.push_back(problem.a(identity(i)));
  const Array a = as_dtype(stack(columns, {1}), dtype);
  if (!options.M) return problem.is_hermitian ? linalg::eigh(a) : linalg::eig(a);
  const Array mass = as_dtype(options.M->toarray(), dtype);
  return problem.is_hermitian ? linalg::eigh(a, mass) : linalg::eig(linalg::solve(mass, a));
}

void check(const Problem& problem, const EigsOptions& options) {
  const std::string_view op = problem.op;
  if (options.k < 1 || options.k > problem.n)
    fail<ArgumentError>(op, ": k must be from 1 to ", problem.n, ", not ", options.k);
  if (options.maxiter.value_or(1) < 1 || !(options.tol >= 0))
    fail<ArgumentError>(op, ": maxiter must be 1 or more, and tol 0 or more");
  const bool is_for_hermitian = options.which >= Which::LA && options.which <= Which::BE;
  if (options.which > Which::SI ||
      (options.which > Which::SM && is_for_hermitian != problem.is_hermitian))
    fail<ArgumentError>(op, ": which must be LM, SM, ",
                        problem.is_hermitian ? "LA, SA or BE" : "LR, SR, LI or SI");
  if (options.sigma) {
    if (!std::isfinite(options.sigma->real() + options.sigma->imag()))
      fail<ArgumentError>(op, ": the shift is not finite");
    if (problem.is_hermitian && options.sigma->imag() != 0)
      fail<ArgumentError>(op, ": sigma must be real");
    if (!problem.matrix && !options.OPinv)
      fail<ArgumentError>(op, ": with a function, sigma needs OPinv");
  } else if (options.OPinv) {
    fail<ArgumentError>(op, ": OPinv needs a sigma");
  }
  for (const auto& [name, matrix] : {std::pair("a", problem.matrix), std::pair("M", options.M)}) {
    if (!matrix) continue;
    if (matrix->shape() != Shape{problem.n, problem.n})
      fail<ShapeError>(op, ": ", name, " has shape ", matrix->shape(), ", not ",
                       Shape{problem.n, problem.n});
    require_on(op, matrix->data(), problem.device);
    require_untraced(op, matrix->data());
    require_finite(op, *matrix);
    if (problem.is_hermitian && how_hermitian(*matrix, 1000) == Hermitian::no)
      fail<ArgumentError>(op, ": ", name, " is not Hermitian; use eigs");
  }
}

Array start_of(const Problem& problem, const EigsOptions& options, DType dtype) {
  if (!options.v0) {
    return as_dtype(
        random::Generator(0).standard_normal({.size = Shape{problem.n}, .device = problem.device}),
        dtype);
  }
  const Array& given = *options.v0;
  require_on(problem.op, given, problem.device);
  if (given.shape() != Shape{problem.n})
    fail<ShapeError>(problem.op, ": v0 has shape ", given.shape(), ", not ", Shape{problem.n});
  if (!any(given) || !all(isfinite(given)))
    fail<ArgumentError>(problem.op, ": v0 must be finite, and not 0");
  return astype(given, dtype);
}

/// The operator for ARPACK. It may move `sigma`.
Iteration iteration_for(const Problem& problem, const EigsOptions& options, DType dtype,
                        Complex& sigma) {
  Iteration made = {.op = problem.op,
                    .before = problem.a,
                    .after = {},
                    .is_symmetric = problem.is_hermitian && !is_complex(dtype),
                    .mass = options.M ? product_with(*options.M) : nullptr,
                    .is_shifted = options.sigma.has_value(),
                    .start = start_of(problem, options, dtype),
                    .which = options.which};
  if (problem.is_hermitian && !made.is_symmetric) {
    if (made.which == Which::BE) fail<ArgumentError>(problem.op, ": BE is for real matrices");
    if (made.which >= Which::LA) made.which = made.which == Which::LA ? Which::LR : Which::SR;
  }
  if (made.which == Which::BE && options.k == 1) made.which = Which::LA;
  if (!made.is_shifted) {
    if (options.M)
      made.after = [factors = factorize(in_double(*options.M))](const Array& x) {
        return factors.solve(x);
      };
    return made;
  }
  made.before = made.mass;
  if (options.OPinv) {
    made.after = *options.OPinv;
  } else if (problem.matrix) {
    const SparseArray mass =
        options.M ? in_double(*options.M) : eye_array(problem.n, {float64, problem.device});
    made.after = shifted_inverse(in_double(*problem.matrix), mass, sigma, made.start);
  }
  return made;
}

EigResult solved(const Problem& problem, EigsOptions options) {
  check(problem, options);
  // ARPACK is slow to find small eigenvalues, and quick to find their large reciprocals.
  if (options.which == Which::SM && !options.sigma && problem.matrix) {
    options.sigma = 0;
    options.which = Which::LM;
  }
  Complex sigma = options.sigma ? Complex(options.sigma->real(), options.sigma->imag()) : 0;
  const DType given =
      inexact_dtype(options.M ? result_type(problem.dtype, options.M->dtype()) : problem.dtype);
  const DType dtype = result_type(given, sigma.imag() != 0 ? complex128 : float64);

  Array values;
  Array ranked;
  Array vectors;
  if (options.k >= problem.n - 1) {
    const EigResult all = all_pairs(problem, options, dtype);
    values = all.eigenvalues;
    vectors = all.eigenvectors;
    const Array gaps = values - weak(sigma);
    ranked = options.sigma ? where(gaps == 0, infinity, 1 / gaps) : values;
  } else {
    const EigResult some = iterate(iteration_for(problem, options, dtype, sigma), options);
    ranked = some.eigenvalues;
    vectors = some.eigenvectors;
    values = options.sigma ? weak(sigma) + (1 / ranked) : ranked;
  }
  Array places = chosen(ranked, options.which, options.k, !is_complex(dtype));
  if (problem.is_hermitian) {
    values = ndfuse::real(values);
    places = gathered(places, argsort(gathered(values, places)));
  }
  vectors = take(vectors, places, {1});
  // The vectors of a repeated eigenvalue of a complex problem need not come out orthogonal.
  if (problem.is_hermitian && is_complex(dtype)) {
    const Array weighed = options.M ? matmul(in_double(*options.M), vectors) : vectors;
    const Array factor = linalg::cholesky(ndfuse::matmul(linalg::conjugate(vectors).T(), weighed));
    vectors = linalg::solve_triangular(linalg::conjugate(factor), vectors.T(), {.lower = true}).T();
  } else if (!problem.is_hermitian) {
    vectors = vectors / linalg::vector_norm(vectors, {.axis = 0});
  }
  const DType result = problem.is_hermitian ? given : result_type(working_dtype(given), complex64);
  return {as_dtype(gathered(values, places), problem.is_hermitian ? real_part(result) : result),
          as_dtype(vectors, result)};
}

EigResult of_matrix(std::string_view op, bool is_hermitian, const SparseArray& a,
                    const EigsOptions& options) {
  const ApiCall call(op, a.data());
  require_square(op, a);
  if (a.shape(0) == 0) fail<ShapeError>(op, ": a matrix with no rows has no eigenvalue");
  return solved({op, is_hermitian, product_with(a), a.shape(0), a.dtype(), a.device(), a}, options);
}

EigResult of_function(std::string_view op, bool is_hermitian, const VectorFunction& a,
                      std::int64_t n, DType dtype, const EigsOptions& options) {
  const ApiCall call(op, n, dtype);
  const Device usual = options.M ? options.M->device() : this_context().default_device();
  return solved({op, is_hermitian, a, n, dtype, options.v0 ? options.v0->device() : usual},
                options);
}

}  // namespace

EigResult eigsh(const SparseArray& a, const EigsOptions& options) {
  return of_matrix("eigsh", true, a, options);
}

EigResult eigsh(const LinearOperator& a, std::int64_t n, DType dtype, const EigsOptions& options) {
  return of_function("eigsh", true, a, n, dtype, options);
}

EigResult eigs(const SparseArray& a, const EigsOptions& options) {
  return of_matrix("eigs", false, a, options);
}

EigResult eigs(const LinearOperator& a, std::int64_t n, DType dtype, const EigsOptions& options) {
  return of_function("eigs", false, a, n, dtype, options);
}

linalg::SVDResult svds(const VectorFunction& matvec, const VectorFunction& rmatvec,
                       const Shape& shape, DType dtype, const SvdsOptions& options) {
  const ApiCall call("svds", shape, dtype);
  if (shape.size() != 2) fail<ShapeError>("svds: shape ", shape, " is not that of a matrix");
  if (options.which > Which::SM) fail<ArgumentError>("svds: which must be LM or SM");
  const bool is_wide = shape[0] < shape[1];
  const VectorFunction& lengthen = is_wide ? rmatvec : matvec;
  const VectorFunction& shorten = is_wide ? matvec : rmatvec;
  const EigsOptions squared = {.k = options.k,
                               .which = options.which == Which::LM ? Which::LA : Which::SA,
                               .v0 = options.v0,
                               .ncv = options.ncv,
                               .maxiter = options.maxiter,
                               .tol = options.tol * std::abs(options.tol)};
  const Array basis = of_function(
                          "svds", true, [&](const Array& x) { return shorten(lengthen(x)); },
                          std::min(shape[0], shape[1]), result_type(dtype, float64), squared)
                          .eigenvectors;
  // The values come from the matrix itself, on that basis, as their squares have lost digits.
  std::vector<Array> images;
  images.reserve(options.k);
  for (std::int64_t i = 0; i < options.k; ++i) images.push_back(lengthen(copy(basis(slice(), i))));
  const auto [u, s, vh] = linalg::svd(stack(images, {1}), {.full_matrices = false});
  const Array v = ndfuse::matmul(basis, linalg::conjugate(vh).T());
  const DType result = inexact_dtype(dtype);
  const auto ascending = [&](const Array& x) { return cast_copy(flip(x, {1}), result, Order::c); };
  return {ascending(is_wide ? v : u), cast_copy(flip(s), real_part(result)),
          ascending(linalg::conjugate(is_wide ? u : v)).T()};
}

linalg::SVDResult svds(const SparseArray& a, const SvdsOptions& options) {
  require_finite("svds", a);
  SvdsOptions own = options;
  if (!own.v0)
    own.v0 = random::Generator(0).standard_normal(
        {.size = std::min(a.shape(0), a.shape(1)), .device = a.device()});
  // The squares of huge or tiny entries would leave the range.
  const SparseArray rows = in_double(a);
  const double largest = a.nnz() > 0 ? ndfuse::max(ndfuse::abs(rows.data())).item<double>() : 0;
  const double scale = largest > 0 ? std::exp2(std::floor(std::log2(largest))) : 1;
  const SparseArray scaled = rows / scale;
  linalg::SVDResult found =
      svds(product_with(scaled), product_with(conj(scaled).T()), a.shape(), a.dtype(), own);
  found.S = as_dtype(as_dtype(found.S, float64) * scale, found.S.dtype());
  return found;
}

EigNearestResult eig_nearest(const SparseArray& a, const Scalar& shift,
                             const EigNearestOptions& options) {
  constexpr std::string_view op = "eig_nearest";
  require_square(op, a);
  require_untraced(op, a.data());
  EigsOptions one = {.k = 1, .sigma = shift, .maxiter = options.maxiter, .tol = options.tol};
  const bool is_hermitian = how_hermitian(a) != Hermitian::no;
  if (is_hermitian && a.shape(0) > 0 && std::isfinite(shift.real())) {
    // From afar all eigenvalues seem equally near. Gershgorin's bounds have the same nearest one.
    const SparseArray rows = in_double(a);
    const Array centres = ndfuse::real(rows.diagonal());
    const Array radii = ndfuse::abs(sum(abs(rows), {1}) - ndfuse::abs(centres));
    one.sigma = std::max(ndfuse::min(centres - radii).item<double>(),
                         std::min(shift.real(), ndfuse::max(centres + radii).item<double>()));
  }
  const auto [values, vectors] = of_matrix(op, is_hermitian, a, one);
  return {values(0), vectors(slice(), 0)};
}

}  // namespace ndfuse::sparse
