// The attributes and conversions of `Array`.
#include "define.hpp"
#include "ndfuse/access.hpp"
#include "ndfuse/autodiff.hpp"
#include "ndfuse/creation.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/print.hpp"
#include "slots.hpp"

namespace ndfuse::python {
namespace {

nb::object item(ArrayLike self) { return to_python(number_from(self)); }

/// `self`, for a use that no gradient could follow anyway, such as a test or a whole number.
nb::object as_constant(nb::handle self) {
  const Array* const x = is_array(self) ? &instance_of(self).array : held_array(self);
  if (x == nullptr || !detail::is_differentiated(*x)) return nb::borrow(self);
  const Array constant = stop_gradient(values_of(self));
  return is_array(self) ? new_array(constant) : settled(new_result(constant));
}

/// What Python's `int`, `float` or `complex` makes of the only element.
nb::object convert(nb::handle self, PyTypeObject& type) {
  if (is_array(self) && instance_of(self).array.ndim() != 0) {
    throw DTypeError("only an array of rank 0 converts to a number, not one of shape " +
                     to_string(instance_of(self).array.shape()));
  }
  const nb::object number = item({self});
  return Py_IS_TYPE(number.ptr(), &type) ? number
                                         : nb::handle(reinterpret_cast<PyObject*>(&type))(number);
}

DType dtype_of_object(nb::handle self) {
  if (is_array(self)) {
    const ArrayInstance& instance = instance_of(self);
    if (!instance.part) return instance.array.dtype();
    return instance.array.dtype() == complex64 ? float32 : float64;
  }
  const Array* const held = held_array(self);
  return held != nullptr ? held->dtype() : held_number(self).dtype;
}

/// An array with the shape and device of `self`, which costs nothing to get.
const Array* model_of(nb::handle self) {
  return is_array(self) ? &instance_of(self).array : held_array(self);
}

const Shape& shape_of(nb::handle self) {
  static const Shape no_axes;
  return is_array(self) ? instance_of(self).array.shape() : no_axes;
}
std::int64_t size_of(nb::handle self) {
  return is_array(self) ? instance_of(self).array.size() : 1;
}

void set_shape(nb::handle self, nb::handle value) {
  const std::optional<Shape> shape = value.is_valid() ? dims_from(value) : none;
  if (!shape || !is_array(self))
    throw DTypeError("only an array's shape can be set, and to integers");
  try {
    rebind(self, reshape(array_of(self), *shape, {.copy = false}));
  } catch (const ArgumentError&) {
    throw nb::attribute_error("this shape needs a copy of the elements; use reshape");
  }
}

void set_writable(Destination self, bool writable) {
  const Array x = array_of(self.object);
  if (writable != x.is_read_only()) return;
  if (writable && !instance_of(self.object).is_locked)
    throw ArgumentError("this array cannot be made writable; write to a copy");
  rebind(self.object, detail::with_access(x, !writable));
  instance_of(self.object).is_locked = !writable;
}

nb::object base_of(nb::handle self) {
  if (!is_array(self)) return nb::none();
  const ArrayInstance& instance = instance_of(self);
  void* const base = instance.part ? detail::front_object(instance.array) : instance.base;
  return base != nullptr ? nb::borrow(static_cast<PyObject*>(base)) : nb::none();
}

template <class T>
PyObject* new_number(T value) {
  if constexpr (std::same_as<T, double>) return PyFloat_FromDouble(value);
  else if constexpr (std::same_as<T, std::int64_t>) return PyLong_FromLongLong(value);
  else return to_python(value).release().ptr();
}

/// Nested lists of the elements from `next` on, which it moves past them.
template <class T>
nb::object nest(const T*& next, std::span<const std::int64_t> shape) {
  if (shape.empty()) return to_python(*next++);
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  nb::object items = checked(PyList_New(shape[0]));
  const T* at = next;
  for (std::int64_t i = 0, length = shape[0]; i < length; ++i) {
    PyObject* const item =
        shape.size() == 1 ? new_number(*at++) : nest(at, shape.subspan(1)).release().ptr();
    if (item == nullptr) throw nb::python_error();
    PyList_SetItem(items.ptr(), i, item);
  }
  next = at;
  return items;
}

template <class T>
nb::object list_of(const Array& self) {
  const void* first = self.dtype() == dtype_of<T> ? detail::elements_at_hand(self) : nullptr;
  std::shared_ptr<void> copied;
  if (first == nullptr) {
    const MaybeWithoutGil unlocked;
    copied = borrow(copy(astype(self, dtype_of<T>), {Order::c}).to_device(Device{}), Access::read);
    first = copied.get();
  }
  const auto* next = static_cast<const T*>(first);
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

nb::object shape_tuple(nb::handle self) {
  if (is_array(self) && instance_of(self).shape != nullptr)
    return nb::borrow(instance_of(self).shape);
  const Shape& shape = shape_of(self);
  nb::object lengths = checked(PyTuple_New(std::ssize(shape)));
  for (Py_ssize_t axis = 0; axis < std::ssize(shape); ++axis)
    PyTuple_SetItem(lengths.ptr(), axis, checked(PyLong_FromLongLong(shape[axis])).release().ptr());
  if (is_array(self)) Py_XDECREF(std::exchange(instance_of(self).shape, lengths.inc_ref().ptr()));
  return lengths;
}

nb::object transposed(nb::handle self) {
  if (!is_array(self)) return nb::borrow(self);
  const Array* const simple = simple_array(self);
  return new_array(simple != nullptr ? simple->T() : array_of(self).T());
}

template <auto read>
PyObject* get(PyObject* self, void* /*closure*/) noexcept {
  return guarded([&]() -> nb::object { return read(self); });
}

void bind_attributes(ArrayClass& type) {
  type.def_prop_ro("device",
                   [](nb::handle self) {
                     const Array* const model = model_of(self);
                     return DeviceObject{model != nullptr ? model->device() : Device{}};
                   })
      .def_prop_ro("base", base_of, "The array that this is a view of, or None.")
      .def_prop_ro(
          "strides",
          [](const Array& self) {
            Strides strides = self.strides();
            for (std::int64_t& stride : strides) stride *= itemsize(self.dtype());
            return strides;
          },
          "Steps between neighbours, in bytes, as in NumPy.")
      .def_prop_ro("nbytes",
                   [](nb::handle self) { return size_of(self) * itemsize(dtype_of_object(self)); })
      .def_prop_ro("itemsize", [](nb::handle self) { return itemsize(dtype_of_object(self)); })
      .def_prop_ro("kind", [](ArrayLike self) { return name_of(self.values().kind()); })
      .def_prop_ro(
          "is_read_only",
          [](nb::handle self) { return !is_array(self) || instance_of(self).array.is_read_only(); })
      .def_prop_ro(
          "is_pending", [](ArrayLike self) { return self.values().is_pending(); },
          "Whether the values have yet to be computed.")
      .def_prop_ro(
          "mT", [](const Array& self) -> Array { return self.mT(); },
          "A view with the last two axes swapped.");
}

void bind_conversions(ArrayClass& type) {
  define(type, "__str__", [](const Array& self) { return to_string(self); });
  define(type, "__repr__", [](const Array& self) { return repr(self); });
  type.def("item", item, "The only element, as a Python number.")
      .def(
          "tolist", [](ArrayLike self) { return to_list(self.values()); },
          "The elements, as nested lists of Python numbers.")
      .def("__complex__", [](nb::handle self) { return convert(self, PyComplex_Type); })
      .def(
          "__array__",
          [](nb::handle self, nb::handle dtype, nb::handle copy) {
            const nb::object view = memory_view(self);
            return nb::module_::import_("numpy").attr("asarray")(view, "dtype"_a = dtype,
                                                                 "copy"_a = copy);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none());
}

}  // namespace

PyGetSetDef* quick_attributes(std::vector<PyGetSetDef> own) {
  const setter reshape_in_place = [](PyObject* self, PyObject* value, void* /*closure*/) {
    return guarded([&] { return set_shape(self, value), 0; });
  };
  constexpr auto dtype = [](nb::handle self) { return dtype_for_caller(dtype_of_object(self)); };
  constexpr auto rank = [](nb::handle self) { return nb::int_(shape_of(self).size()); };
  constexpr auto size = [](nb::handle self) { return nb::int_(size_of(self)); };
  own.insert(own.end(),
             {{"dtype", get<dtype>, nullptr, "The type of the elements.", nullptr},
              {"shape", get<shape_tuple>, reshape_in_place, "The length of each axis.", nullptr},
              {"ndim", get<rank>, nullptr, "The number of axes.", nullptr},
              {"size", get<size>, nullptr, "The number of elements.", nullptr},
              {"T", get<transposed>, nullptr, "A view with the axes reversed.", nullptr},
              {}});
  auto* const table = new PyGetSetDef[own.size()];
  std::ranges::copy(own, table);
  return table;
}

PyObject* to_index(PyObject* self) noexcept {
  return guarded([&] {
    const DType dtype = dtype_of_object(self);
    if (dtype < int8 || dtype > uint64)
      throw DTypeError("only an integer array can be an index, not one of " + to_string(dtype));
    return is_array(self) ? convert(self, PyLong_Type) : item({self});
  });
}

void add_conversion_slots(Slots& slots) {
  const inquiry truth = [](PyObject* self) {
    if (!is_array(self) && !scalar_of(self).held && scalar_of(self).dtype <= uint64)
      return scalar_of(self).bytes != decltype(ScalarInstance::bytes)() ? 1 : 0;
    return guarded([&] {
      const Scalar value = number_from({as_constant(self)});
      return value.real() != 0 || value.imag() != 0 ? 1 : 0;
    });
  };
  const unaryfunc to_int = [](PyObject* self) {
    return guarded([&] { return convert(as_constant(self), PyLong_Type); });
  };
  const unaryfunc to_float = [](PyObject* self) {
    return guarded([&] { return convert(self, PyFloat_Type); });
  };
  slots.insert(slots.end(),
               {slot(Py_nb_bool, truth), slot(Py_nb_int, to_int), slot(Py_nb_float, to_float)});
}

void bind_array(nb::module_& module, ArrayClass& type) {
  module.def("_rebind", [](Destination self, Destination spent) {
    const Array x = array_of(spent.object);
    rebind(spent.object, {});
    rebind(self.object, x);
  });
  module.def("_is_sole_handle", [](Destination self) {
    return detail::is_sole_handle(instance_of(self.object).array);
  });
  module.def("_as_constant", as_constant, nb::sig("def _as_constant(x: object, /) -> Array"));
  module.def("_set_writable", set_writable);
  module.def("_expose_for_good", detail::expose_for_good, WithoutGil());
  module.def("_as_view_of", detail::as_view_of);
  bind_attributes(type);
  bind_conversions(type);
  type.def("__array_namespace__", array_namespace, nb::kw_only(), "api_version"_a = nb::none())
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
            const MaybeWithoutGil unlocked;
            return self.to_device(target);
          },
          "device"_a, nb::kw_only(), "stream"_a = nb::none(),
          "A copy on that device, or the array itself if it is there.")
      .def(
          "__copy__", [](const Array& self) { return copy(self); }, WithoutGil())
      .def(
          "__deepcopy__", [](const Array& self, nb::handle /*memo*/) { return copy(self); },
          WithoutGil());
}

}  // namespace ndfuse::python
