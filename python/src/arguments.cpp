// Python's numbers, shapes and options as C++ arguments.
#include <algorithm>

#include "bindings.hpp"

namespace ndfuse::python {
namespace {

Scalar integer_from(nb::handle object) {
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (overflow == 0) return value;
  const unsigned long long positive = PyLong_AsUnsignedLongLong(object.ptr());
  if (PyErr_Occurred() == nullptr) return positive;
  PyErr_Clear();
  const double nearest = PyLong_AsDouble(object.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return Scalar::wide_integer(nearest);
}

}  // namespace

bool append_integer(nb::handle object, Dims& dims) {
  int overflow = 1;
  std::int64_t value = 0;
  if (PyLong_CheckExact(object.ptr()))
    value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (overflow != 0) value = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    return false;
  }
  dims.push_back(value);
  return true;
}

std::optional<Scalar> plain_number(nb::handle object, bool subclasses) {
  PyObject* const raw = object.ptr();
  if (is_array(object)) return std::nullopt;
  if (PyLong_CheckExact(raw)) return integer_from(object);
  if (subclasses ? PyFloat_Check(raw) : PyFloat_CheckExact(raw)) return PyFloat_AsDouble(raw);
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyLong_Check(raw)) return integer_from(object);
  if (subclasses ? PyComplex_Check(raw) : PyComplex_CheckExact(raw)) {
    return std::complex(PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw));
  }
  const auto number = subclasses && is_scalar(object) ? known_number(object) : std::nullopt;
  if (number && (number->dtype == bool_ || number->dtype == int64 || number->dtype == complex128))
    return detail::to_scalar(*number);
  return std::nullopt;
}

Scalar number_from(ArrayLike value) {
  if (const auto number = is_scalar(value.object) ? known_number(value.object) : std::nullopt)
    return detail::to_scalar(*number);
  if (const auto number = plain_number(value.object, true)) return *number;
  const Array x = value.values();
  const MaybeWithoutGil unlocked;
  return x.item();
}

nb::object to_python(const Scalar& value) {
  switch (value.kind()) {
    case Scalar::Kind::boolean: return nb::bool_(value.bits() != 0);
    case Scalar::Kind::integer:
      return value.real() < 0 ? nb::int_(static_cast<std::int64_t>(value.bits()))
                              : nb::int_(value.bits());
    case Scalar::Kind::real: return nb::float_(value.real());
    default: return nb::steal(PyComplex_FromDoubles(value.real(), value.imag()));
  }
}

std::optional<Dims> dims_from(nb::handle object) noexcept {
  Dims dims;
  if (!PyTuple_CheckExact(object.ptr()) && append_integer(object, dims)) return dims;
  const Py_ssize_t length = PySequence_Size(object.ptr());
  for (Py_ssize_t i = 0; i < length; ++i) {
    const nb::object item = nb::steal(PySequence_GetItem(object.ptr(), i));
    if (!item.is_valid() || !append_integer(item, dims)) break;
  }
  PyErr_Clear();
  return std::ssize(dims) == length ? std::optional(dims) : std::nullopt;
}

std::optional<Order> order_from(const std::optional<std::string>& name) {
  if (!name || name == "K" || name == "k") return std::nullopt;
  if (name == "C" || name == "c") return Order::c;
  if (name == "F" || name == "f") return Order::f;
  throw ArgumentError("order must be 'C', 'F' or 'K', not '" + *name + "'");
}

ArrayObject same_or_new(nb::handle original, Array result) {
  const bool same = is_array(original) && instance_of(original).array.is(result);
  return nb::borrow<ArrayObject>(same ? nb::borrow(original) : nb::cast(std::move(result)));
}

nb::object iterate(nb::handle sequence, std::int64_t length) {
  const nb::module_ builtins = nb::module_::import_("builtins");
  return builtins.attr("map")(sequence.attr("__getitem__"), builtins.attr("range")(length));
}

Array ArrayLike::array() const { return array_from(object); }

Array ArrayLike::values() const { return is_ours(object) ? values_of(object) : array(); }

Argument::Argument(ArrayLike value) {
  if (const auto number = plain_number(value.object, false)) {
    operand_ = *number;
  } else {
    converted_ = value.values();
    operand_ = converted_;
  }
}

}  // namespace ndfuse::python
