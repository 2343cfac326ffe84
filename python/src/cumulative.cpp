#include "ndfuse/sequences.hpp"

#include "define.hpp"

namespace ndfuse::python {
namespace {

void bind_scan(nb::module_& module, const char* name,
               Array (*scan)(const Array&, const CumulativeOptions&), const char* doc) {
  define(
      module, name,
      [scan](const Array& x, OptionalAxisArgument axis, std::optional<DType> dtype,
             bool include_initial) { return scan(x, {axis, dtype, include_initial}); },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "dtype"_a = nb::none(),
      "include_initial"_a = false, doc);
}

}  // namespace

void bind_cumulative(nb::module_& module) {
  bind_scan(module, "cumulative_sum", cumulative_sum,
            "Running sums. All but a vector need an `axis`.");
  bind_scan(module, "cumulative_prod", cumulative_prod,
            "Running products. All but a vector need an `axis`.");
  define(
      module, "diff",
      [](const Array& x, std::int64_t n, std::int64_t axis, OptionalArray prepend,
         OptionalArray append) { return diff(x, {axis, n, prepend, append}); },
      "x"_a, "n"_a = 1, "axis"_a = -1, nb::kw_only(), "prepend"_a = nb::none(),
      "append"_a = nb::none(), "Each element less the one before it, `n` times over.");
  const auto of_samples = [&](const char* name, decltype(&gradient) function, const char* doc) {
    define(
        module, name,
        [function](const Array& x, std::int64_t axis, double spacing) {
          return function(x, {axis, spacing});
        },
        "x"_a, nb::kw_only(), "axis"_a = -1, "spacing"_a = 1.0, doc);
  };
  of_samples("gradient", gradient, "The slope of evenly spaced samples along one axis.");
  of_samples("trapezoid", trapezoid, "The integral of evenly spaced samples, by trapezoids.");
  define(
      module, "interp",
      [](const Array& x, const Array& xp, const Array& fp, std::optional<Scalar> left,
         std::optional<Scalar> right) { return interp(x, xp, fp, {left, right}); },
      "x"_a, "xp"_a, "fp"_a, "left"_a = nb::none(), "right"_a = nb::none(),
      "At `x`, the line through the points whose ascending positions are `xp` and values `fp`.");
}

}  // namespace ndfuse::python
