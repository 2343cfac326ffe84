#include <cerrno>

#include "bindings.hpp"

namespace ndfuse::python {
namespace {

template <class... Leading>
nb::object make(const char* name, const Error& error, Leading... leading) {
  const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
  return nb::module_::import_("ndfuse._errors").attr("_class_to_raise")(name)(leading..., message);
}

const char* file_error_name(int number) {
  if (number == ENOENT) return "_FileNotFoundError";
  return number == EACCES || number == EPERM ? "_PermissionError" : "FileError";
}

/// Rethrows whatever is not an `Error`, for the next translator.
nb::object translate(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const MemoryLimitError& error) {
    nb::object raised = make("MemoryLimitError", error);
    raised.attr("requested") = error.requested();
    raised.attr("in_use") = error.in_use();
    raised.attr("allowed") = error.allowed();
    return raised;
  } catch (const LinAlgError& error) {
    nb::object raised = make("LinAlgError", error);
    raised.attr("batch_index") = error.batch_index();
    raised.attr("pivot") = error.pivot();
    return raised;
  } catch (const CompileError& error) {
    nb::object raised = make("CompileError", error);
    raised.attr("log") = nb::steal(PyUnicode_DecodeFSDefault(error.log()));
    return raised;
  } catch (const FileError& error) {
    return make(file_error_name(error.error_number()), error, error.error_number());
  }
#define NDFUSE_TRANSLATE(name) \
  catch (const name& error) {  \
    return make(#name, error); \
  }
  NDFUSE_TRANSLATE(ShapeError)
  NDFUSE_TRANSLATE(RangeError)
  NDFUSE_TRANSLATE(DTypeError)
  NDFUSE_TRANSLATE(AxisError)
  NDFUSE_TRANSLATE(IndexingError)
  NDFUSE_TRANSLATE(ArgumentError)
  NDFUSE_TRANSLATE(DeviceError)
  NDFUSE_TRANSLATE(CancelledError)
  NDFUSE_TRANSLATE(NonFiniteError)
  NDFUSE_TRANSLATE(GradientError)
  NDFUSE_TRANSLATE(FormatError)
  NDFUSE_TRANSLATE(Error)
#undef NDFUSE_TRANSLATE
}

}  // namespace

void raise_in_python() noexcept {
  try {
    try {
      const nb::object raised = translate(std::current_exception());
      PyErr_SetObject(raised.type().ptr(), raised.ptr());
    } catch (nb::python_error& error) {
      error.restore();
    }
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

void bind_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    const nb::object raised = translate(thrown);
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  });
}

}  // namespace ndfuse::python
