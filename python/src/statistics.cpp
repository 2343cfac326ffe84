#include "ndfuse/statistics.hpp"

#include <nanobind/stl/pair.h>

#include "define.hpp"

namespace ndfuse::python {

template <>
struct Names<QuantileMethod> {
  static constexpr auto option = "method";
  static constexpr std::array all = {"linear", "lower", "higher", "midpoint", "nearest"};
};

namespace {

constexpr char histogram_result[] = "HistogramResult";

void bind_quantile(nb::module_& module, const char* name, decltype(&quantile) function,
                   const char* doc) {
  define(
      module, name,
      [function](const Array& x, const Operand& q, const Axes& axis, QuantileMethod method,
                 bool keepdims) { return function(x, q, {axis, method, keepdims}); },
      "x"_a, "q"_a, "axis"_a = nb::none(), nb::kw_only(), "method"_a = "linear",
      "keepdims"_a = false, doc);
}

}  // namespace

void bind_statistics(nb::module_& module) {
  bind_quantile(module, "quantile", quantile,
                "The quantiles `q`, from 0 to 1, whose axes come first. `method` is 'linear', "
                "'lower', 'higher', 'midpoint' or 'nearest'.");
  bind_quantile(module, "nanquantile", nanquantile, "As `quantile`, of all but NaN.");
  define(
      module, "average",
      [](const Array& x, const Array& weights, const Axes& axis, bool keepdims) {
        return average(x, weights, {axis, keepdims});
      },
      "x"_a, "weights"_a, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false,
      "The mean with these weights, which are broadcast to the array's shape.");
  define(
      module, "cov",
      [](const Array& x, OptionalArray y, bool rowvar, double correction) {
        return cov(x, {y, rowvar, correction});
      },
      "x"_a, "y"_a = nb::none(), nb::kw_only(), "rowvar"_a = true, "correction"_a = 1.0,
      "The covariances of the rows, or without `rowvar` the columns. `y` has more variables.");
  define(
      module, "corrcoef",
      [](const Array& x, OptionalArray y, bool rowvar) { return corrcoef(x, {y, rowvar}); }, "x"_a,
      "y"_a = nb::none(), nb::kw_only(), "rowvar"_a = true,
      "Pearson's correlations of the variables, which are as for `cov`.");
  define(
      module, "bincount",
      [](const Array& x, OptionalArray weights, std::int64_t minlength) {
        return bincount(x, {weights, minlength});
      },
      "x"_a, "weights"_a = nb::none(), "minlength"_a = 0,
      "How often each integer from 0 up is in a vector, or the sum of its weights.");
  define(
      module, "histogram",
      [](const Array& x, const Operand& bins, std::optional<std::pair<double, double>> range,
         bool density, OptionalArray weights) {
        const HistogramResult found = histogram(x, bins, {range, density, weights});
        return NamedArrays<histogram_result>{{found.hist, found.bin_edges}};
      },
      "x"_a, "bins"_a = 10, "range"_a = nb::none(), "density"_a = false, "weights"_a = nb::none(),
      "The counts in `bins`, which is a number of them or their edges. A bin holds its left edge, "
      "and the last also its right one.");
  define(
      module, "softmax", [](const Array& x, const Axes& axis) { return softmax(x, {axis}); }, "x"_a,
      "axis"_a = nb::none(), "`exp(x) / sum(exp(x))`, without overflow on the way.");
}

}  // namespace ndfuse::python
