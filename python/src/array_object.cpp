// The type `Array`: the life of its objects, and how each knows the array that it is a view of.
#include "ndfuse/access.hpp"
#include "ndfuse/autodiff.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/manipulation.hpp"
#include "slots.hpp"

namespace ndfuse::python {
namespace {

/// The first object of a storage becomes the base of all later ones, which keep it alive.
void join_storage(ArrayInstance& self) {
  if (self.array.is(Array())) return;
  void*& first = detail::front_object(self.array);
  if (first == nullptr) first = &self.head;
  else if (first != &self.head) self.base = Py_NewRef(static_cast<PyObject*>(first));
}

void leave_storage(ArrayInstance& self) noexcept {
  if (self.base != nullptr) return;
  void*& first = detail::front_object(self.array);
  if (first == &self.head) first = nullptr;
}

ArrayInstance& make_instance(Array x) {
  ArrayInstance& self = Instances<ArrayInstance>::allocate(array_type);
  self.base = self.weak_references = self.shape = nullptr;
  self.is_locked = false;
  new (&self.array) Array(std::move(x));
  new (&self.part) std::optional<Op>();
  return self;
}

void destroy(PyObject* object) noexcept {
  ArrayInstance& self = instance_of(object);
  leave_storage(self);
  if (self.weak_references != nullptr) PyObject_ClearWeakRefs(object);
  self.array.~Array();
  Py_XDECREF(self.base);
  Py_XDECREF(self.shape);
  Instances<ArrayInstance>::deallocate(object);
}

Array computed_part(const ArrayInstance& self, Op part) {
  const Array whole = self.array;
  const MaybeWithoutGil unlocked;
  return ndfuse::apply(part, std::array{Operand(whole)});
}

/// A view of one part of each element of `whole`, which stays exposed while the view lives.
Array view_of_part(const Array& whole, Op part) {
  const GilRelease unlocked;
  const bool read_only = whole.is_read_only();
  const std::shared_ptr<void> memory =
      borrow(whole, read_only ? Access::exposed_read : Access::write);
  const DType dtype = whole.dtype() == complex64 ? float32 : float64;
  Strides strides = whole.strides();
  for (std::int64_t& stride : strides) stride *= 2;
  const std::int64_t skipped = part == Op::imag && whole.size() > 0 ? itemsize(dtype) : 0;
  return wrap(static_cast<std::byte*>(memory.get()) + skipped, dtype, whole.shape(),
              {strides, read_only, memory, whole.device()});
}

/// Turns a part into an array of its own. If nothing else can see the whole, a copy is as good as a
/// view, and fuses. No gradient could follow a view, so it gets a copy that refuses writes.
void resolve_part(nb::handle object, Op part) {
  const ArrayInstance& self = instance_of(object);
  if (detail::is_differentiated(self.array)) {
    Array values =
        detail::with_access(computed_part(self, part), !detail::is_sole_handle(self.array));
    if (self.part) rebind(object, std::move(values));
    return;
  }
  Array resolved = detail::is_sole_handle(self.array) && !self.array.is_read_only()
                       ? computed_part(self, part)
                       : view_of_part(Array(self.array), part);
  // Another thread may have done this while the GIL was released.
  if (self.part) rebind(object, std::move(resolved));
}

/// `isinstance(x, Array)` holds for scalars too, though they share no layout with arrays.
PyTypeObject* make_metaclass(nb::module_& module) {
  static std::array<PyMethodDef, 3> methods = {{
      {"__instancecheck__",
       [](PyObject* /*self*/, PyObject* object) {
         return PyBool_FromLong(is_ours(object) ? 1 : 0);
       },
       METH_O, nullptr},
      {"__subclasscheck__",
       [](PyObject* self, PyObject* other) {
         auto* const type = reinterpret_cast<PyTypeObject*>(other);
         const bool counts =
             other == self || (PyType_Check(other) && PyType_IsSubtype(type, scalar_type) != 0);
         return PyBool_FromLong(counts ? 1 : 0);
       },
       METH_O, nullptr},
      {},
  }};
  return make_type(module, "ndfuse._core._ArrayType", 0, 0, {{Py_tp_methods, methods.data()}},
                   reinterpret_cast<PyObject*>(&PyType_Type));
}

}  // namespace

PyTypeObject* make_type(nb::handle module, const char* name, std::size_t size, unsigned flags,
                        Slots slots, nb::handle bases, PyTypeObject* metaclass) {
  slots.push_back({0, nullptr});
  PyType_Spec spec = {name, static_cast<int>(size), 0,
                      static_cast<unsigned>(Py_TPFLAGS_DEFAULT) | flags, slots.data()};
  nb::object type = checked(PyType_FromMetaclass(metaclass, nullptr, &spec, bases.ptr()));
  if (module.is_valid()) module.attr(type.attr("__name__")) = type;
  return reinterpret_cast<PyTypeObject*>(type.release().ptr());
}

nb::object new_array(Array x) {
  ArrayInstance& self = make_instance(std::move(x));
  join_storage(self);
  return nb::steal(&self.head);
}

void rebind(nb::handle array, Array x) {
  ArrayInstance& self = instance_of(array);
  leave_storage(self);
  const nb::object old_base = nb::steal(std::exchange(self.base, nullptr));
  std::swap(self.array, x);
  self.part.reset();
  Py_XDECREF(std::exchange(self.shape, nullptr));
  join_storage(self);
}

Array array_of(nb::handle object) {
  if (!is_array(object))
    return held_array(object) != nullptr ? copy(values_of(object)) : values_of(object);
  if (const std::optional<Op> part = instance_of(object).part) resolve_part(object, *part);
  return instance_of(object).array;
}

Array values_of(nb::handle object) {
  if (!is_array(object)) {
    const Array* const held = held_array(object);
    return held != nullptr ? *held : detail::to_array(held_number(object));
  }
  const ArrayInstance& self = instance_of(object);
  return self.part && !detail::is_sole_handle(self.array) ? computed_part(self, *self.part)
                                                          : array_of(object);
}

nb::object part_of(nb::handle object, Op part) {
  const Array x = is_array(object) ? array_of(object) : values_of(object);
  if (!is_array(object)) return new_result(ndfuse::apply(part, std::array{Operand(x)}));
  if (x.dtype() >= complex64) {
    ArrayInstance& self = make_instance(x);
    self.part = part;
    return nb::steal(&self.head);
  }
  if (part == Op::real) return nb::borrow(object);
  return new_array(broadcast_to(zeros({}, {.dtype = x.dtype(), .device = x.device()}), x.shape()));
}

ArrayClass make_array_type(nb::module_& module) {
  static std::array<PyMemberDef, 2> members = {{
      {"__weaklistoffset__", Py_T_PYSSIZET, offsetof(ArrayInstance, weak_references), Py_READONLY,
       nullptr},
      {},
  }};
  // Unpickling makes an empty array, and then gives it its state.
  const newfunc make_empty = [](PyTypeObject* /*type*/, PyObject* /*args*/, PyObject* /*kwargs*/) {
    return guarded([] { return new_array({}); });
  };
  const initproc refuse = [](PyObject* /*self*/, PyObject* /*args*/, PyObject* /*kwargs*/) {
    PyErr_SetString(PyExc_TypeError, "make an Array with asarray, zeros or the like");
    return -1;
  };
  Slots slots = {
      {Py_tp_doc,
       const_cast<char*>("An n-dimensional array. Make one with `asarray`, `zeros` and the like.")},
      {Py_tp_members, members.data()},
      {Py_tp_getset, quick_attributes(disguising_attributes())},
      slot(Py_tp_new, make_empty),
      slot(Py_tp_init, refuse),
      slot(Py_tp_dealloc, destroy),
      slot(Py_nb_index, to_index)};
  add_buffer_slots(slots);
  add_operator_slots(slots, true);
  add_indexing_slots(slots, true);
  add_conversion_slots(slots);
  array_type = make_type(module, "ndfuse._core.Array", sizeof(ArrayInstance), 0, slots, {},
                         make_metaclass(module));
  return nb::borrow<ArrayClass>(reinterpret_cast<PyObject*>(array_type));
}

}  // namespace ndfuse::python
