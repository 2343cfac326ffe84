// Has an array pass for NumPy's inside the libraries that are written for NumPy's alone.
//
// Their code asks `isinstance(x, numpy.ndarray)` in hundreds of places, and misreads any other
// array without a word: pandas takes a mask for the row numbers 0 and 1, and SciPy leaves an output
// unwritten. An array that claims the class takes NumPy's path, and has all the members for it.
// Compiled code sees the real type; docs/numpy.md lists the calls where that is known to matter.
#include <string_view>

#include "slots.hpp"

namespace ndfuse::python {
namespace {

/// Whether the running Python code is in one of those libraries. Each of them imports NumPy.
bool is_caller_written_for_numpy() noexcept {
  constexpr std::array<std::string_view, 6> packages = {
      "matplotlib", "numpy.matrixlib", "numpy.testing", "pandas", "scipy", "sklearn"};
  static PyObject* const key = PyUnicode_InternFromString("__name__");
  PyObject* const globals = PyEval_GetGlobals();
  PyObject* const name = globals != nullptr ? PyDict_GetItem(globals, key) : nullptr;
  if (name == nullptr || !PyUnicode_CheckExact(name)) return false;
  Py_ssize_t length = 0;
  const char* const text = PyUnicode_AsUTF8AndSize(name, &length);
  if (text == nullptr) return PyErr_Clear(), false;
  const std::string_view module(text, length);
  return std::ranges::any_of(packages, [&](std::string_view package) {
    return module.starts_with(package) && module.substr(package.size()).starts_with('.');
  });
}

bool is_caller(const char* function) {
  const nb::handle frame = reinterpret_cast<PyObject*>(PyEval_GetFrame());
  return frame.attr("f_code").attr("co_name").equal(nb::str(function));
}

/// `isinstance` asks this after the real type.
PyObject* class_for_caller(PyObject* self, void* /*closure*/) noexcept {
  return guarded([&]() -> nb::object {
    // SciPy's sparse product, and the pickler, take the claim for the real type.
    if (!is_caller_written_for_numpy() || is_caller("_matmul_dispatch") || is_caller("to_pickle"))
      return nb::borrow(nb::handle(self).type());
    // This function of pandas converts a list, and hands NumPy's class to compiled code as it is.
    if (is_caller("_convert_grouper")) return nb::borrow(reinterpret_cast<PyObject*>(&PyList_Type));
    return nb::module_::import_("numpy").attr("ndarray");
  });
}

/// pandas tells its own classes by this tag, and `extract_array` calls `to_numpy` on an object that
/// has it. So no array of ndfuse's gets inside a Series. Anywhere else, the tag would promise all
/// of pandas' methods.
PyObject* tag_for_caller(PyObject* /*self*/, void* /*closure*/) noexcept {
  return guarded([&]() -> nb::object {
    if (is_caller_written_for_numpy() && is_caller("extract_array"))
      return nb::str("npy_extension");
    PyErr_SetString(PyExc_AttributeError, "an array has no attribute '_typ'");
    return {};
  });
}

}  // namespace

std::vector<PyGetSetDef> disguising_attributes() {
  return {{"__class__", class_for_caller, nullptr, nullptr, nullptr},
          {"_typ", tag_for_caller, nullptr, nullptr, nullptr}};
}

nb::object dtype_for_caller(DType dtype) {
  const nb::object own = nb::borrow(dtype_object(dtype));
  return dtype != bfloat16 && is_caller_written_for_numpy() ? own.attr("dtype") : own;
}

}  // namespace ndfuse::python
