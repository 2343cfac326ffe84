#include "ndfuse/shape_info.hpp"

#include <nanobind/operators.h>

#include "sparse.hpp"

namespace ndfuse::python {

template <>
struct Names<OptionTable> {
  static constexpr auto option = "table";
  static constexpr std::array all = {"current", "legacy"};
};

namespace {

using Word = const std::optional<std::string>&;

void construct(ShapeInfo* self, const Shape& shape, const Strides& strides,
               std::optional<DType> dtype, const std::string& kind, Word sparse_format,
               std::int64_t element_wise_stride, Word order, std::int64_t other_options) {
  new (self)
      ShapeInfo{shape,
                strides,
                dtype,
                Converted<ArrayKind>(kind).value,
                sparse_format ? std::optional(Converted<SparseFormat>(*sparse_format).value) : none,
                element_wise_stride,
                order_from(order).value_or(Order::c),
                other_options};
}

}  // namespace

void bind_shape_info(nb::module_& module, ArrayClass& array) {
  nb::class_<ShapeInfo> type(module, "ShapeInfo", "ND4J's descriptor of an array.");
  type.def("__init__", construct, "shape"_a, "strides"_a, nb::kw_only(), "dtype"_a = nb::none(),
           "kind"_a = "dense", "sparse_format"_a = nb::none(), "element_wise_stride"_a = 1,
           "order"_a = "C", "other_options"_a = 0)
      .def_prop_ro("rank", &ShapeInfo::rank)
      .def_ro("shape", &ShapeInfo::shape)
      .def_ro("strides", &ShapeInfo::strides, "In elements.")
      .def_ro("dtype", &ShapeInfo::dtype, "None if the option bits name no type of numbers.")
      .def_prop_ro("kind", [](const ShapeInfo& self) { return name_of(self.kind); })
      .def_prop_ro("sparse_format",
                   [](const ShapeInfo& self) {
                     return self.sparse_format ? std::optional(to_string(*self.sparse_format))
                                               : none;
                   })
      .def_ro("element_wise_stride", &ShapeInfo::element_wise_stride, "0 if there is none.")
      .def_prop_ro("order",
                   [](const ShapeInfo& self) { return self.order == Order::c ? "C" : "F"; })
      .def_ro("other_options", &ShapeInfo::other_options,
              "The option bits that nothing else stands for.")
      .def("__eq__",
           [](const ShapeInfo& self, nb::handle other) {
             return nb::isinstance<ShapeInfo>(other) && self == nb::cast<const ShapeInfo&>(other);
           })
      .def(
          "__repr__",
          [](const ShapeInfo& self) { return nb::str("ShapeInfo.unpack({})").format(self.pack()); })
      .def_static(
          "unpack",
          [](const Dims& words, const std::string& table) {
            return ShapeInfo::unpack({words.data(), words.size()},
                                     Converted<OptionTable>(table).value);
          },
          "words"_a, "table"_a = "current",
          "From ND4J's words. The 'legacy' table of bits is that before 1.0.0-beta4.");
  define(
      type, "pack", [](ShapeInfo& self, OptionTable table) { return self.pack(table); },
      "table"_a = "current",
      "The rank, shape, strides, option bits, element-wise stride and order.");
  define(
      type, "options", [](ShapeInfo& self, OptionTable table) { return self.options(table); },
      "table"_a = "current", "The option bits.");
  array.def(
      "shape_info", [](const Array& self) { return self.shape_info(); }, "ND4J's descriptor.");
}

}  // namespace ndfuse::python
