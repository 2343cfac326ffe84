// What NumPy and Dask ask of another library's arrays.
#include "ndfuse/compression.hpp"
#include "ndfuse/evaluation.hpp"
#include "slots.hpp"

namespace ndfuse::python {
namespace {

/// Above NumPy's arrays, and below those that wrap others, such as Dask's and masked ones.
constexpr double priority = 5;

std::int64_t size_in_memory(const Array& self) {
  eval(self);
  return self.kind() == ArrayKind::compressed ? compression_info(self).compressed_bytes
                                              : self.nbytes();
}

/// By NumPy's function or ufunc, the stand-in that takes it when all the arrays are ndfuse's.
/// `protocols.py` fills it, and has the rules for all other calls.
constinit PyObject* stand_ins = nullptr;

nb::object by_the_rules(const char* rule, PyObject* const* args, Py_ssize_t count,
                        PyObject* names) {
  const nb::object function = nb::module_::import_("ndfuse._numpy.protocols").attr(rule);
  return checked(PyObject_Vectorcall(function.ptr(), args, count, names));
}

PyObject* array_ufunc(PyObject* /*self*/, PyObject* const* args, Py_ssize_t count,
                      PyObject* names) noexcept {
  return guarded([&] {
    const auto is_plain = [](PyObject* x) {
      return is_ours(x) || PyFloat_CheckExact(x) || PyLong_CheckExact(x);
    };
    const bool is_usual =
        count > 2 && names == nullptr && std::all_of(args + 2, args + count, is_plain) &&
        PyUnicode_Check(args[1]) && PyUnicode_CompareWithASCIIString(args[1], "__call__") == 0;
    PyObject* const known = is_usual ? PyDict_GetItem(stand_ins, args[0]) : nullptr;
    if (known == nullptr) return by_the_rules("array_ufunc", args, count, names);
    return checked(PyObject_Vectorcall(known, args + 2, count - 2, nullptr));
  });
}

PyObject* array_function(PyObject* /*self*/, PyObject* const* args, Py_ssize_t count,
                         PyObject* names) noexcept {
  return guarded([&] {
    const bool is_usual = count == 4 && PyTuple_CheckExact(args[1]) && Py_SIZE(args[1]) == 1 &&
                          PyTuple_GetItem(args[1], 0) == reinterpret_cast<PyObject*>(array_type) &&
                          PyTuple_CheckExact(args[2]) && PyDict_CheckExact(args[3]);
    PyObject* const known = is_usual ? PyDict_GetItem(stand_ins, args[0]) : nullptr;
    if (known == nullptr) return by_the_rules("array_function", args, count, names);
    return checked(PyObject_Call(known, args[2], args[3]));
  });
}

}  // namespace

bool outranks_arrays(nb::handle other) {
  double own = 0;
  return (nb::try_cast(nb::getattr(other, "__array_priority__", nb::none()), own) &&
          own > priority) ||
         has_foreign_dtype(other);
}

bool has_foreign_dtype(nb::handle object) {
  // NumPy numbers its dtypes from bool to complex128, with long double among them, and float16
  // later.
  constexpr int long_double = 13;
  constexpr int complex_double = 15;
  constexpr int half = 23;
  const nb::object dtype = nb::getattr(object, "dtype", nb::none());
  int number = 0;
  return nb::try_cast(nb::getattr(dtype, "num", nb::none()), number) &&
         (number == long_double || (number > complex_double && number != half));
}

void refuse_masked(nb::handle object) {
  if (!nb::hasattr(object, "filled") || !nb::hasattr(object, "mask") ||
      !nb::bool_(object.attr("mask").attr("any")())) {
    return;
  }
  throw DTypeError(
      "asarray: ndfuse's arrays have no mask, so the masked elements would count as data; pass "
      "filled(nan) or compressed()");
}

void bind_protocols(nb::module_& module, ArrayClass& type) {
  const auto erased = [](auto* function) {
    return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
  };
  static std::array<PyMethodDef, 2> methods = {{
      {"__array_ufunc__", erased(array_ufunc), METH_FASTCALL | METH_KEYWORDS, nullptr},
      {"__array_function__", erased(array_function), METH_FASTCALL | METH_KEYWORDS, nullptr},
  }};
  for (PyMethodDef& method : methods)
    type.attr(method.ml_name) = checked(PyDescr_NewMethod(array_type, &method));
  stand_ins = nb::dict().release().ptr();
  module.attr("_stand_ins") = nb::handle(stand_ins);
  type.attr("__array_priority__") = priority;
  type.def("__sizeof__", size_in_memory, WithoutGil(),
           "The bytes of the values, which this computes. So the result of a Dask task is computed "
           "on its worker.");
}

}  // namespace ndfuse::python
