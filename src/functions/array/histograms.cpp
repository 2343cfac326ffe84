// `bincount` and `histogram`. Both find each element's bin, and count by a `Scatter` that adds.
#include <cmath>

#include "functions/array/common.hpp"
#include "ndfuse/sequences.hpp"
#include "ndfuse/sorting.hpp"
#include "ndfuse/statistics.hpp"
#include "primitives/indexing.hpp"

namespace ndfuse {
namespace {

/// For each of `length` bins, how many elements of `bins` name it, or the sum of their weights.
/// `bins` are int64, and in range.
Array tally(std::string_view op, const Array& bins, std::int64_t length,
            const std::optional<Array>& weights) {
  if (weights && weights->shape() != bins.shape()) {
    fail<ShapeError>(op, ": weights of shape ", weights->shape(), " do not fit ", bins.shape());
  }
  if (weights) require_on(op, *weights, bins.device());
  Array totals = zeros({length}, {.dtype = weights ? result_type(weights->dtype(), float64) : int64,
                                  .device = bins.device()});
  const Array terms =
      as_array(weights ? Operand(*weights) : Operand(1), bins.device(), totals.dtype());
  invoke(Scatter{true, 1}, totals, broadcast_to(terms, bins.shape()), bins);
  return totals;
}

/// The edges of `bins` bins of equal width, over the given range or else that of `x`.
Array equal_edges(const Array& x, const Scalar& bins, const HistogramOptions& options) {
  if (!fits(bins, int32) || bins.real() < 1)
    fail<ArgumentError>("histogram: bins must be a count above 0, not ", bins);
  auto [low, high] = options.range.value_or(std::pair(0.0, 1.0));
  if (!options.range && x.size() > 0) {
    low = min(x).item<double>();
    high = max(x).item<double>();
  }
  // For a half float `x`, the ends are rounded to its dtype, as `==` would round them. An end that
  // would become infinite is left as it is.
  for (double* const end : {&low, &high}) {
    if (!is_half(x.dtype())) break;
    const auto rounded = full({}, *end, {x.dtype(), Device{}}).item<double>();
    if (std::isfinite(rounded)) *end = rounded;
  }
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
    fail<ArgumentError>("histogram: the range from ", Scalar(low), " to ", Scalar(high),
                        " is not finite and ascending");
  }
  const double margin = low == high ? 0.5 : 0;
  Array edges = linspace(low - margin, high + margin, static_cast<std::int64_t>(bins.bits()) + 1,
                         {.dtype = working_dtype(x.dtype()), .device = x.device()});
  if (!all(isfinite(edges)) || !all(edges(slice(1, none)) > edges(slice(0, -1)))) {
    fail<ArgumentError>("histogram: ", edges.dtype(), " cannot tell apart the edges of ", bins,
                        " bins from ", Scalar(low), " to ", Scalar(high));
  }
  return edges;
}

/// The bins' widths in float64. Integer edges are subtracted before the cast, which may round them.
Array widths_of(const Array& edges) {
  return as_dtype(diff(as_dtype(edges, is_integer(edges.dtype()) ? uint64 : float64)), float64);
}

}  // namespace

Array bincount(const Array& x, const BincountOptions& options) {
  return invoke("bincount", {x, options.weights ? *options.weights : x}, [&] {
    require_vector("bincount", "x", x);
    if (x.dtype() != bool_) require_integers("bincount", "x", x.dtype());
    const Array bins = as_dtype(x, int64);
    // As unsigned, a negative element is greater than any other.
    const std::uint64_t greatest =
        x.size() > 0 ? max(as_dtype(bins, uint64)).item<std::uint64_t>() : 0;
    if (options.minlength < 0 || greatest >= no_limit) {
      fail<ArgumentError>("bincount: the elements and minlength must be from 0 to 2^63 - 2");
    }
    const std::int64_t needed = x.size() > 0 ? static_cast<std::int64_t>(greatest) + 1 : 0;
    return tally("bincount", bins, std::max(needed, options.minlength), options.weights);
  });
}

HistogramResult histogram(const Array& x, const Operand& bins, const HistogramOptions& options) {
  Array edges;
  Array hist = invoke("histogram", {x, bins, options.weights ? *options.weights : x}, [&] {
    require_real("histogram", x.dtype());
    const bool given = bins.array() != nullptr && bins.array()->ndim() > 0;
    edges = given ? *bins.array()
                  : equal_edges(x, bins.array() != nullptr ? bins.array()->item() : bins.scalar(),
                                options);
    require_vector("histogram", "the edges", edges);
    if (edges.size() == 0 || !all(edges(slice(1, none)) >= edges(slice(0, -1)))) {
      fail<ArgumentError>("histogram: the edges must be ascending");
    }
    // Two extra bins, the first and the last, take the elements that are out of range. An element
    // on the last edge belongs to the bin before that edge.
    const Array places = searchsorted(edges, x, {SearchSide::right}) - (x == edges(-1));
    Array counts = tally("histogram", places, edges.size() + 1, options.weights)(slice(1, -1));
    return options.density ? counts / widths_of(edges) / sum(counts) : counts;
  });
  return {std::move(hist), edges};
}

}  // namespace ndfuse
