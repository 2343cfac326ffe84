// The types of scalars. There is one for each kind of number, so that each can count as its kind in
// `numbers`. Under `ndfuse.numpy`, a known number gets an *exact type*, which is for one dtype and
// derives from NumPy's. It must not otherwise, since code for the Array API standard would take it
// for an array of NumPy's. `_scalars.py` gives them all the members of an array.
#include <cmath>

#include "ndfuse/autodiff.hpp"
#include "slots.hpp"

namespace ndfuse::python {
namespace {

/// Whether the number of an array of rank 0 can be had for nothing, and is all that there is to it.
bool is_known(const Array& x) {
  return !x.is_pending() && x.device() == Device{} && !detail::is_differentiated(x);
}

/// By `Scalar::Kind`, and then for real and complex scalars through which a gradient is being
/// taken. NumPy hands calls on those over to ndfuse.
constinit std::array<PyTypeObject*, 6> kind_types = {};
/// By dtype, or null.
constinit std::array<PyTypeObject*, static_cast<std::size_t>(complex128) + 1> exact_types = {};
constinit bool gives_exact_types = false;
/// False and true, which exist once each.
constinit std::array<PyObject*, 2> truths = {};

ScalarInstance& make_instance(DType dtype, bool has_number, bool is_differentiated = false) {
  const int kind = (is_differentiated ? 2 : 0) + (dtype > bool_ ? 1 : 0) +
                   (dtype > uint64 ? 1 : 0) + (dtype > float64 ? 1 : 0);
  PyTypeObject* const exact =
      has_number && gives_exact_types ? exact_types[static_cast<std::size_t>(dtype)] : nullptr;
  ScalarInstance& self =
      Instances<ScalarInstance>::allocate(exact != nullptr ? exact : kind_types[kind]);
  self.bytes = {};
  self.dtype = dtype;
  new (&self.held) std::optional<Array>();
  return self;
}

void make_truths() {
  for (const int truth : {0, 1}) {
    ScalarInstance& self = make_instance(bool_, true);
    self.bytes[0] = static_cast<std::byte>(truth);
    Py_XDECREF(std::exchange(truths[truth], &self.head));
  }
}

void destroy(PyObject* object) noexcept {
  std::destroy_at(&scalar_of(object).held);
  Instances<ScalarInstance>::deallocate(object);
}

Py_hash_t hash(PyObject* self) noexcept {
  return guarded([&] {
    const Scalar value = number_from({self});
    // Python hashes a NaN by its object's address, and the float made here would not last.
    if (std::isnan(value.real()) || std::isnan(value.imag()))
      return static_cast<Py_hash_t>(reinterpret_cast<std::uintptr_t>(self) >> 4U);
    return nb::hash(to_python(value));
  });
}

/// `isinstance` asks `__class__` after the real type, and so takes a scalar for NumPy's too.
PyObject* numpy_class(PyObject* self, void* /*closure*/) noexcept {
  return guarded([&] {
    const nb::object dtype = nb::handle(self).attr("dtype");
    const PyObject* const numpy = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy");
    const bool has_one = numpy != nullptr && numpy != Py_None && nb::cast<DType>(dtype) != bfloat16;
    return has_one ? nb::getattr(dtype, "type") : nb::borrow(nb::handle(self).type());
  });
}

nb::object from_number(DType dtype, ArrayLike value) {
  return new_scalar(detail::to_number(number_from(value), dtype));
}

Slots shared_slots() {
  static PyGetSetDef* const attributes =
      quick_attributes({{"__class__", numpy_class, nullptr, nullptr, nullptr}});
  Slots shared = {{Py_tp_getset, attributes},
                  {Py_tp_doc, const_cast<char*>(
                                  "An immutable array of rank 0, such as an element or a total.")},
                  slot(Py_tp_hash, hash)};
  add_buffer_slots(shared);
  add_operator_slots(shared, false);
  add_indexing_slots(shared, false);
  add_conversion_slots(shared);
  return shared;
}

/// `type(x)(value)`, by which `statistics` and its like convert a result back.
PyObject* construct(PyTypeObject* type, PyObject* args, PyObject* /*kwargs*/) noexcept {
  return guarded([&] {
    const nb::object value = nb::handle(args)[nb::int_(0)];
    const nb::object number = looks_like_array(value) ? value : nb::float_(value);
    constexpr std::array widest = {bool_, int64, float64, complex128, float64, complex128};
    const std::size_t kind = std::ranges::find(kind_types, type) - kind_types.begin();
    const nb::handle named = reinterpret_cast<PyObject*>(type);
    return from_number(kind < widest.size() ? widest[kind] : nb::cast<DType>(named), {number});
  });
}

/// Makes the exact type of `dtype`, if the instances of `expected` hold just such a number.
nb::handle make_exact_type(DType dtype, nb::handle expected) {
  if (const auto* made = exact_types[static_cast<std::size_t>(dtype)])
    return reinterpret_cast<const PyObject*>(made);
  const auto size = nb::cast<std::int64_t>(expected.attr("__basicsize__"));
  if (size != std::int64_t{sizeof(PyObject)} + std::max<std::int64_t>(itemsize(dtype), 8))
    throw nb::import_error("NumPy's scalars are not laid out as ndfuse expects");
  const std::string name = "ndfuse._core." + to_string(dtype);
  Slots slots = shared_slots();
  slots.insert(slots.end(), {slot(Py_tp_dealloc, destroy), slot(Py_tp_new, construct)});
  // NumPy finds the dtype of a subclass by its first base.
  const nb::tuple bases =
      nb::make_tuple(expected, nb::handle(reinterpret_cast<PyObject*>(scalar_type)));
  PyTypeObject* const type = make_type({}, name.c_str(), sizeof(ScalarInstance), 0, slots, bases);
  place_among_scalars(type) = exact_types[static_cast<std::size_t>(dtype)] = type;
  return reinterpret_cast<PyObject*>(type);
}

}  // namespace

detail::Number held_number(nb::handle scalar) noexcept {
  detail::Number number = {scalar_of(scalar).dtype};
  std::ranges::copy(scalar_of(scalar).bytes, number.bytes);
  return number;
}

std::optional<detail::Number> known_number(nb::handle scalar) {
  const ScalarInstance& self = scalar_of(scalar);
  if (!self.held) return held_number(scalar);
  if (!is_known(*self.held)) return {};
  return detail::read_number(*self.held);
}

nb::object new_scalar(const detail::Number& number) {
  if (number.dtype == bool_) return nb::borrow(truths[number.bytes[0] == std::byte{0} ? 0 : 1]);
  ScalarInstance& self = make_instance(number.dtype, true);
  std::ranges::copy(number.bytes, self.bytes.begin());
  return nb::steal(&self.head);
}

nb::object new_result(Array x) {
  if (x.ndim() > 0) return new_array(std::move(x));
  if (detail::Number number; detail::try_read(x, {}, number)) return new_scalar(number);
  if (is_known(x)) return new_scalar(detail::read_number(x));
  if (!detail::is_sole_handle(x)) {
    // Copying one element of a pending array computes all of it.
    const MaybeWithoutGil unlocked;
    x = copy(x);
  }
  ScalarInstance& self = make_instance(x.dtype(), false, detail::is_differentiated(x));
  self.held = std::move(x);
  return nb::steal(&self.head);
}

nb::object settled(nb::object result) {
  const Array* const held = is_scalar(result) ? held_array(result) : nullptr;
  if (held == nullptr || held->device() != Device{} || detail::is_differentiated(*held))
    return result;
  return new_scalar([&] {
    const MaybeWithoutGil unlocked;
    return detail::read_number(*held);
  }());
}

void make_scalar_types(nb::module_& module) {
  scalar_type = make_type(module, "ndfuse._core.Scalar", sizeof(PyObject),
                          Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_BASETYPE, shared_slots());
  const nb::handle base = reinterpret_cast<PyObject*>(scalar_type);
  constexpr std::array names = {
      "ndfuse._core._BoolScalar",       "ndfuse._core._IntegerScalar",
      "ndfuse._core._RealScalar",       "ndfuse._core._ComplexScalar",
      "ndfuse._core._TracedRealScalar", "ndfuse._core._TracedComplexScalar"};
  for (std::size_t kind = 0; kind < names.size(); ++kind) {
    Slots own = {slot(Py_tp_dealloc, destroy), slot(Py_tp_new, construct)};
    if (static_cast<Scalar::Kind>(kind) == Scalar::Kind::integer)
      own.push_back(slot(Py_nb_index, to_index));
    kind_types[kind] = make_type(module, names[kind], sizeof(ScalarInstance), 0, own, base);
    place_among_scalars(kind_types[kind]) = kind_types[kind];
  }
  make_truths();
  module.def("_make_exact_type", make_exact_type);
  module.def("_give_exact_types", [](bool on) {
    if (std::exchange(gives_exact_types, on) != on) make_truths();
  });
  module.def("_scalar", from_number, "dtype"_a, "value"_a,
             nb::sig("def _scalar(dtype: ndfuse._typing.DTypeLike, value: complex) -> Array"));
}

}  // namespace ndfuse::python
