#include <array>
#include <vector>

#include "bindings.hpp"
#include "ndfuse/type_info.hpp"

namespace ndfuse::python {
namespace {

constexpr std::size_t dtype_count = static_cast<std::size_t>(complex128) + 1;

/// One immortal object for each dtype, so that `is` works.
std::array<nb::handle, dtype_count> objects;

/// NumPy knows the other spellings, such as "f8".
DType dtype_named(nb::handle name) {
  try {
    return parse_dtype(nb::cast<std::string>(name));
  } catch (const DTypeError&) {
    const nb::object theirs = nb::module_::import_("numpy").attr("dtype")(name);
    return parse_dtype(nb::cast<std::string>(theirs.attr("name")));
  }
}

DType read_dtype(nb::handle object) {
  if (nb::isinstance<DTypeObject>(object)) return nb::cast<DTypeObject>(object).dtype;
  if (object.is(&PyLong_Type)) return int64;
  if (object.is(&PyFloat_Type)) return float64;
  if (object.is(&PyComplex_Type)) return complex128;
  if (nb::isinstance<nb::str>(object)) return dtype_named(object);
  // Python's bool and the exact types of scalars have the right `__name__`, and NumPy's dtypes a
  // `name`.
  if (!object.is_type()) return parse_dtype(nb::cast<std::string>(object.attr("name")));
  return dtype_named(object.attr("__name__"));
}

nb::object numpy_dtype(const DTypeObject& self) {
  if (self.dtype == bfloat16) throw nb::attribute_error("NumPy has no bfloat16");
  return nb::module_::import_("numpy").attr("dtype")(to_string(self.dtype));
}

Py_hash_t hash_like_numpy(const DTypeObject& self) {
  try {
    if (self.dtype != bfloat16) return nb::hash(numpy_dtype(self));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ImportError)) throw;
  }
  return static_cast<Py_hash_t>(self.dtype);
}

DType promote(const nb::args& arguments) {
  std::optional<DType> common;
  std::vector<Scalar> scalars;
  for (const nb::handle argument : arguments) {
    if (const auto scalar = plain_number(argument, false)) {
      scalars.push_back(*scalar);
      continue;
    }
    const bool has_dtype = !argument.is_type() && !nb::isinstance<DTypeObject>(argument) &&
                           nb::hasattr(argument, "dtype");
    const std::optional<DType> dtype =
        dtype_from(has_dtype ? argument.attr("dtype") : nb::borrow(argument));
    if (!dtype) throw DTypeError("result_type: arguments must be arrays, dtypes or numbers");
    common = result_type(common.value_or(bool_), *dtype);
  }
  if (!common) throw ArgumentError("result_type: at least one array or dtype is needed");
  for (const Scalar& scalar : scalars) common = result_type(*common, scalar);
  return *common;
}

void bind_device(nb::module_& module) {
  nb::class_<DeviceObject>(module, "Device", "Where an array's memory is: 'cpu' or 'cuda:N'.")
      .def(
          "__init__",
          [](DeviceObject* self, const std::string& name) {
            new (self) DeviceObject{parse_device(name)};
          },
          "name"_a)
      .def("__str__", [](const DeviceObject& self) { return to_string(self.device); })
      .def("__repr__",
           [](const DeviceObject& self) { return "Device('" + to_string(self.device) + "')"; })
      .def(
          "__eq__",
          [](const DeviceObject& self, nb::handle other) {
            const bool comparable =
                nb::isinstance<DeviceObject>(other) || nb::isinstance<nb::str>(other);
            return comparable && nb::str(other).c_str() == to_string(self.device);
          },
          nb::arg().none())
      .def("__hash__",
           [](const DeviceObject& self) { return nb::hash(nb::cast(to_string(self.device))); });
}

}  // namespace

nb::handle dtype_object(DType dtype) { return objects[static_cast<std::size_t>(dtype)]; }

std::optional<DType> dtype_from(nb::handle object) noexcept {
  // Reading a name is slow, so the answers are kept for some objects that cannot change.
  static constinit std::array<std::pair<PyObject*, DType>, 64> known = {};
  auto& [key, dtype] = known[(reinterpret_cast<std::uintptr_t>(object.ptr()) >> 5U) % known.size()];
  if (key == object.ptr()) return dtype;
  try {
    const DType found = read_dtype(object);
    if (object.is_type() || nb::isinstance<DTypeObject>(object) ||
        PyUnicode_CheckExact(object.ptr()) ||
        nb::getattr(object, "isbuiltin", nb::none()).equal(nb::int_(1))) {
      dtype = found;
      Py_XDECREF(std::exchange(key, object.inc_ref().ptr()));
    }
    return found;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::optional<Device> DeviceLike::device() const {
  if (object.is_none()) return std::nullopt;
  if (nb::isinstance<DeviceObject>(object)) return nb::cast<DeviceObject>(object).device;
  return parse_device(nb::str(object).c_str());
}

void bind_dtypes(nb::module_& module) {
  nb::class_<DTypeObject>(module, "DType", "An element type. It equals and hashes as NumPy's does.")
      .def(nb::new_([](DType dtype) { return dtype; }), "dtype"_a)
      .def_prop_ro("name", [](const DTypeObject& self) { return to_string(self.dtype); })
      .def_prop_ro("itemsize", [](const DTypeObject& self) { return itemsize(self.dtype); })
      .def_prop_ro("dtype", numpy_dtype,
                   "NumPy's dtype, which is how `numpy.dtype` accepts this one.")
      .def_prop_ro(
          "kind",
          [](const DTypeObject& self) {
            if (isdtype(self.dtype, "complex floating")) return "c";
            if (isdtype(self.dtype, "real floating")) return "f";
            if (self.dtype == bool_) return "b";
            return isdtype(self.dtype, "signed integer") ? "i" : "u";
          },
          "NumPy's letter: b, i, u, f or c.")
      .def_prop_ro(
          "type",
          [](const DTypeObject& self) -> nb::object { return numpy_dtype(self).attr("type"); },
          "NumPy's scalar type.")
      .def("__str__", [](const DTypeObject& self) { return to_string(self.dtype); })
      .def(
          "__eq__",
          [](const DTypeObject& self, nb::handle other) { return dtype_from(other) == self.dtype; },
          nb::arg().none())
      .def("__hash__", hash_like_numpy)
      .def(
          "__reduce__",
          [](nb::handle self) {
            return nb::make_tuple(self.type(), nb::make_tuple(nb::str(self)));
          },
          nb::sig("def __reduce__(self) -> tuple[object, tuple[str]]"));
  for (std::size_t index = 0; index < dtype_count; ++index) {
    objects[index] = nb::cast(DTypeObject{static_cast<DType>(index)}).release();
  }
  module.def("result_type", promote,
             nb::sig("def result_type(*arrays_and_dtypes: ndfuse._typing.ArrayLike | "
                     "ndfuse._typing.DTypeLike) -> DType"),
             "The dtype that these promote to.");
  bind_device(module);
}

}  // namespace ndfuse::python
