#include <vector>

#include "bindings.hpp"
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
  const bool converts = nb::steal(PyNumber_Index(entry.ptr())).is_valid();
  if (!converts && PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  return converts;
}

Index index_from(nb::handle entry) {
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
  throw IndexingError(std::string("an index is made of integers, slices, None and ..., not ") +
                      nb::inst_name(entry).c_str());
}

std::vector<Index> indices_from(nb::handle key) {
  if (!PyTuple_Check(key.ptr())) return {index_from(key)};
  std::vector<Index> indices;
  for (const nb::handle entry : nb::borrow<nb::tuple>(key)) indices.push_back(index_from(entry));
  return indices;
}

/// One element picked by integers alone is a copy, as in NumPy, so that swapping two works.
Array get_item(const Array& self, nb::handle key) {
  const std::vector<Index> indices = indices_from(key);
  Array part = self.index(indices);
  if (part.ndim() > 0 || std::ssize(indices) != self.ndim()) return part;
  const MaybeWithoutGil unlocked(part);
  return copy(part);
}

void set_item(const Array& self, nb::handle key, ArrayLike value) {
  const Array part = self.index(indices_from(key));
  if (const auto number = plain_number(value.object, true)) {
    const nb::gil_scoped_release unlocked;
    return part.assign(*number);
  }
  const bool is_sequence = PyList_Check(value.object.ptr()) || PyTuple_Check(value.object.ptr());
  Array source =
      is_sequence ? array_from(value.object, {part.dtype(), part.device()}) : value.array();
  const nb::gil_scoped_release unlocked;
  part.assign(std::move(source));
}

std::int64_t length(const Array& self) {
  if (self.ndim() == 0)
    throw DTypeError("an array of rank 0 has no length, and cannot be iterated over");
  return self.shape()[0];
}

}  // namespace

void bind_indexing(nb::class_<Array>& type) {
  type.def("__getitem__", get_item, nb::arg().none(),
           nb::sig("def __getitem__(self, key: ndfuse._typing.IndexLike, /) -> Array"))
      .def("__setitem__", set_item, nb::arg().none(), nb::arg(),
           nb::sig("def __setitem__(self, key: ndfuse._typing.IndexLike, "
                   "value: ndfuse._typing.ArrayLike, /) -> None"))
      .def("__len__", length)
      .def(
          "__iter__",
          [](nb::pointer_and_handle<Array> self) {
            const nb::module_ builtins = nb::module_::import_("builtins");
            return builtins.attr("map")(self.h.attr("__getitem__"),
                                        builtins.attr("range")(length(*self.p)));
          },
          nb::sig("def __iter__(self) -> collections.abc.Iterator[Array]"));
}

}  // namespace ndfuse::python
