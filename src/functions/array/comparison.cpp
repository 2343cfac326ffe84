// `isclose` and the distances between rows, composed of elementwise ops and reductions.
#include "ndfuse/comparison.hpp"

#include "functions/array/common.hpp"
#include "primitives/derivatives.hpp"
#include "primitives/promotion.hpp"

namespace ndfuse {
namespace {

/// `x` with each row scaled to a Euclidean length of 1.
Array unit_rows(const Array& x) {
  if (x.size() == 0) return x;
  // Dividing by the greatest element first keeps the squares from overflowing or underflowing.
  const Array scaled = x / max(abs(x), {-1, true});
  return scaled / sqrt(sum(square(scaled), {.axis = -1, .keepdims = true}));
}

/// The distances between rows of `a` and of `b`. `spread` reshapes the two arrays so that
/// broadcasting pairs the wanted rows. It is called after the work that each row needs only once,
/// such as normalising.
template <class Spread>
Array distances(std::string_view op, const Array& a, const Array& b, Metric metric, int least_rank,
                const Spread& spread) {
  return invoke(op, {a, b}, [&] {
    if (a.ndim() < least_rank || b.ndim() < least_rank || a.shape(-1) != b.shape(-1)) {
      fail<ShapeError>(op, ": shapes ", a.shape(), " and ", b.shape(),
                       " do not have rows of one length");
    }
    const DType common = result_type(a.dtype(), b.dtype());
    require_real(op, common);
    const DType dtype = working_dtype(common);
    const auto total = [&](const Array& terms) {
      return sum(as_dtype(terms, dtype), {.axis = -1});
    };
    const auto prepared = [&](const Array& x) {
      if (metric == Metric::hamming) return x;
      if (metric == Metric::jaccard) return as_dtype(x, bool_);
      return metric == Metric::cosine ? unit_rows(as_dtype(x, dtype)) : as_dtype(x, dtype);
    };
    const auto [u, v] = spread(prepared(a), prepared(b));
    Array result;
    switch (metric) {
      // The square of a float32 may be out of the range of float32.
      case Metric::euclidean:
        result = autodiff::root_of_squares(sum(square(as_dtype(u - v, float64)), {-1}));
        break;
      case Metric::manhattan: result = total(abs(u - v)); break;
      // For unit vectors this is 1 - u.v, without its cancellation.
      case Metric::cosine: result = total(square(u - v)) / 2; break;
      case Metric::hamming: result = total(u != v) / a.shape(-1); break;
      case Metric::jaccard: result = total(u != v) / maximum(total(u | v), 1); break;
    }
    return as_dtype(result, inexact_dtype(common));
  });
}

}  // namespace

Array isclose(const Operand& a, const Operand& b, const CloseOptions& options) {
  return invoke("isclose", {a, b}, [&] {
    const Array* known = a.array() != nullptr ? a.array() : b.array();
    const Device device = known != nullptr ? known->device() : this_context().default_device();
    // A plain number is rounded as `==` would round it.
    const DType common = common_dtype(std::array{a, b});
    const DType dtype = is_half(common) ? common : working_dtype(common);
    const Array x = as_dtype(as_array(a, device, dtype), working_dtype(dtype));
    const Array y = as_dtype(as_array(b, device, dtype), working_dtype(dtype));
    Array close = (isfinite(y) & (abs(x - y) <= options.atol + (options.rtol * abs(y)))) | (x == y);
    return options.equal_nan ? close | (isnan(x) & isnan(y)) : close;
  });
}

bool allclose(const Operand& a, const Operand& b, const CloseOptions& options) {
  return static_cast<bool>(invoke("allclose", {a, b}, [&] { return all(isclose(a, b, options)); }));
}

Array paired_distances(const Array& a, const Array& b, const DistanceOptions& options) {
  return distances("paired_distances", a, b, options.metric, 1,
                   [](const Array& u, const Array& v) { return std::pair(u, v); });
}

Array cdist(const Array& a, const Array& b, const DistanceOptions& options) {
  return distances("cdist", a, b, options.metric, 2, [](const Array& u, const Array& v) {
    return std::pair<Array, Array>(expand_dims(dense(u), -2), expand_dims(dense(v), -3));
  });
}

}  // namespace ndfuse
