// Norms of vectors and matrices, composed of reductions and singular values. Elements are widened
// or scaled first, so that their powers do not overflow or underflow.
#include <cmath>

#include "functions/linalg/stacks.hpp"
#include "primitives/derivatives.hpp"

namespace ndfuse::linalg {
namespace {

Array squared_moduli(const Array& x) {
  return is_complex(x.dtype()) ? square(real(x)) + square(imag(x)) : square(x);
}

/// The norms of a small array, if their squares show that `euclidean` would scale none of them.
std::optional<Array> unscaled_norm(const Array& x, const SumOptions& over) {
  if (!may_run_small(x) || !is_short(x.size(), x.dtype())) return {};
  const Array squares = sum(squared_moduli(x), over);
  if (squares.is_pending()) return {};
  const auto is_in_range = [](double total) { return total > 0x1p-700 && total < 0x1p800; };
  const std::span totals(reinterpret_cast<const double*>(stored_data(squares)), squares.size());
  return std::ranges::all_of(totals, is_in_range) ? std::optional(sqrt(squares)) : none;
}

Array euclidean(const Array& x, const Axes& axis) {
  const SumOptions over = {.axis = axis, .keepdims = true};
  if (real_part(x.dtype()) == float32)
    return autodiff::root_of_squares(
        sum(squared_moduli(as_dtype(x, result_type(x.dtype(), float64))), over));
  if (std::optional<Array> norm = unscaled_norm(x, over)) return std::move(*norm);
  // A power of two keeps the squares in range, and rounds nothing that matters.
  const bool has_parts = is_complex(x.dtype());
  const Array greatest =
      max(has_parts ? maximum(abs(real(x)), abs(imag(x))) : abs(x), {axis, true});
  const Array scale = where(greatest > 0x1p400, 0x1p-600, where(greatest < 0x1p-400, 0x1p600, 1.0));
  const Array squares =
      has_parts ? square(real(x) * scale) + square(imag(x) * scale) : square(x * scale);
  return autodiff::root_of_squares(sum(squares, over)) / scale;
}

/// The vector norm of order `ord`. The reduced axes stay in the result, with length 1.
Array norm_along(const Array& x, const Axes& axis, double ord) {
  const SumOptions over = {.axis = axis, .keepdims = true};
  if (ord == 0) return count_nonzero(x, {axis, true});
  if (x.size() == 0) return sum(abs(x), over) + (ord < 0 ? infinity : 0);
  if (ord == 1) return sum(abs(x), over);
  if (ord == 2) return euclidean(x, axis);
  const Array moduli = as_dtype(abs(x), float64);
  Array extreme = ord > 0 ? max(moduli, {axis, true}) : min(moduli, {axis, true});
  if (std::isinf(ord)) return extreme;
  const Array scaled = extreme * pow(sum(pow(moduli / extreme, ord), over), 1 / ord);
  return where((extreme == 0) | isinf(extreme), extreme, scaled);
}

}  // namespace

Array vector_norm(const Array& x, const VectorNormOptions& options) {
  return invoke("vector_norm", {x}, [&]() -> Array {
    const Dims axes = normalize_axes("vector_norm", options.axis, x.shape().size());
    if (std::isnan(options.ord)) fail<ArgumentError>("vector_norm: ord is NaN");
    const Array norms =
        as_dtype(norm_along(as_dtype(x, working_dtype(x.dtype())), axes, options.ord),
                 real_part(inexact_dtype(x.dtype())));
    return options.keepdims ? norms : squeeze(norms, axes);
  });
}

Array matrix_norm(const Array& x, const MatrixNormOptions& options) {
  return invoke("matrix_norm", {x}, [&]() -> Array {
    require_matrices("matrix_norm", x);
    const Array values = as_dtype(x, working_dtype(x.dtype()));
    const auto* ord = std::get_if<double>(&options.ord);
    Array norms;
    if (ord == nullptr) {
      norms = std::get<MatrixNorm>(options.ord) == MatrixNorm::fro
                  ? vector_norm(values, {.axis = {-2, -1}})
                  : sum(svdvals(values), {-1});
    } else {
      const double power = std::fabs(*ord);
      if (power != 1 && power != 2 && power != infinity) {
        fail<ArgumentError>("matrix_norm: ord must be fro, nuc, or plus or minus 1, 2 or inf, not ",
                            Scalar(*ord));
      }
      const Array sizes = power == 2 ? svdvals(values) : sum(abs(values), {power == 1 ? -2 : -1});
      // The greatest of the sizes for a positive `ord`, and the least for a negative one.
      norms = vector_norm(sizes, {.axis = -1, .ord = *ord * infinity});
    }
    norms = as_dtype(norms, real_part(inexact_dtype(x.dtype())));
    return options.keepdims ? norms(ellipsis, newaxis, newaxis) : norms;
  });
}

}  // namespace ndfuse::linalg
