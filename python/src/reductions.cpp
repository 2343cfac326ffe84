#include "bindings.hpp"
#include "ndfuse/reduction.hpp"

namespace ndfuse::python {
namespace {

using OptionalAxes = const std::optional<Dims>&;

template <class Options>
using Reducer = Array (*)(Array, const Options&);

template <class Options>
Array call(Reducer<Options> reduce, ArrayLike x, const Options& options) {
  const Array values = x.array();
  const MaybeWithoutGil unlocked(values);
  return reduce(values, options);
}

void bind(nb::module_& module, const char* name, Reducer<ReduceOptions> reduce, const char* doc) {
  module.def(
      name,
      [reduce](ArrayLike x, OptionalAxes axis, bool keepdims) {
        return call(reduce, x, {axes_from(axis), keepdims});
      },
      nb::arg(), "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false, doc);
}

void bind(nb::module_& module, const char* name, Reducer<SumOptions> reduce, const char* doc) {
  module.def(
      name,
      [reduce](ArrayLike x, OptionalAxes axis, std::optional<DType> dtype, bool keepdims) {
        return call(reduce, x, {axes_from(axis), dtype, keepdims});
      },
      nb::arg(), "axis"_a = nb::none(), nb::kw_only(), "dtype"_a = nb::none(), "keepdims"_a = false,
      doc);
}

void bind(nb::module_& module, const char* name, Reducer<VarOptions> reduce, const char* doc) {
  module.def(
      name,
      [reduce](ArrayLike x, OptionalAxes axis, double correction, bool keepdims) {
        return call(reduce, x, {axes_from(axis), correction, keepdims});
      },
      nb::arg(), "axis"_a = nb::none(), nb::kw_only(), "correction"_a = 0.0, "keepdims"_a = false,
      doc);
}

void bind(nb::module_& module, const char* name, Reducer<ArgOptions> reduce, const char* doc) {
  module.def(
      name,
      [reduce](ArrayLike x, std::optional<std::int64_t> axis, bool keepdims) {
        return call(reduce, x, {axis, keepdims});
      },
      nb::arg(), "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false, doc);
}

}  // namespace

void bind_reductions(nb::module_& module) {
  bind(module, "sum", sum, "The sum. Its error does not grow with the length of any axis.");
  bind(module, "prod", prod, "The product.");
  bind(module, "min", min, "The least element, or NaN if there is one.");
  bind(module, "max", max, "The greatest element, or NaN if there is one.");
  bind(module, "mean", mean, "The arithmetic mean.");
  bind(module, "var", var, "The variance. A `correction` of 1 gives the sample variance.");
  bind(module, "std", stddev, "The standard deviation. A `correction` of 1 gives the sample's.");
  bind(module, "any", any, "Whether any element is true.");
  bind(module, "all", all, "Whether every element is true.");
  bind(module, "count_nonzero", count_nonzero, "The number of elements that are not zero.");
  bind(module, "argmin", argmin,
       "The position of the first NaN, or else of the first least element.");
  bind(module, "argmax", argmax,
       "The position of the first NaN, or else of the first greatest element.");
}

}  // namespace ndfuse::python
