#include "ndfuse/indexing.hpp"

#include <vector>

#include "define.hpp"
#include "ndfuse/creation.hpp"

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
  if (nb::isinstance<Array>(entry) && nb::inst_ptr<Array>(entry)->ndim() > 0) return false;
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
  if (nb::isinstance<Array>(entry)) return *nb::inst_ptr<Array>(entry);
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

  bool is_basic() const noexcept { return keys_.empty(); }
  const std::vector<Index>& basic() const noexcept { return basic_; }
  std::vector<Key> keys() const {
    return is_basic() ? std::vector<Key>(basic_.begin(), basic_.end()) : keys_;
  }

 private:
  void add(nb::handle entry, Device device) {
    const std::optional<Index> index = basic_index_from(entry);
    if (index && is_basic()) return basic_.push_back(*index);
    keys_ = keys();
    keys_.push_back(index ? Key(*index) : Key(index_array_from(entry, device)));
  }

  /// The entries before the first array.
  std::vector<Index> basic_;
  std::vector<Key> keys_;
};

/// One element picked by integers alone is a copy, as in NumPy, so that swapping two works.
Array get_item(const Array& self, nb::handle key) {
  const Subscript subscript(self, key);
  if (!subscript.is_basic()) {
    const GilRelease unlocked;
    return get_at(self, subscript.keys());
  }
  Array part = self.index(subscript.basic());
  if (part.ndim() > 0 || std::ssize(subscript.basic()) != self.ndim()) return part;
  const MaybeWithoutGil unlocked(part);
  return copy(part);
}

void set_item(const Array& self, nb::handle key, ArrayLike value) {
  const Subscript subscript(self, key);
  const std::optional<Scalar> number = plain_number(value.object, true);
  Array source;
  if (!number)
    source = is_list(value.object) ? array_from(value.object, {self.dtype(), self.device()})
                                   : value.array();
  const GilRelease unlocked;
  if (!subscript.is_basic())
    set_at(self, subscript.keys(), number ? Operand(*number) : Operand(source));
  else if (number) self.index(subscript.basic()).assign(*number);
  else self.index(subscript.basic()).assign(std::move(source));
}

std::int64_t length(const Array& self) {
  if (self.ndim() == 0)
    throw DTypeError("an array of rank 0 has no length, and cannot be iterated over");
  return self.shape()[0];
}

void bind_functions(nb::module_& module) {
  module.def(
      "add_at",
      [](const Array& x, nb::handle key, ArrayLike value) {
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

}  // namespace

void bind_indexing(nb::module_& module, nb::class_<Array>& type) {
  bind_functions(module);
  type.def("__getitem__", get_item, nb::arg().none(),
           nb::sig("def __getitem__(self, key: ndfuse._typing.IndexLike, /) -> Array"))
      .def("__setitem__", set_item, nb::arg().none(), nb::arg(),
           nb::sig("def __setitem__(self, key: ndfuse._typing.IndexLike, "
                   "value: ndfuse._typing.ArrayLike, /) -> None"))
      .def("__len__", length)
      .def(
          "__iter__",
          [](nb::pointer_and_handle<Array> self) { return iterate(self.h, length(*self.p)); },
          nb::sig("def __iter__(self) -> collections.abc.Iterator[Array]"));
}

}  // namespace ndfuse::python
