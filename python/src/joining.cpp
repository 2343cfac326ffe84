#include "ndfuse/joining.hpp"

#include "define.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/type_info.hpp"

namespace ndfuse::python {

template <>
struct Names<PadMode> {
  static constexpr auto option = "mode";
  static constexpr std::array all = {"constant", "edge", "reflect", "symmetric", "wrap"};
};

template <>
struct Names<GridIndexing> {
  static constexpr auto option = "indexing";
  static constexpr std::array all = {"xy", "ij"};
};

namespace {

Array padded(const Array& x, const Array& pad_width, PadMode mode, const Scalar& constant_values) {
  if (!isdtype(pad_width.dtype(), "integral"))
    throw DTypeError("pad: widths must be integers, not " + to_string(pad_width.dtype()));
  const Array pairs = broadcast_to(pad_width, {x.ndim(), 2});
  std::vector<std::pair<std::int64_t, std::int64_t>> widths;
  widths.reserve(x.ndim());
  for (int axis = 0; axis < x.ndim(); ++axis)
    widths.emplace_back(pairs(axis, 0).item<std::int64_t>(), pairs(axis, 1).item<std::int64_t>());
  return pad(x, widths, {mode, constant_values});
}

}  // namespace

void bind_joining(nb::module_& module) {
  define(
      module, "concat",
      [](const std::vector<Array>& arrays, OptionalAxisArgument axis) {
        return concat(arrays, {axis});
      },
      "arrays"_a, "axis"_a.none() = 0,
      "Joins arrays along an axis that they have. With None, they are flattened first.");
  define(
      module, "stack",
      [](const std::vector<Array>& arrays, std::int64_t axis) { return stack(arrays, {axis}); },
      "arrays"_a, "axis"_a = 0, "Joins arrays of one shape along a new axis.");
  define(
      module, "repeat",
      [](const Array& x, const Operand& repeats, OptionalAxisArgument axis) {
        return repeat(x, repeats, {axis});
      },
      "x"_a, "repeats"_a, "axis"_a = nb::none(),
      "Each element `repeats` times, which is one count or one for each.");
  define(
      module, "tile", [](const Array& x, const Dims& repetitions) { return tile(x, repetitions); },
      "x"_a, "repetitions"_a, "The whole array, so many times along each axis.");
  define(
      module, "roll",
      [](const Array& x, const Dims& shift, const Axes& axis) { return roll(x, shift, {axis}); },
      "x"_a, "shift"_a, "axis"_a = nb::none(),
      "The elements moved on by `shift`. Those that leave one end come in at the other.");
  define(
      module, "pad",
      [](const Array& x, const Array& widths, PadMode mode, const Scalar& value) {
        return padded(x, widths, mode, value);
      },
      "x"_a, "pad_width"_a, "mode"_a = "constant", nb::kw_only(), "constant_values"_a = 0,
      "Adds elements before and after each axis. `mode` is 'constant', 'edge', 'reflect', "
      "'symmetric' or 'wrap'.");
  define(
      module, "tril", [](const Array& x, Diagonal last) { return tril(x, {last.k}); }, "x"_a,
      "k"_a = 0, "Each matrix up to diagonal `k`, with zeros above.");
  define(
      module, "triu", [](const Array& x, Diagonal first) { return triu(x, {first.k}); }, "x"_a,
      "k"_a = 0, "Each matrix from diagonal `k` up, with zeros below.");
  module.def(
      "meshgrid",
      [](const nb::args& arrays, const std::string& indexing) {
        const Converted<std::vector<Array>> vectors(arrays);
        const Converted<GridIndexing> order(indexing);
        const MaybeWithoutGil unlocked;
        return Arrays{meshgrid(vectors.value, {order.value})};
      },
      "arrays"_a, "indexing"_a = "xy",
      nb::sig("def meshgrid(*arrays: ndfuse._typing.ArrayLike, indexing: str = 'xy') -> "
              "tuple[Array, ...]"),
      "Each vector repeated over the grid that they span. 'xy' swaps the first two axes, and 'ij' "
      "does not.");
}

}  // namespace ndfuse::python
