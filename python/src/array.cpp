// The attributes and conversions of `Array`.
#include "define.hpp"
#include "ndfuse/access.hpp"
#include "ndfuse/creation.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/print.hpp"

namespace ndfuse::python {
namespace {

nb::object item(const Array& self) {
  Scalar value = false;
  {
    const MaybeWithoutGil unlocked(self);
    value = self.item();
  }
  return to_python(value);
}

/// What Python's `int`, `float` or `complex` makes of the only element.
nb::object convert(const Array& self, PyTypeObject& type) {
  if (self.ndim() != 0) {
    throw DTypeError("only an array of rank 0 converts to a number, not one of shape " +
                     to_string(self.shape()));
  }
  return nb::handle(reinterpret_cast<PyObject*>(&type))(item(self));
}

/// Nested lists of the elements from `next` on, which it moves past them.
template <class T>
nb::object nest(const T*& next, std::span<const std::int64_t> shape) {
  if (shape.empty()) return to_python(*next++);
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  nb::list items;
  for (std::int64_t i = 0; i < shape[0]; ++i) items.append(nest(next, shape.subspan(1)));
  return items;
}

template <class T>
nb::object list_of(const Array& self) {
  std::shared_ptr<void> elements;
  {
    const GilRelease unlocked;
    elements =
        borrow(copy(astype(self, dtype_of<T>), {Order::c}).to_device(Device{}), Access::read);
  }
  const auto* next = static_cast<const T*>(elements.get());
  return nest(next, self.shape());
}

nb::object to_list(const Array& self) {
  if (self.dtype() == bool_) return list_of<bool>(self);
  if (self.dtype() <= int64) return list_of<std::int64_t>(self);
  if (self.dtype() <= uint64) return list_of<std::uint64_t>(self);
  return self.dtype() <= float64 ? list_of<double>(self) : list_of<std::complex<double>>(self);
}

nb::object array_namespace(const Array& /*self*/, const std::optional<std::string>& version) {
  if (version && (*version < "2021.12" || *version > "2025.12" || !version->ends_with(".12"))) {
    throw ArgumentError("Array API version '" + *version + "' is not one from 2021.12 to 2025.12");
  }
  return nb::module_::import_("ndfuse");
}

void bind_attributes(nb::class_<Array>& type) {
  type.def_prop_ro("dtype", &Array::dtype)
      .def_prop_ro("device", [](const Array& self) { return DeviceObject{self.device()}; })
      .def_prop_ro("shape", [](const Array& self) { return self.shape(); })
      .def_prop_ro(
          "strides",
          [](const Array& self) {
            Strides strides = self.strides();
            for (std::int64_t& stride : strides) stride *= itemsize(self.dtype());
            return strides;
          },
          "Steps between neighbours, in bytes, as in NumPy.")
      .def_prop_ro("ndim", &Array::ndim)
      .def_prop_ro("size", &Array::size)
      .def_prop_ro("nbytes", &Array::nbytes)
      .def_prop_ro("itemsize", [](const Array& self) { return itemsize(self.dtype()); })
      .def_prop_ro("kind", [](const Array& self) { return name_of(self.kind()); })
      .def_prop_ro("is_read_only", &Array::is_read_only)
      .def_prop_ro("is_pending", &Array::is_pending, "Whether the values have yet to be computed.")
      .def_prop_ro(
          "T", [](const Array& self) -> Array { return self.T(); },
          "A view with the axes reversed.")
      .def_prop_ro(
          "mT", [](const Array& self) -> Array { return self.mT(); },
          "A view with the last two axes swapped.");
}

void bind_conversions(nb::class_<Array>& type) {
  type.def("item", item, nb::sig("def item(self) -> typing.Any"),
           "The only element, as a Python number.")
      .def("tolist", to_list, nb::sig("def tolist(self) -> typing.Any"),
           "The elements, as nested lists of Python numbers.")
      .def("__bool__", [](const Array& self) { return nb::cast<bool>(nb::bool_(item(self))); })
      .def("__int__", [](const Array& self) { return nb::int_(convert(self, PyLong_Type)); })
      .def("__float__", [](const Array& self) { return nb::float_(convert(self, PyFloat_Type)); })
      .def(
          "__complex__", [](const Array& self) { return convert(self, PyComplex_Type); },
          nb::sig("def __complex__(self) -> complex"))
      .def("__index__",
           [](const Array& self) {
             if (self.dtype() < int8 || self.dtype() > uint64) {
               throw DTypeError("only an integer array can be an index, not one of " +
                                to_string(self.dtype()));
             }
             return nb::int_(convert(self, PyLong_Type));
           })
      .def(
          "__str__", [](const Array& self) { return to_string(self); }, WithoutGil())
      .def(
          "__repr__", [](const Array& self) { return repr(self); }, WithoutGil())
      .def("__format__",
           [](const Array& self, const nb::str& spec) {
             if (nb::len(spec) == 0) return nb::str(nb::find(self));
             return nb::str(item(self).attr("__format__")(spec));
           })
      .def(
          "__array__",
          [](nb::handle self, nb::handle dtype, nb::handle copy) {
            const nb::object view = memory_view(self);
            return nb::module_::import_("numpy").attr("asarray")(view, "dtype"_a = dtype,
                                                                 "copy"_a = copy);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none(),
          nb::sig(
              "def __array__(self, dtype: object = None, copy: bool | None = None) -> typing.Any"));
}

}  // namespace

void bind_array(nb::class_<Array>& type) {
  bind_attributes(type);
  bind_conversions(type);
  type.def(
          "__array_namespace__", array_namespace, nb::kw_only(), "api_version"_a = nb::none(),
          nb::sig("def __array_namespace__(self, *, api_version: str | None = None) -> typing.Any"))
      .def(
          "is_contiguous",
          [](const Array& self, const std::string& order) {
            return self.is_contiguous(order_from(order).value_or(Order::c));
          },
          "order"_a = "C", "Whether the elements are in this order, with no gaps.")
      .def(
          "to_device",
          [](const Array& self, DeviceLike device, nb::handle stream) {
            // A copy has finished when it returns, so it is in order with any stream.
            const Device target = device.device().value_or(self.device());
            if (!stream.is_none() && target == Device{} && self.device() == target) {
              throw ArgumentError("to_device: the CPU has no streams");
            }
            const GilRelease unlocked;
            return self.to_device(target);
          },
          nb::arg(), nb::kw_only(), "stream"_a = nb::none(),
          "A copy on that device, or the array itself if it is there.")
      .def(
          "__copy__", [](const Array& self) { return copy(self); }, WithoutGil())
      .def(
          "__deepcopy__", [](const Array& self, nb::handle /*memo*/) { return copy(self); },
          WithoutGil());
}

}  // namespace ndfuse::python
