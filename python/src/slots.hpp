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

/// A zeroed object of a type that the collector does not track.
template <class Instance>
Instance& allocate(PyTypeObject* type) {
  void* const memory = PyObject_Calloc(1, sizeof(Instance));
  if (memory == nullptr) throw std::bad_alloc();
  return *reinterpret_cast<Instance*>(PyObject_Init(static_cast<PyObject*>(memory), type));
}

inline void deallocate(PyObject* object) noexcept {
  PyTypeObject* const type = Py_TYPE(object);
  PyObject_Free(object);
  Py_DECREF(type);
}

// Each adds to the slots of the type of arrays, or of scalars.
void add_buffer_slots(Slots& slots);
void add_operator_slots(Slots& slots, bool in_place);
void add_indexing_slots(Slots& slots, bool is_sequence);
void add_conversion_slots(Slots& slots);

/// `operator.index` of an integer array or scalar.
PyObject* to_index(PyObject* self) noexcept;

}  // namespace ndfuse::python
