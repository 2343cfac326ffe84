// What the functions in the slots of Python's types share. They are called without nanobind.
#pragma once

#include <algorithm>
#include <vector>

#include "bindings.hpp"

namespace ndfuse::python {

using Slots = std::vector<PyType_Slot>;

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

/// Runs `body` as a call from Python, and turns an exception into Python's error. A result that is
/// an object becomes a new reference.
template <class Body>
auto guarded(const Body& body) noexcept {
  using Result = std::invoke_result_t<Body>;
  constexpr bool gives_object = std::derived_from<Result, nb::object>;
  try {
    const Entry entry;
    if constexpr (gives_object) return body().release().ptr();
    else return body();
  } catch (const std::exception&) {
    raise_in_python();
    if constexpr (gives_object) return static_cast<PyObject*>(nullptr);
    else return static_cast<Result>(-1);
  }
}

/// Takes over a new reference from Python's C interface, or throws its error.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// Makes the type "ndfuse._core.NAME", which lives for good, and adds it to `module` if there is
/// one.
PyTypeObject* make_type(nb::handle module, const char* name, std::size_t size, unsigned flags,
                        Slots slots, nb::handle bases = {}, PyTypeObject* metaclass = nullptr);

/// Makes and frees the objects of types that the collector does not track. It keeps a few freed
/// ones, under the GIL.
template <class Instance>
class Instances {
 public:
  /// Only the head is initialised.
  static Instance& allocate(PyTypeObject* type) {
    void* const memory = count > 0 ? spares[--count] : PyObject_Malloc(sizeof(Instance));
    if (memory == nullptr) throw std::bad_alloc();
    return *reinterpret_cast<Instance*>(PyObject_Init(static_cast<PyObject*>(memory), type));
  }

  static void deallocate(PyObject* object) noexcept {
    PyTypeObject* const type = Py_TYPE(object);
    if (count < spares.size()) spares[count++] = object;
    else PyObject_Free(object);
    Py_DECREF(type);
  }

 private:
  static inline constinit std::array<void*, 16> spares = {};
  static inline constinit std::size_t count = 0;
};

// Each adds to the slots of the type of arrays, or of scalars.
void add_buffer_slots(Slots& slots);
void add_operator_slots(Slots& slots, bool in_place);
void add_indexing_slots(Slots& slots, bool is_sequence);
void add_conversion_slots(Slots& slots);

/// The attributes that inner loops read, after a type's `own`. The list is new,
/// ends as Python wants, and is never freed.
PyGetSetDef* quick_attributes(std::vector<PyGetSetDef> own);

/// The attributes by which an array passes for NumPy's, inside a library that is written for NumPy.
std::vector<PyGetSetDef> disguising_attributes();
/// The `dtype` of an array or scalar. Inside such a library, it is NumPy's.
nb::object dtype_for_caller(DType dtype);

/// A way to make a common call of a native function, with no keywords, that needs none of
/// nanobind's matching of arguments. It returns a null object for any other call.
using QuickCall = nb::object (*)(std::span<PyObject* const> arguments, Op op);
struct QuickForm {
  QuickCall call = nullptr;
  Op op = Op::where;
};

/// Call it when all the native functions have been bound.
void find_quick_forms(nb::handle module);

/// Gives the modules' functions and methods their help and messages. The first module is `_core`.
void complete_functions(const std::vector<nb::module_>& modules);
/// A function in Python has the quick form of its attribute `usual_case`.
QuickForm quick_form_of(nb::handle native);
/// If `form` is that of an op whose result has the dtype of `out`, writes it there and returns
/// true.
bool apply_into(QuickForm form, std::span<PyObject* const> operands, nb::handle out);

/// `operator.index` of an integer array or scalar.
PyObject* to_index(PyObject* self) noexcept;

}  // namespace ndfuse::python
