// NumPy's methods, with those of NumPy's arguments that ndfuse deals with itself. `_members.py`
// puts a dispatcher before each, which sees to the others.
#include "define.hpp"
#include "ndfuse/autodiff.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/indexing.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/math.hpp"
#include "ndfuse/reduction.hpp"
#include "ndfuse/sequences.hpp"
#include "ndfuse/sorting.hpp"
#include "ndfuse/type_info.hpp"

namespace ndfuse::python {
namespace {

using Type = ArrayClass;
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

bool reads_by_columns(const std::string& order) {
  const std::optional<Order> chosen = order_from(order);
  if (!chosen) throw nb::type_error("this order is left to NumPy");
  return chosen == Order::f;
}

/// A view only if the elements have no gaps, as in NumPy.
Array flat(const Array& x, const std::string& order, bool copies) {
  const Array ordered = reads_by_columns(order) ? x.T() : x;
  return reshape(ordered, {-1}, {.copy = copies || !ordered.is_contiguous()});
}

void bind_shaping(Type& type) {
  type.def(
      "reshape",
      [](const Array& self, const nb::args& lengths, const std::string& order,
         std::optional<bool> copy) {
        if (lengths.empty()) throw DTypeError("reshape needs a shape");
        Shape shape = dims_among("reshape", lengths);
        const bool by_columns = reads_by_columns(order);
        const MaybeWithoutGil unlocked;
        if (!by_columns) return reshape(self, shape, {copy});
        std::ranges::reverse(shape);
        return Array(reshape(self.T(), shape, {copy}).T());
      },
      "shape"_a, "order"_a = "C", "copy"_a = nb::none(), as_function("reshape").c_str());
  type.def(
      "transpose",
      [](const Array& self, const nb::args& axes) -> Array {
        const bool reverses = axes.empty() || (axes.size() == 1 && axes[0].is_none());
        return reverses ? self.T() : permute_dims(self, dims_among("transpose", axes));
      },
      "A view with the axes in this order, by default reversed.");
  define(
      type, "ravel",
      [](const Viewed& self, const std::string& order) { return flat(self, order, false); },
      "order"_a = "C",
      "The elements along one axis: a view if they have no gaps, and else a copy.");
  define(
      type, "flatten",
      [](const Array& self, const std::string& order) { return flat(self, order, true); },
      "order"_a = "C", "A copy of the elements along one axis.");
  define(
      type, "squeeze", [](const Viewed& self, const Axes& axis) { return squeeze(self, axis); },
      "axis"_a = nb::none(), as_function("squeeze").c_str());
  define(
      type, "swapaxes",
      [](const Viewed& self, std::int64_t axis1, std::int64_t axis2) {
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
        return View(copy(self, {order_from(order)}));
      },
      "order"_a = "C", "A writable copy, in C order unless `order` is 'F' or 'K'.");
  define(
      type, "fill",
      [](Array& self, const Operand& value) {
        const Array* const x = value.array();
        if (x != nullptr && x->size() == 1 && detail::is_differentiated(*x)) self.assign(*x);
        else self.assign(x != nullptr ? x->item() : value.scalar());
      },
      "value"_a, "Sets every element.");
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
      type, "round", [](const Array& self, int decimals) { return around(self, decimals); },
      "decimals"_a = 0, as_function("around").c_str());
  type.def(
      "conj",
      [](nb::handle self) {
        const bool is_complex = nb::cast<DType>(self.attr("dtype")) >= complex64;
        return is_complex ? call_op(Op::conj, std::array{self}) : nb::borrow(self);
      },
      "The complex conjugate. As in NumPy, that of a real array is the array itself.");
  define(
      type, "nonzero", [](const Array& self) { return Arrays{nonzero(self)}; },
      as_function("nonzero").c_str());
  // A stable sort is a right answer for every kind.
  define(
      type, "argsort",
      [](const Array& self, OptionalAxisArgument axis, const std::optional<std::string>& /*kind*/,
         std::optional<bool> /*stable*/) {
        return axis ? argsort(self, {*axis}) : argsort(reshape(self, {-1}));
      },
      "axis"_a.none() = -1, "kind"_a = nb::none(), nb::kw_only(), "stable"_a = nb::none(),
      as_function("argsort").c_str());
  for (const auto& [name, op] : {std::pair("real", Op::real), {"imag", Op::imag}}) {
    type.def_prop_rw(
        name, [op](nb::handle self) { return part_of(self, op); },
        [op](Destination self, nb::handle value) {
          part_of(self.object, op)[nb::ellipsis()] = value;
        },
        "A view of this part of each element.");
  }
}

}  // namespace

void bind_methods(Type& type) {
  bind_reducing(type);
  bind_shaping(type);
  bind_values(type);
}

}  // namespace ndfuse::python
