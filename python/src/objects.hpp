// The Python objects of arrays and scalars. Their types are made by hand and not by nanobind, so
// that indexing and arithmetic reach the library with nothing in between.
//
// A *scalar* is an immutable array of rank 0: an element that was read, or a computed result with
// no axes. It holds its number by value once that is known, and an array until then.
#pragma once

#include <nanobind/nanobind.h>

#include "ndfuse/front.hpp"

namespace ndfuse::python {

struct ArrayInstance {
  PyObject head;
  Array array;
  /// The object that this is a view of, or null. It is the storage's `front_object`.
  PyObject* base;
  PyObject* weak_references;
  /// The tuple of its shape, once that has been asked for.
  PyObject* shape;
  /// If set, the object is the real or imaginary part of the complex `array`. A view of a part
  /// exposes the whole, so none is made while ops only read the part.
  std::optional<Op> part;
  /// Whether it is read-only only because the program said so.
  bool is_locked;
};

struct ScalarInstance {
  PyObject head;
  /// The number lies where NumPy's scalars have theirs, and zeros follow it.
  std::array<std::byte, sizeof(detail::Number::bytes)> bytes;
  DType dtype;
  /// The value while it is pending, on a GPU, or part of a gradient. Nothing else has a handle to
  /// its storage.
  std::optional<Array> held;
};

inline constinit PyTypeObject* array_type = nullptr;
/// The base of the scalars' types.
inline constinit PyTypeObject* scalar_type = nullptr;

inline bool is_array(nanobind::handle object) noexcept {
  return Py_TYPE(object.ptr()) == array_type;
}
/// The types of scalars, as a hash table.
inline constinit std::array<const PyTypeObject*, 256> scalar_types = {};

/// The place that `type` has in `scalar_types`, or would get.
inline const PyTypeObject*& place_among_scalars(const PyTypeObject* type) noexcept {
  auto place = static_cast<std::uint8_t>(reinterpret_cast<std::uintptr_t>(type) >> 4U);
  while (scalar_types[place] != type && scalar_types[place] != nullptr) ++place;
  return scalar_types[place];
}

inline bool is_scalar(nanobind::handle object) noexcept {
  return place_among_scalars(Py_TYPE(object.ptr())) != nullptr;
}
inline bool is_ours(nanobind::handle object) noexcept {
  return is_array(object) || is_scalar(object);
}
inline ArrayInstance& instance_of(nanobind::handle array) noexcept {
  return *reinterpret_cast<ArrayInstance*>(array.ptr());
}

inline ScalarInstance& scalar_of(nanobind::handle scalar) noexcept {
  return *reinterpret_cast<ScalarInstance*>(scalar.ptr());
}
/// The array of an object that simply is one, as a scalar or a part is not. Otherwise null. A call
/// that may give up the GIL must copy it, since another thread could `rebind` the object.
inline const Array* simple_array(nanobind::handle object) noexcept {
  return is_array(object) && !instance_of(object).part ? &instance_of(object).array : nullptr;
}

/// The values that an array or scalar has now, for an op to read. Nothing may write or view them.
Array values_of(nanobind::handle object);
/// The elements of an array, to write or view. For a scalar it is a copy.
Array array_of(nanobind::handle object);
/// A scalar's number, unless it is pending or on a GPU.
std::optional<detail::Number> known_number(nanobind::handle scalar);
/// The number of a scalar that has no `held_array`.
detail::Number held_number(nanobind::handle scalar) noexcept;
/// A scalar's array, or null if it holds its number by value.
inline const Array* held_array(nanobind::handle scalar) noexcept {
  const std::optional<Array>& held = scalar_of(scalar).held;
  return held ? &*held : nullptr;
}

nanobind::object new_array(Array x);
nanobind::object new_scalar(const detail::Number& number);
/// The object for a computed result: a scalar at rank 0, and otherwise an array.
nanobind::object new_result(Array x);
/// `result`, computed now if it is a pending scalar on the CPU. NumPy's spellings return scalars
/// so, because only one whose number is known can be a Python float.
nanobind::object settled(nanobind::object result);
/// The real or imaginary part of an array or scalar. That of an array is a view.
nanobind::object part_of(nanobind::handle object, Op part);
/// Makes the object of an array stand for `x` from now on.
void rebind(nanobind::handle array, Array x);

}  // namespace ndfuse::python
