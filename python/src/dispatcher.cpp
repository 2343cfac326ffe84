// `_Dispatcher`, the callable behind each of NumPy's names. It tries ndfuse's own function, the
// *native* one, at next to no cost. Whatever that does not take goes to a Python function, which as
// a rule hands it to NumPy. Trying twice is safe, since a call that throws leaves every array as it
// was.
#include "ndfuse/context.hpp"
#include "slots.hpp"

namespace ndfuse::python {
namespace {

struct Dispatcher {
  PyObject head;
  vectorcallfunc vectorcall;
  PyObject* attributes;
  /// Null if there is none. It may return `NotImplemented`.
  PyObject* native;
  QuickForm quick;
  /// Takes the positional arguments, the keywords, and the native function's error or None.
  PyObject* otherwise;
  /// NumPy's function, if it has no native one, and what turns its result into ndfuse's. Or null.
  PyObject* original;
  PyObject* adopt;
  /// The most positional arguments that `native` takes.
  Py_ssize_t most_positional;
  /// Whether the result may share memory with the first argument, which must then be an `Array`.
  bool shares;
};

Dispatcher& dispatcher_of(PyObject* object) { return *reinterpret_cast<Dispatcher*>(object); }

/// Whether an argument means more than ndfuse would make of it: a subclass of NumPy's array,
/// another library's array that answers NumPy's functions itself, or a dtype in the other byte
/// order.
bool is_special(nb::handle argument) {
  PyObject* const raw = argument.ptr();
  if (is_array(argument) || PyLong_CheckExact(raw) || is_scalar(argument) || raw == Py_None ||
      PyLong_Check(raw) || PyFloat_Check(raw) || PyTuple_Check(raw) || PyList_Check(raw) ||
      PyType_Check(raw) || nb::isinstance<DTypeObject>(argument)) {
    return false;
  }
  if (PyUnicode_Check(raw))
    return PyUnicode_GetLength(raw) > 0 && PyUnicode_ReadChar(raw, 0) == '>';
  if (nb::hasattr(argument, "__array_ufunc__") || nb::hasattr(argument, "__array_function__"))
    return std::string_view(nb::inst_name(argument).c_str()) != "ndarray";
  return nb::getattr(argument, "isnative", Py_True).is(Py_False);
}

bool suits_native(const Dispatcher& self, std::span<PyObject* const> all, Py_ssize_t positional,
                  PyObject* names) {
  if (self.native == nullptr || positional > self.most_positional ||
      (self.shares && (positional == 0 || !is_array(all[0]))) || numpy_checks_errors()) {
    return false;
  }
  for (Py_ssize_t i = 0; i < std::ssize(all) - positional; ++i) {
    if (PyUnicode_CompareWithASCIIString(PyTuple_GetItem(names, i), "out") == 0) return false;
  }
  return std::ranges::none_of(all, is_special);
}

/// The package has loaded its errors before any dispatcher exists.
PyObject* gradient_error() {
  const nb::error_scope kept;
  return nb::object(nb::module_::import_("ndfuse._errors").attr("GradientError")).ptr();
}

/// Whether the error that is set is about the arguments, and not a budget, a cancel or a device.
bool blames_arguments() {
  return PyErr_ExceptionMatches(PyExc_TypeError) != 0 ||
         PyErr_ExceptionMatches(PyExc_ValueError) != 0 ||
         PyErr_ExceptionMatches(PyExc_IndexError) != 0 ||
         PyErr_ExceptionMatches(gradient_error()) != 0;
}

PyObject* call_native(const Dispatcher& self, std::span<PyObject* const> all, std::size_t flags,
                      PyObject* names) noexcept {
  if (self.quick.call != nullptr && names == nullptr) {
    try {
      if (PyObject* const result = self.quick.call(all, self.quick.op).release().ptr())
        return result;
    } catch (const std::exception&) {
      raise_in_python();
      return nullptr;
    }
  }
  return PyObject_Vectorcall(self.native, all.data(), flags, names);
}

/// Does a ufunc's call whose one extra argument is `out`, or returns false with nothing written.
bool applies_into_out(const Dispatcher& self, std::span<PyObject* const> all, PyObject* names) {
  if (self.quick.call == nullptr || std::ssize(all) - 1 != self.most_positional ||
      (names != nullptr && (Py_SIZE(names) != 1 || PyUnicode_CompareWithASCIIString(
                                                       PyTuple_GetItem(names, 0), "out") != 0)) ||
      numpy_checks_errors() || std::ranges::any_of(all, is_special))
    return false;
  try {
    return apply_into(self.quick, all.first(all.size() - 1), all.back());
  } catch (const std::exception&) {
    raise_in_python();
    if (!blames_arguments()) throw nb::python_error();
    PyErr_Clear();
    return false;
  }
}

bool is_plain_real(PyObject* object) noexcept {
  return PyFloat_CheckExact(object) || PyLong_CheckExact(object);
}

/// Calls NumPy's function on numbers, as a loop of single random draws does. Nothing is lent.
nb::object call_original(const Dispatcher& self, std::span<PyObject* const> numbers) {
  const nb::object value =
      checked(PyObject_Vectorcall(self.original, numbers.data(), numbers.size(), nullptr));
  return is_plain_real(value.ptr()) ? value : settled(nb::handle(self.adopt)(value, nb::list()));
}

PyObject* call(PyObject* object, PyObject* const* args, std::size_t flags,
               PyObject* names) noexcept {
  return guarded([&] {
    const Dispatcher& self = dispatcher_of(object);
    const auto positional = static_cast<Py_ssize_t>(flags & ~PY_VECTORCALL_ARGUMENTS_OFFSET);
    const std::span all(args, positional + (names != nullptr ? PyTuple_Size(names) : 0));
    if (applies_into_out(self, all, names)) return nb::borrow(all.back());
    if (self.original != nullptr && names == nullptr && std::ranges::all_of(all, is_plain_real) &&
        !current_context().log_fallbacks())
      return call_original(self, all);
    nb::object error;
    if (suits_native(self, all, positional, names)) {
      nb::object result = nb::steal(call_native(self, all, flags, names));
      if (result.is_valid() && !result.is(Py_NotImplemented)) return settled(std::move(result));
      if (!result.is_valid() && !blames_arguments()) throw nb::python_error();
      error = result.is_valid() ? result : nb::steal(PyErr_GetRaisedException());
    }
    const nb::object given = checked(PyTuple_New(positional));
    const nb::dict keywords;
    for (Py_ssize_t i = 0; i < std::ssize(all); ++i) {
      if (i < positional) PyTuple_SetItem(given.ptr(), i, Py_NewRef(all[i]));
      else keywords[nb::handle(PyTuple_GetItem(names, i - positional))] = nb::handle(all[i]);
    }
    return settled(
        nb::handle(self.otherwise)(given, keywords, error.is_valid() ? error : nb::none()));
  });
}

int initialise(PyObject* object, PyObject* args, PyObject* /*kwargs*/) noexcept {
  Dispatcher& self = dispatcher_of(object);
  PyObject* native = nullptr;
  PyObject* otherwise = nullptr;
  int shares = 0;
  if (PyArg_ParseTuple(args, "OOnp|OO", &native, &otherwise, &self.most_positional, &shares,
                       &self.original, &self.adopt) == 0)
    return -1;
  Py_XINCREF(self.original);
  Py_XINCREF(self.adopt);
  self.native = native == Py_None ? nullptr : Py_NewRef(native);
  self.quick = quick_form_of(native);
  self.otherwise = Py_NewRef(otherwise);
  self.shares = shares != 0;
  self.vectorcall = call;
  return 0;
}

PyObject* bind_to(PyObject* self, PyObject* instance, PyObject* /*type*/) noexcept {
  return guarded([&] {
    if (instance == nullptr) return nb::borrow(self);
    return nb::module_::import_("types").attr("MethodType")(nb::handle(self), nb::handle(instance));
  });
}

}  // namespace

// Dispatchers belong to modules and types, and last as long, so they give no reference back.
void bind_dispatchers(nb::module_& module) {
  static std::array<PyMemberDef, 3> members = {{
      {"__vectorcalloffset__", Py_T_PYSSIZET, offsetof(Dispatcher, vectorcall), Py_READONLY,
       nullptr},
      {"__dictoffset__", Py_T_PYSSIZET, offsetof(Dispatcher, attributes), Py_READONLY, nullptr},
      {},
  }};
  static std::array<PyGetSetDef, 2> properties = {{
      {"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr},
      {},
  }};
  Slots slots = {{Py_tp_members, members.data()},
                 {Py_tp_getset, properties.data()},
                 slot(Py_tp_new, PyType_GenericNew),
                 slot(Py_tp_init, initialise),
                 slot(Py_tp_call, PyVectorcall_Call)};
  make_type(module, "ndfuse._core._Dispatcher", sizeof(Dispatcher),
            Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_BASETYPE, slots);
  slots.push_back(slot(Py_tp_descr_get, bind_to));
  make_type(module, "ndfuse._core._MethodDispatcher", sizeof(Dispatcher),
            Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_IMMUTABLETYPE,
            slots);
  module.def("_numpy_checks_errors", numpy_checks_errors);
  module.def("_follow_error_checks", [](nb::object are_on) {
    Py_XDECREF(std::exchange(error_checks, are_on.release().ptr()));
  });
  module.def("_settled", settled, nb::arg().none());
  module.def("_is_special", is_special, nb::arg().none());
  module.def("_logs_fallbacks", [] { return current_context().log_fallbacks(); });
  module.def("_log", detail::log_message, "message"_a);
}

}  // namespace ndfuse::python
