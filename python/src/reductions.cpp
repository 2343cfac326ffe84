#include <functional>

#include "bindings.hpp"
#include "ndfuse/statistics.hpp"

namespace ndfuse::python {
namespace {

using OptionalAxes = const std::optional<Dims>&;

template <class Options>
using Reducer = std::function<Array(const Array&, const Options&)>;

template <class Options>
Computed call(const Reducer<Options>& reduce, ArrayLike x, const Options& options) {
  const Array values = x.values();
  const MaybeWithoutGil unlocked;
  return {reduce(values, options)};
}

void bind_reducer(nb::module_& module, const char* name, const Reducer<ReduceOptions>& reduce,
                  const char* doc) {
  module.def(
      name,
      [reduce](ArrayLike x, OptionalAxes axis, bool keepdims) {
        return call(reduce, x, {axes_from(axis), keepdims});
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false, doc);
}

void bind_reducer(nb::module_& module, const char* name, const Reducer<SumOptions>& reduce,
                  const char* doc) {
  module.def(
      name,
      [reduce](ArrayLike x, OptionalAxes axis, std::optional<DType> dtype, bool keepdims) {
        return call(reduce, x, {axes_from(axis), dtype, keepdims});
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "dtype"_a = nb::none(), "keepdims"_a = false,
      doc);
}

void bind_reducer(nb::module_& module, const char* name, const Reducer<VarOptions>& reduce,
                  const char* doc) {
  module.def(
      name,
      [reduce](ArrayLike x, OptionalAxes axis, double correction, bool keepdims) {
        return call(reduce, x, {axes_from(axis), correction, keepdims});
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "correction"_a = 0.0, "keepdims"_a = false, doc);
}

void bind_reducer(nb::module_& module, const char* name, const Reducer<ArgOptions>& reduce,
                  const char* doc) {
  module.def(
      name,
      [reduce](ArrayLike x, std::optional<std::int64_t> axis, bool keepdims) {
        return call(reduce, x, {axis, keepdims});
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false, doc);
}

}  // namespace

void bind_reductions(nb::module_& module) {
  bind_reducer(module, "sum", sum, "The sum. Its error does not grow with the length of any axis.");
  bind_reducer(module, "prod", prod, "The product.");
  bind_reducer(module, "min", min, "The least element, or NaN if there is one.");
  bind_reducer(module, "max", max, "The greatest element, or NaN if there is one.");
  bind_reducer(module, "ptp", ptp, "The greatest element less the least.");
  bind_reducer(module, "mean", mean, "The arithmetic mean.");
  bind_reducer(module, "var", var, "The variance. A `correction` of 1 gives the sample variance.");
  bind_reducer(module, "std", stddev,
               "The standard deviation. A `correction` of 1 gives the sample's.");
  bind_reducer(module, "any", any, "Whether any element is true.");
  bind_reducer(module, "all", all, "Whether every element is true.");
  bind_reducer(module, "count_nonzero", count_nonzero, "The number of elements that are not zero.");
  bind_reducer(module, "argmin", argmin,
               "The position of the first NaN, or else of the first least element.");
  bind_reducer(module, "argmax", argmax,
               "The position of the first NaN, or else of the first greatest element.");
  bind_reducer(module, "nansum", nansum, "The sum of all but NaN.");
  bind_reducer(module, "nanprod", nanprod, "The product of all but NaN.");
  bind_reducer(module, "nanmin", nanmin, "The least element that is not NaN.");
  bind_reducer(module, "nanmax", nanmax, "The greatest element that is not NaN.");
  bind_reducer(module, "nanmean", nanmean, "The mean of all but NaN.");
  bind_reducer(module, "nanvar", nanvar, "The variance of all but NaN.");
  bind_reducer(module, "nanstd", nanstd, "The standard deviation of all but NaN.");
  bind_reducer(module, "nanargmin", nanargmin,
               "The position of the first least element that is not NaN.");
  bind_reducer(module, "nanargmax", nanargmax,
               "The position of the first greatest element that is not NaN.");
  bind_reducer(module, "median", median, "The median, or NaN if there is one.");
  bind_reducer(module, "nanmedian", nanmedian, "The median of all but NaN.");
  bind_reducer(module, "logsumexp", logsumexp, "`log(sum(exp(x)))`, without overflow on the way.");
}

}  // namespace ndfuse::python
