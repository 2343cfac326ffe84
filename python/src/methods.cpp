// NumPy's methods, with NumPy's arguments: `numpy.sum(x)` calls `x.sum(axis=None, out=None)`.
#include "define.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/indexing.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/reduction.hpp"
#include "ndfuse/sequences.hpp"
#include "ndfuse/sorting.hpp"
#include "ndfuse/type_info.hpp"

namespace ndfuse::python {
namespace {

using Type = nb::class_<Array>;
using OptionalDType = std::optional<DType>;
using NoOut = std::nullptr_t;

std::string as_function(const std::string& name) { return "As `ndfuse." + name + "`."; }

Array cast(const Array& x, OptionalDType dtype) {
  return dtype ? astype(x, *dtype, {.copy = false}) : x;
}

Array cast_to_average(const Array& x, OptionalDType dtype) {
  if (dtype && (*dtype == bool_ || isdtype(*dtype, "integral")))
    throw DTypeError("a mean or variance cannot be of " + to_string(*dtype) + "; cast the result");
  return cast(x, dtype);
}

void bind_reducing(Type& type) {
  const auto axis = "axis"_a = nb::none();
  const auto dtype = "dtype"_a = nb::none();
  const auto out = "out"_a = nb::none();
  const auto keepdims = "keepdims"_a = false;
  for (const auto& [name, reduce] : {std::pair("sum", &sum), {"prod", &prod}}) {
    define(
        type, name,
        [reduce](const Array& self, const Axes& axes, OptionalDType to, NoOut, bool keep) {
          return reduce(self, {axes, to, keep});
        },
        axis, dtype, out, keepdims, as_function(name).c_str());
  }
  for (const auto& [name, reduce] :
       {std::pair("min", &min), {"max", &max}, {"any", &any}, {"all", &all}}) {
    define(
        type, name,
        [reduce](const Array& self, const Axes& axes, NoOut, bool keep) {
          return reduce(self, {axes, keep});
        },
        axis, out, keepdims, as_function(name).c_str());
  }
  for (const auto& [name, reduce] : {std::pair("argmin", &argmin), {"argmax", &argmax}}) {
    define(
        type, name,
        [reduce](const Array& self, OptionalAxisArgument along, NoOut, bool keep) {
          return reduce(self, {along, keep});
        },
        axis, out, keepdims, as_function(name).c_str());
  }
  define(
      type, "mean",
      [](const Array& self, const Axes& axes, OptionalDType to, NoOut, bool keep) {
        return mean(cast_to_average(self, to), {axes, keep});
      },
      axis, dtype, out, keepdims, as_function("mean").c_str());
  for (const auto& [name, reduce] : {std::pair("var", &var), {"std", &stddev}}) {
    define(
        type, name,
        [reduce](const Array& self, const Axes& axes, OptionalDType to, NoOut, double ddof,
                 bool keep, std::optional<double> correction) {
          if (correction && ddof != 0) throw ArgumentError("give ddof or correction, not both");
          return reduce(cast_to_average(self, to), {axes, correction.value_or(ddof), keep});
        },
        axis, dtype, out, "ddof"_a = 0.0, keepdims, nb::kw_only(), "correction"_a = nb::none(),
        as_function(name).c_str());
  }
  for (const auto& [name, scan] :
       {std::pair("cumsum", &cumulative_sum), {"cumprod", &cumulative_prod}}) {
    define(
        type, name,
        [scan](const Array& self, OptionalAxisArgument along, OptionalDType to) {
          return scan(along ? self : reshape(self, {-1}), {along, to});
        },
        axis, dtype, "Running totals along an axis, by default of the flattened array.");
  }
}

/// Given as one tuple, or as several integers.
Dims dims_among(const char* method, const nb::args& given) {
  if (auto dims = dims_from(given.size() == 1 ? nb::handle(given[0]) : nb::handle(given)))
    return *dims;
  throw DTypeError(std::string(method) + " takes integers, or one tuple of them");
}

void bind_shaping(Type& type) {
  type.def(
      "reshape",
      [](const Array& self, const nb::args& lengths, std::optional<bool> copy) {
        const Shape shape = dims_among("reshape", lengths);
        const MaybeWithoutGil unlocked(self);
        return reshape(self, shape, {copy});
      },
      "shape"_a, "copy"_a = nb::none(),
      nb::sig(
          "def reshape(self, *shape: ndfuse._typing.ShapeLike, copy: bool | None = None) -> Array"),
      as_function("reshape").c_str());
  type.def(
      "transpose",
      [](const Array& self, const nb::args& axes) -> Array {
        const bool reverses = axes.empty() || (axes.size() == 1 && axes[0].is_none());
        return reverses ? self.T() : permute_dims(self, dims_among("transpose", axes));
      },
      nb::sig("def transpose(self, *axes: ndfuse._typing.ShapeLike | None) -> Array"),
      "A view with the axes in this order, by default reversed.");
  define(
      type, "ravel", [](const Array& self) { return reshape(self, {-1}); },
      "The elements in C order, as a view if that can be.");
  define(
      type, "flatten", [](const Array& self) { return reshape(self, {-1}, {.copy = true}); },
      "A copy of the elements in C order.");
  define(
      type, "squeeze", [](const Array& self, const Axes& axis) { return squeeze(self, axis); },
      "axis"_a = nb::none(), as_function("squeeze").c_str());
  define(
      type, "swapaxes",
      [](const Array& self, std::int64_t axis1, std::int64_t axis2) {
        return swapaxes(self, axis1, axis2);
      },
      "axis1"_a, "axis2"_a, as_function("swapaxes").c_str());
  define(
      type, "repeat",
      [](const Array& self, const Operand& repeats, OptionalAxisArgument axis) {
        return repeat(self, repeats, {axis});
      },
      "repeats"_a, "axis"_a = nb::none(), as_function("repeat").c_str());
  define(
      type, "take",
      [](const Array& self, const Array& indices, OptionalAxisArgument axis) {
        return take(self, indices, {axis});
      },
      "indices"_a, "axis"_a = nb::none(), as_function("take").c_str());
}

void bind_values(Type& type) {
  define(type, "__contains__", [](const Array& self, const Operand& value) {
    return static_cast<bool>(any(equal(self, value)));
  });
  type.def("astype", cast_object, "dtype"_a, nb::kw_only(), "copy"_a = true,
           "device"_a = nb::none(), as_function("astype").c_str());
  define(
      type, "copy",
      [](const Array& self, const std::optional<std::string>& order) {
        return copy(self, {order_from(order)});
      },
      "order"_a = "C", "A writable copy, in C order unless `order` is 'F' or 'K'.");
  define(
      type, "fill", [](const Array& self, const Scalar& value) { self.assign(value); }, "value"_a,
      "Sets every element.");
  define(
      type, "clip",
      [](const Array& self, const std::optional<Operand>& min, const std::optional<Operand>& max) {
        // NumPy's promotes, where the standard's function keeps the dtype.
        DType dtype = self.dtype();
        for (const std::optional<Operand>& bound : {min, max}) {
          if (bound && bound->array() != nullptr)
            dtype = result_type(dtype, bound->array()->dtype());
        }
        return clip(astype(self, dtype, {.copy = false}), min, max);
      },
      "min"_a = nb::none(), "max"_a = nb::none(), as_function("clip").c_str());
  define(
      type, "round", [](const Array& self) { return round(self); }, as_function("round").c_str());
  define(type, "conj", [](const Array& self) { return conj(self); }, as_function("conj").c_str());
  define(
      type, "nonzero", [](const Array& self) { return Arrays{nonzero(self)}; },
      as_function("nonzero").c_str());
  define(
      type, "argsort", [](const Array& self, std::int64_t axis) { return argsort(self, {axis}); },
      "axis"_a = -1, as_function("argsort").c_str());
  // NumPy's are views, so a write to one of these copies must not pass for a write to the array.
  for (const auto& [name, op] : {std::pair("real", Op::real), {"imag", Op::imag}}) {
    type.def_prop_ro(
        name,
        [op](const Array& self) -> Array {
          const MaybeWithoutGil unlocked(self);
          return broadcast_to(ndfuse::apply(op, std::array{Operand(self)}), self.shape());
        },
        "A read-only copy of this part of each element.");
  }
}

}  // namespace

void bind_methods(Type& type) {
  bind_reducing(type);
  bind_shaping(type);
  bind_values(type);
}

}  // namespace ndfuse::python
