#include "ndfuse/parts.hpp"

#include "define.hpp"

namespace ndfuse::python {

void bind_splitting(nb::module_& module) {
  define(
      module, "unstack",
      [](const Viewed& x, std::int64_t axis) { return Arrays{unstack(x, {axis})}; }, "x"_a,
      "axis"_a = 0, "Views of each position along an axis, without that axis.");
  define(
      module, "split",
      [](const Viewed& x, std::int64_t sections, std::int64_t axis) {
        return Arrays{split(x, sections, {axis})};
      },
      "x"_a, "indices_or_sections"_a, "axis"_a = 0, "Views of so many equal parts.");
  define(
      module, "split",
      [](const Viewed& x, const std::vector<std::int64_t>& indices, std::int64_t axis) {
        return Arrays{split(x, Dims(indices), {axis})};
      },
      "x"_a, "indices_or_sections"_a, "axis"_a = 0, "Views of the parts between these positions.");
  define(
      module, "sliding_window_view",
      [](const Viewed& x, const Shape& window, const Axes& axis) {
        return sliding_window_view(x, window, {axis});
      },
      "x"_a, "window_shape"_a, "axis"_a = nb::none(),
      "A read-only view of every window of this shape. The windows' own axes come last.");
  nb::class_<SubArrays>(module, "SubArrays", "The sequence of views that `subarrays` gives.")
      .def("__len__", &SubArrays::size)
      .def("__getitem__",
           [](const SubArrays& self, std::int64_t index) -> Array { return self[index]; })
      .def(
          "__iter__",
          [](nb::pointer_and_handle<SubArrays> self) { return iterate(self.h, self.p->size()); },
          nb::sig("def __iter__(self) -> collections.abc.Iterator[Array]"));
  define(
      module, "subarrays", [](const Viewed& x, const Axes& axes) { return subarrays(x, axes); },
      "x"_a, "axes"_a,
      "Views of the sub-arrays that lie along `axes`, in the C order of the other axes.");
}

}  // namespace ndfuse::python
