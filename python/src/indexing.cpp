#include "ndfuse/indexing.hpp"

#include <cstring>
#include <vector>

#include "define.hpp"
#include "ndfuse/creation.hpp"
#include "slots.hpp"

namespace ndfuse::python {
namespace {

std::int64_t integer_from(nb::handle object) {
  const Py_ssize_t value = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

bool is_integer(nb::handle entry) {
  if (PyLong_Check(entry.ptr())) return !PyBool_Check(entry.ptr());
  if (PyIndex_Check(entry.ptr()) == 0) return false;
  if (is_array(entry) && instance_of(entry).array.ndim() > 0) return false;
  const bool converts = nb::steal(PyNumber_Index(entry.ptr())).is_valid();
  if (!converts && PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  return converts;
}

bool is_list(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

std::optional<Index> basic_index_from(nb::handle entry) {
  if (entry.is_none()) return newaxis;
  if (entry.is(Py_Ellipsis)) return ellipsis;
  if (PySlice_Check(entry.ptr())) {
    // Open bounds come back as the extreme integers, which clip to the same.
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(entry.ptr(), &start, &stop, &step) != 0) throw nb::python_error();
    return slice(start, stop, step);
  }
  if (is_integer(entry)) return integer_from(entry);
  return std::nullopt;
}

Array index_array_from(nb::handle entry, Device device) {
  if (is_ours(entry)) return values_of(entry);
  if (!looks_like_array(entry)) {
    throw IndexingError(
        std::string("an index is made of integers, slices, None, ... and arrays, not ") +
        nb::inst_name(entry).c_str());
  }
  const Array x = array_from(entry, {.device = device});
  return x.size() == 0 && is_list(entry) ? empty_like(x, {.dtype = int64}) : x;
}

/// What is between the brackets.
class Subscript {
 public:
  Subscript(const Array& x, nb::handle key) {
    if (!PyTuple_Check(key.ptr())) {
      add(key, x.device());
      return;
    }
    const Py_ssize_t count = PyTuple_Size(key.ptr());
    basic_.reserve(count);
    for (Py_ssize_t i = 0; i < count; ++i) add(PyTuple_GetItem(key.ptr(), i), x.device());
  }

  bool has_ellipsis() const noexcept { return has_ellipsis_; }
  bool is_basic() const noexcept { return keys_.empty(); }
  const std::vector<Index>& basic() const noexcept { return basic_; }
  std::vector<Key> keys() const {
    return is_basic() ? std::vector<Key>(basic_.begin(), basic_.end()) : keys_;
  }

 private:
  void add(nb::handle entry, Device device) {
    has_ellipsis_ = has_ellipsis_ || entry.is(Py_Ellipsis);
    const std::optional<Index> index = basic_index_from(entry);
    if (index && is_basic()) return basic_.push_back(*index);
    keys_ = keys();
    keys_.push_back(index ? Key(*index) : Key(index_array_from(entry, device)));
  }

  /// The entries before the first array.
  std::vector<Index> basic_;
  std::vector<Key> keys_;
  bool has_ellipsis_ = false;
};

/// A key that is nothing but a few integers, as most keys in a loop are.
class Position {
 public:
  // NOLINTNEXTLINE(*-member-init): only the first `rank_` are read
  explicit Position(nb::handle key) {
    if (!PyTuple_CheckExact(key.ptr())) {
      add(key);
      return;
    }
    const Py_ssize_t count = PyTuple_Size(key.ptr());
    for (Py_ssize_t i = 0; i < count && is_valid_; ++i) add(PyTuple_GetItem(key.ptr(), i));
  }

  explicit operator bool() const noexcept { return is_valid_; }
  std::span<const std::int64_t> indices() const noexcept { return {indices_.data(), rank_}; }

 private:
  void add(nb::handle entry) {
    int overflow = 1;
    if (rank_ < indices_.size() && PyLong_CheckExact(entry.ptr())) {
      indices_[rank_++] = PyLong_AsLongLongAndOverflow(entry.ptr(), &overflow);
    } else if (rank_ < indices_.size() && is_scalar(entry) && held_array(entry) == nullptr) {
      const detail::Number number = held_number(entry);
      std::memcpy(&indices_[rank_++], number.bytes, sizeof(std::int64_t));
      overflow = number.dtype == int64 ? 0 : 1;
    }
    is_valid_ = overflow == 0;
  }

  std::array<std::int64_t, 6> indices_;
  std::size_t rank_ = 0;
  bool is_valid_ = true;
};

/// The element, or a null object if it cannot be read as it lies.
nb::object try_get(nb::handle object, std::span<const std::int64_t> position) {
  detail::Number element;
  const bool is_read = is_array(object) && !instance_of(object).part &&
                       detail::try_read(instance_of(object).array, position, element);
  return is_read ? new_scalar(element) : nb::object();
}

bool try_set(nb::handle array, nb::handle key, nb::handle value) {
  const Position position(key);
  if (!position || instance_of(array).part) return false;
  const Array& x = instance_of(array).array;
  if (is_scalar(value))
    return held_array(value) == nullptr &&
           detail::try_write(x, position.indices(), held_number(value));
  const std::optional<Scalar> number = plain_number(value, false);
  return number && detail::try_write(x, position.indices(), *number);
}

/// One element is a scalar, as in NumPy, unless an ellipsis asks for a view of it.
nb::object get_item(nb::handle object, nb::handle key) {
  if (const Position position(key); position) {
    if (nb::object element = try_get(object, position.indices()); element.is_valid())
      return element;
  }
  const Array self = array_of(object);
  const Subscript subscript(self, key);
  Array part;
  if (subscript.is_basic()) {
    part = self.index(subscript.basic());
  } else {
    const GilRelease unlocked;
    part = get_at(self, subscript.keys());
  }
  if (part.ndim() > 0 || subscript.has_ellipsis()) return new_array(std::move(part));
  return settled(new_result(std::move(part)));
}

void set_item(const Array& self, nb::handle key, nb::handle value) {
  const Subscript subscript(self, key);
  const std::optional<Scalar> number = plain_number(value, true);
  Array source;
  if (!number)
    source = is_list(value) ? array_from(value, {self.dtype(), self.device()})
                            : ArrayLike{value}.values();
  const GilRelease unlocked;
  if (!subscript.is_basic())
    set_at(self, subscript.keys(), number ? Operand(*number) : Operand(source));
  else if (number) self.index(subscript.basic()).assign(*number);
  else self.index(subscript.basic()).assign(std::move(source));
}

PyObject* subscript_slot(PyObject* self, PyObject* key) noexcept {
  return guarded([&] { return get_item(self, key); });
}

int assign_slot(PyObject* self, PyObject* key, PyObject* value) noexcept {
  const int status = guarded([&] {
    if (value == nullptr) throw ArgumentError("an array's elements cannot be deleted");
    if (!try_set(self, key, value)) set_item(array_of(self), key, value);
    return 0;
  });
  if (status == 0 || PyErr_ExceptionMatches(PyExc_TypeError) == 0) return status;
  const nb::object error = nb::steal(PyErr_GetRaisedException());
  return guarded([&] {
    nb::module_::import_("ndfuse._fallback")
        .attr("assign")(nb::handle(self), nb::handle(key), nb::handle(value), error);
    return 0;
  });
}

Py_ssize_t length_slot(PyObject* self) noexcept {
  return guarded([&] {
    const Shape& shape = instance_of(self).array.shape();
    if (shape.empty())
      throw DTypeError("an array of rank 0 has no length, and cannot be iterated over");
    return static_cast<Py_ssize_t>(shape[0]);
  });
}

/// Iteration calls this until it raises, so the end costs no C++ exception.
PyObject* item_slot(PyObject* self, Py_ssize_t position) noexcept {
  const Py_ssize_t length = length_slot(self);
  if (length < 0) return nullptr;
  if (position < 0 || position >= length)
    return PyErr_Format(PyExc_IndexError, "position %zd is outside the array", position);
  return guarded([&] {
    nb::object element = try_get(self, std::array<std::int64_t, 1>{position});
    return element.is_valid() ? std::move(element) : settled(new_result(array_of(self)(position)));
  });
}

PyObject* iterator_slot(PyObject* self) noexcept {
  return length_slot(self) < 0 ? nullptr : PySeqIter_New(self);
}

}  // namespace

void add_indexing_slots(Slots& slots, bool is_sequence) {
  slots.push_back(slot(Py_mp_subscript, subscript_slot));
  if (!is_sequence) return;
  slots.insert(slots.end(), {slot(Py_mp_ass_subscript, assign_slot),
                             slot(Py_mp_length, length_slot), slot(Py_sq_length, length_slot),
                             slot(Py_sq_item, item_slot), slot(Py_tp_iter, iterator_slot)});
}

void bind_indexing(nb::module_& module) {
  module.def(
      "add_at",
      [](Destination destination, nb::handle key, ArrayLike value) {
        const Array x = array_of(destination.object);
        const Subscript subscript(x, key);
        const Argument terms(value);
        const GilRelease unlocked;
        add_at(x, subscript.keys(), terms.operand());
      },
      nb::arg(), nb::arg().none(), nb::arg(),
      nb::sig("def add_at(x: Array, key: ndfuse._typing.IndexLike, value: "
              "ndfuse._typing.ArrayLike, /) -> None"),
      "Adds `value` to `x[key]`, once for each time that an element is named, in the index's "
      "order.");
  define(
      module, "take",
      [](const Array& x, const Array& indices, OptionalAxisArgument axis) {
        return take(x, indices, {axis});
      },
      nb::arg(), nb::arg(), "axis"_a = nb::none(),
      "The elements at these positions along an axis, by default of the flattened array.");
  define(
      module, "take_along_axis",
      [](const Array& x, const Array& indices, std::int64_t axis) {
        return take_along_axis(x, indices, {axis});
      },
      nb::arg(), nb::arg(), "axis"_a = -1,
      "For each position on the other axes, the elements at its own indices.");
  define(
      module, "nonzero", [](const Array& x) { return Arrays{nonzero(x)}; },
      "For each axis, the positions of the elements that are not zero, in C order.");
}

}  // namespace ndfuse::python
