#include "ndfuse/indexing.hpp"

#include <cstring>
#include <vector>

#include "define.hpp"
#include "ndfuse/creation.hpp"
#include "slots.hpp"

namespace ndfuse::python {
namespace {

std::int64_t integer_from(nb::handle object) {
  if (is_scalar(object) && !scalar_of(object).held && scalar_of(object).dtype == int64)
    return std::bit_cast<std::array<std::int64_t, 2>>(scalar_of(object).bytes)[0];
  const Py_ssize_t value = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

bool is_integer(nb::handle entry) {
  if (PyLong_CheckExact(entry.ptr())) return true;
  if (is_scalar(entry)) return scalar_of(entry).dtype >= int8 && scalar_of(entry).dtype <= uint64;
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

/// Makes `index` from an entry that is no array, in place, and says whether it was one.
bool read_basic_index(nb::handle entry, Index& index) {
  if (PySlice_Check(entry.ptr())) {
    // Open bounds come back as the extreme integers, which clip to the same.
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(entry.ptr(), &start, &stop, &step) != 0) throw nb::python_error();
    std::construct_at(&index, slice(start, stop, step));
  } else if (entry.is_none()) {
    std::construct_at(&index, newaxis);
  } else if (entry.is(Py_Ellipsis)) {
    std::construct_at(&index, ellipsis);
  } else if (is_integer(entry)) {
    std::construct_at(&index, integer_from(entry));
  } else {
    return false;
  }
  return true;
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
    if (!PyTuple_CheckExact(key.ptr()) &&
        (PyLong_CheckExact(key.ptr()) || !PyTuple_Check(key.ptr()))) {
      add(key, x);
      return;
    }
    const Py_ssize_t count = Py_SIZE(key.ptr());
    for (Py_ssize_t i = 0; i < count; ++i) add(PyTuple_GetItem(key.ptr(), i), x);
  }

  bool has_ellipsis() const noexcept { return has_ellipsis_; }
  bool is_basic() const noexcept { return keys_.empty(); }
  std::span<const Index> basic() const noexcept {
    return many_.empty() ? std::span<const Index>(few_).first(count_) : many_;
  }
  const std::vector<Key>& keys() {
    if (is_basic()) keys_.assign(basic().begin(), basic().end());
    return keys_;
  }

 private:
  void add(nb::handle entry, const Array& x) {
    has_ellipsis_ = has_ellipsis_ || entry.is(Py_Ellipsis);
    if (is_basic() && count_ < few_.size() && read_basic_index(entry, few_[count_])) ++count_;
    else add_rare(entry, x);
  }

  [[gnu::noinline]] void add_rare(nb::handle entry, const Array& x) {
    Index index = newaxis;
    const bool is_array = !read_basic_index(entry, index);
    if (is_array || !is_basic()) {
      keys();
      keys_.push_back(is_array ? Key(index_array_from(entry, x.device())) : Key(index));
      return;
    }
    if (many_.empty()) many_.assign(few_.begin(), few_.end());
    many_.push_back(index);
  }

  /// The entries before the first array, which are in `many_` if they outgrow `few_`.
  std::array<Index, 4> few_ = {newaxis, newaxis, newaxis, newaxis};
  std::size_t count_ = 0;
  std::vector<Index> many_;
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
    const Py_ssize_t count = Py_SIZE(key.ptr());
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
      std::memcpy(&indices_[rank_++], scalar_of(entry).bytes.data(), sizeof(std::int64_t));
      overflow = scalar_of(entry).dtype == int64 ? 0 : 1;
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
  const Array* const x = simple_array(object);
  return x != nullptr && detail::try_read(*x, position, element) ? new_scalar(element)
                                                                 : nb::object();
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
  // A copy of the handle would take two atomic operations, so only what lets the GIL go makes one.
  const std::optional<Array> made =
      simple_array(object) != nullptr ? std::nullopt : std::optional(array_of(object));
  const Array& self = made ? *made : instance_of(object).array;
  if (simple_array(key) != nullptr && instance_of(key).array.ndim() > 0) {
    if (auto picked = detail::try_pick(Array(self), Array(instance_of(key).array)))
      return new_array(std::move(*picked));
  }
  Subscript subscript(self, key);
  Array part;
  if (subscript.is_basic()) {
    part = self.index(subscript.basic());
  } else {
    const Array held = self;  // NOLINT(performance-unnecessary-copy-initialization)
    const MaybeWithoutGil unlocked;
    part = get_at(held, subscript.keys());
  }
  if (part.ndim() > 0 || subscript.has_ellipsis()) return new_array(std::move(part));
  return settled(new_result(std::move(part)));
}

void set_item(const Array& self, nb::handle key, nb::handle value) {
  Subscript subscript(self, key);
  const std::optional<Scalar> number = plain_number(value, true);
  Array source;
  if (!number)
    source = !is_array(value) && is_list(value) ? array_from(value, {self.dtype(), self.device()})
                                                : ArrayLike{value}.values();
  const MaybeWithoutGil unlocked;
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
    return PyErr_SetString(PyExc_IndexError, "the position is outside the array"), nullptr;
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
        Subscript subscript(x, key);
        const Argument terms(value);
        const MaybeWithoutGil unlocked;
        add_at(x, subscript.keys(), terms.operand());
      },
      "x"_a, "index"_a.none(), "values"_a,
      nb::sig("def add_at(x: Array, key: ndfuse._typing.IndexLike, value: "
              "ndfuse._typing.ArrayLike, /) -> None"),
      "Adds `value` to `x[key]`, once for each time that an element is named, in the index's "
      "order.");
  define(
      module, "take",
      [](const Array& x, const Array& indices, OptionalAxisArgument axis) {
        return take(x, indices, {axis});
      },
      "x"_a, "indices"_a, "axis"_a = nb::none(),
      "The elements at these positions along an axis, by default of the flattened array.");
  define(
      module, "take_along_axis",
      [](const Array& x, const Array& indices, std::int64_t axis) {
        return take_along_axis(x, indices, {axis});
      },
      "x"_a, "indices"_a, "axis"_a = -1,
      "For each position on the other axes, the elements at its own indices.");
  define(
      module, "nonzero", [](const Array& x) { return Arrays{nonzero(x)}; }, "x"_a,
      "For each axis, the positions of the elements that are not zero, in C order.");
}

}  // namespace ndfuse::python
