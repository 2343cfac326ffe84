// `eig_nearest`, by shift and invert: the eigenvalue nearest the shift is the greatest of
// `inv(a - shift * I)`. Arnoldi's method runs on that inverse, restarted from its best vector.
#include <cmath>

#include "functions/linalg/stacks.hpp"
#include "functions/sparse/krylov.hpp"
#include "functions/sparse/systems.hpp"
#include "ndfuse/random.hpp"
#include "ndfuse/sparse_direct.hpp"

namespace ndfuse::sparse {
namespace {

constexpr std::int64_t basis_size = 20;

struct Shifted {
  Number shift;
  Factorization factors;
};

/// Factors `a - shift * I`. If that is singular the shift is an eigenvalue, and is moved by a small
/// step, which still gives the eigenvector. The step starts in the scale of the smallest row, so as
/// not to pass other eigenvalues. It then grows, since a defective eigenvalue needs a longer one.
Shifted shifted(const SparseArray& a, Number shift, const Array& row_norms) {
  const auto least = ndfuse::min(where(row_norms > 0, row_norms, infinity)).item<double>();
  const double scale = std::max(std::abs(shift), std::isinf(least) ? 1 : least);
  const SparseArray identity = eye_array(a.shape(0), {a.dtype(), a.device()});
  const double longest = 1e-7 * std::max(scale, ndfuse::max(row_norms).item<double>());
  const double shortest = std::max(1e-13 * scale, 1e-300);
  double step = 0;
  for (;; step = std::max(1000 * step, shortest)) {
    const Number at = shift + step;
    try {
      return {at, lu(a - (identity * (is_complex(a.dtype()) ? Scalar(at) : Scalar(at.real()))))};
    } catch (const LinAlgError&) {
      if (step > longest) throw;
    }
  }
}

/// Builds a Krylov basis from `start`, and returns its best estimate (the Ritz vector) of the
/// eigenvector for the inverse's greatest eigenvalue.
Array best_vector(const Factorization& factors, const Array& start, bool is_hermitian) {
  const std::int64_t most = std::min(basis_size, start.size());
  KrylovBasis basis(start, most);
  std::vector<Number> columns(most * (most + 1));
  std::int64_t size = 0;
  for (bool goes_on = true; goes_on && size < most; ++size) {
    const std::vector<Number> column = basis.extend(factors.solve(basis.last()));
    std::ranges::copy(column, columns.begin() + (size * (most + 1)));
    goes_on = column.back() != 0.0;
  }
  const Array small = reshape(asarray(columns, {.device = Device{}}), {most, most + 1})(
                          slice(0, size), slice(0, size))
                          .T();
  const Array projected = is_complex(start.dtype()) ? small : ndfuse::real(small);
  const auto [values, vectors] = is_hermitian ? linalg::eigh(projected) : linalg::eig(projected);
  const Array vector =
      basis.combination(vectors(slice(), argmax(ndfuse::abs(values)).item<std::int64_t>()));
  return vector / norm_of(vector);
}

}  // namespace

EigNearestResult eig_nearest(const SparseArray& given, const Scalar& shift,
                             const EigNearestOptions& options) {
  constexpr std::string_view op = "eig_nearest";
  const ApiCall call(op, given.data(), shift);
  require_untraced(op, given.data());
  require_square(op, given);
  require_finite(op, given);
  if (given.shape(0) == 0) fail<ShapeError>(op, ": a matrix with no rows has no eigenvalue");
  if (!std::isfinite(shift.real() + shift.imag()))
    fail<ArgumentError>(op, ": the shift is not finite");
  const bool hermitian = is_hermitian(given);
  // A Hermitian matrix has real eigenvalues, so only the shift's real part decides the nearest.
  const Number target(shift.real(), hermitian ? 0 : shift.imag());
  const DType result = hermitian ? inexact_dtype(given.dtype())
                                 : result_type(working_dtype(given.dtype()), complex64);
  const DType dtype = result_type(result, float64);
  const SparseArray a =
      given.tocsr().astype(target.imag() != 0 ? complex128 : result_type(given.dtype(), float64));
  const SparseArray moduli = abs(a);
  const Array row_norms = sum(moduli, {1});
  const auto norm = ndfuse::max(row_norms).item<double>();
  const auto [pole, factors] = shifted(a, target, row_norms);

  Array vector = as_dtype(
      random::Generator(0).standard_normal({.size = Shape{a.shape(0)}, .device = a.device()}),
      dtype);
  vector = vector / norm_of(vector);
  for (std::int64_t round = 0; round < options.maxiter; ++round) {
    // One more solve rids the vector of the rounding errors that huge entries would magnify.
    vector = factors.solve(best_vector(factors, vector, hermitian));
    vector = vector / linalg::vector_norm(vector);
    const Array image = matmul(a, vector);
    const Array value = vecdot(vector, image);
    // The residual is judged against `|a| @ |vector|`. A huge entry that multiplies a zero of the
    // vector says nothing of how small the residual should be.
    const double scale =
        linalg::vector_norm(matmul(moduli, ndfuse::abs(vector))).item<double>() + std::abs(pole);
    if (linalg::vector_norm(image - (value * vector)).item<double>() <=
        options.tol * std::min(scale, norm))
      return {
          hermitian ? as_dtype(ndfuse::real(value), real_part(result)) : as_dtype(value, result),
          as_dtype(vector, result)};
  }
  raise(LinAlgError(
      text(op, ": it did not converge in ", options.maxiter, " restarts; try a nearer shift"), 0,
      none));
}

}  // namespace ndfuse::sparse
