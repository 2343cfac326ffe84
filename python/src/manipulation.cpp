#include "ndfuse/manipulation.hpp"

#include <nanobind/stl/vector.h>

#include "bindings.hpp"

namespace ndfuse::python {

void bind_manipulation(nb::module_& module) {
  module.def(
      "reshape",
      [](ArrayLike x, const Shape& shape, std::optional<bool> copy) {
        const Array values = x.array();
        const MaybeWithoutGil unlocked;
        return reshape(values, shape, {.copy = copy});
      },
      "x"_a, "shape"_a, nb::kw_only(), "copy"_a = nb::none(),
      "The same elements, read in C order, in a new shape. One length may be -1.");
  module.def(
      "permute_dims",
      [](ArrayLike x, const Dims& axes) -> Array { return permute_dims(x.array(), axes); }, "x"_a,
      "axes"_a, "A view with the axes in this order.");
  module.def(
      "moveaxis",
      [](ArrayLike x, const Dims& source, const Dims& destination) -> Array {
        return moveaxis(x.array(), source, destination);
      },
      "x"_a, "source"_a, "destination"_a,
      "A view with some axes moved, and the others in their order.");
  module.def(
      "swapaxes",
      [](ArrayLike x, std::int64_t axis1, std::int64_t axis2) -> Array {
        return swapaxes(x.array(), axis1, axis2);
      },
      "x"_a, "axis1"_a, "axis2"_a, "A view with two axes swapped.");
  module.def(
      "matrix_transpose", [](ArrayLike x) -> Array { return matrix_transpose(x.array()); }, "x"_a,
      "A view with the last two axes swapped.");
  module.def(
      "expand_dims",
      [](ArrayLike x, const Dims& axis) -> Array { return expand_dims(x.array(), axis); }, "x"_a,
      "axis"_a = 0, "A view with axes of length 1 at these positions of the result.");
  module.def(
      "squeeze",
      [](ArrayLike x, const std::optional<Dims>& axis) -> Array {
        return squeeze(x.array(), axes_from(axis));
      },
      "x"_a, "axis"_a = nb::none(),
      "A view without these axes of length 1, or without all such axes.");
  module.def(
      "flip",
      [](ArrayLike x, const std::optional<Dims>& axis) -> Array {
        return flip(x.array(), {axes_from(axis)});
      },
      "x"_a, "axis"_a = nb::none(), "A view with the elements reversed along the axes.");
  module.def(
      "broadcast_to",
      [](ArrayLike x, const Shape& shape) -> Array { return broadcast_to(x.array(), shape); },
      "x"_a, "shape"_a, "A read-only view that repeats the array to fill `shape`.");
  module.def(
      "broadcast_shapes",
      [](const nb::args& shapes) {
        std::vector<Shape> given;
        if (!nb::try_cast(shapes, given))
          throw nb::type_error("broadcast_shapes takes tuples of integers");
        return broadcast_shapes(given);
      },
      nb::sig("def broadcast_shapes(*shapes: ndfuse._typing.ShapeLike) -> tuple[int, ...]"),
      "The shape that these shapes broadcast to.");
  module.def(
      "broadcast_arrays",
      [](const nb::args& arrays) {
        std::vector<Array> given;
        for (const nb::handle x : arrays) given.push_back(array_from(x));
        return nb::typed<nb::tuple, Array, nb::ellipsis>(
            nb::tuple(nb::cast(std::vector<Array>(broadcast_arrays(given)))));
      },
      nb::sig("def broadcast_arrays(*arrays: ndfuse._typing.ArrayLike) -> tuple[Array, ...]"),
      "Read-only views of the arrays in their common shape.");
}

}  // namespace ndfuse::python
