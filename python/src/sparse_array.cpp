// The class: its attributes, conversions and indexing.
#include <nanobind/stl/tuple.h>

#include "ndfuse/manipulation.hpp"
#include "ndfuse/shape_info.hpp"
#include "sparse.hpp"

namespace ndfuse::python {
namespace {

/// What one entry of an index picks along its axis.
struct Pick {
  Pick(nb::handle entry, const SparseArray& x, std::int64_t axis) {
    if (nb::isinstance<nb::slice>(entry)) {
      const auto [start, stop, step, count] = nb::borrow<nb::slice>(entry).compute(x.shape(axis));
      range = count == 0 ? slice(0, 0)
                         : slice(start, stop < 0 ? none : std::optional<std::int64_t>(stop), step);
    } else if (std::int64_t at = 0; PyLong_CheckExact(entry.ptr()) && nb::try_cast(entry, at) &&
                                    at >= -x.shape(axis) && at < x.shape(axis)) {
      range = slice(at, at == -1 ? none : std::optional(at + 1));
      drops_axis = true;
    } else if (!entry.is(Py_Ellipsis)) {
      indices = array_from(entry, {.device = x.device()});
      drops_axis = indices->ndim() == 0;
    }
  }

  SparseArray from(const SparseArray& x, std::int64_t axis) const {
    if (!indices) return x;
    return sparse::take(x, drops_axis ? expand_dims(*indices, 0) : *indices, {axis});
  }

  Slice range;
  std::optional<Array> indices;
  bool drops_axis = false;
};

nb::object get_item(const SparseArray& self, nb::handle index) {
  const nb::tuple entries =
      nb::isinstance<nb::tuple>(index) ? nb::borrow<nb::tuple>(index) : nb::make_tuple(index);
  if (entries.size() > 2) throw IndexingError("a sparse array has two axes");
  const auto pick = [&](std::size_t axis) {
    return Pick(axis < entries.size() ? entries[axis] : nb::handle(Py_Ellipsis), self, axis);
  };
  const Pick rows = pick(0);
  const Pick cols = pick(1);
  if (rows.indices && cols.indices && !rows.drops_axis && !cols.drops_axis)
    throw IndexingError("a sparse array takes one index array at a time, as in a[rows][:, cols]");
  std::optional<GilRelease> unlocked(std::in_place);
  const SparseArray part = cols.from(rows.from(self, 0), 1)(rows.range, cols.range);
  Array dense;
  if (rows.drops_axis || cols.drops_axis)
    dense =
        part.toarray()(rows.drops_axis ? Index(0) : slice(), cols.drops_axis ? Index(0) : slice());
  unlocked.reset();
  return rows.drops_axis || cols.drops_axis ? new_result(dense) : nb::cast(part);
}

/// The first argument of a constructor, ndfuse's or SciPy's, with each array passed through
/// `convert`.
template <class Convert>
nb::tuple parts_of(nb::handle self, const Convert& convert) {
  const auto part = [&](const char* name) { return convert(self.attr(name)); };
  if (nb::cast<const SparseArray&>(self).format() == SparseFormat::coo)
    return nb::make_tuple(part("data"), nb::make_tuple(part("row"), part("col")));
  return nb::make_tuple(part("data"), part("indices"), part("indptr"));
}

nb::object to_scipy(nb::handle self) {
  const auto on_host = [](const nb::object& x) {
    return nb::module_::import_("numpy").attr("array")(x.attr("to_device")("cpu"));
  };
  const std::string name = nb::cast<std::string>(self.attr("format")) + "_array";
  return nb::module_::import_("scipy.sparse")
      .attr(name.c_str())(parts_of(self, on_host), self.attr("shape"));
}

/// Pickles outlive releases, so each version of this must stay readable.
constexpr int version = 1;
using State = std::tuple<int, std::string, Shape, nb::object>;

void bind_attributes(nb::class_<SparseArray>& type) {
  type.def_prop_ro("shape", [](const SparseArray& self) { return self.shape(); })
      .def_prop_ro("ndim", &SparseArray::ndim)
      .def_prop_ro("dtype", &SparseArray::dtype)
      .def_prop_ro("device", [](const SparseArray& self) { return DeviceObject{self.device()}; })
      .def("shape_info", &SparseArray::shape_info, "ND4J's descriptor.")
      .def_prop_ro("kind", [](const SparseArray& /*self*/) { return "sparse"; })
      .def_prop_ro(
          "format", [](const SparseArray& self) { return to_string(self.format()); },
          "'csr', 'csc' or 'coo'.")
      .def_prop_ro("nnz", &SparseArray::nnz, "The number of stored entries.")
      .def_prop_rw(
          "data", [](const SparseArray& self) { return self.data(); },
          [](SparseArray& self, ArrayLike given) {
            const Array values = given.array();
            const GilRelease unlocked;
            self.data().assign(values);
          },
          "The stored values. Setting it writes into them.")
      .def_prop_ro("row", &SparseArray::row, nb::for_getter(WithoutGil()),
                   "Each stored value's row.")
      .def_prop_ro("col", &SparseArray::col, nb::for_getter(WithoutGil()),
                   "Each stored value's column.")
      .def_prop_ro("indices", &SparseArray::indices, "Each value's column in CSR, or row in CSC.")
      .def_prop_ro("indptr", &SparseArray::indptr, nb::for_getter(WithoutGil()),
                   "Where each row of CSR, or column of CSC, starts.")
      .def_prop_ro("T", &SparseArray::T, "The transpose, which shares the values.")
      .def(
          "__str__", [](const SparseArray& self) { return to_string(self); }, WithoutGil())
      .def("__repr__", [](const SparseArray& self) {
        return "<SparseArray: " + to_string(self.format()) + ", " + to_string(self.dtype()) + ' ' +
               to_string(self.shape()) + ", " + std::to_string(self.nnz()) + " stored, on " +
               to_string(self.device()) + '>';
      });
}

}  // namespace

void bind_sparse(nb::module_& module) {
  nb::class_<SparseArray> type(
      module, "SparseArray",
      "A matrix that stores only some entries. Make one with `csr_array` and the like.");
  bind_attributes(type);
  type.def("tocsr", &SparseArray::tocsr, WithoutGil(),
           "By rows. It shares the values if it does not reorder them.")
      .def("tocsc", &SparseArray::tocsc, WithoutGil(), "By columns, likewise.")
      .def("tocoo", &SparseArray::tocoo, WithoutGil(), "As triplets, which share the values.")
      .def("toarray", &SparseArray::toarray, WithoutGil(), "A dense copy.")
      .def("copy", &SparseArray::copy, WithoutGil(), "With values of its own.")
      .def("astype", &SparseArray::astype, "dtype"_a, WithoutGil(), "With its values cast.")
      .def("diagonal", &SparseArray::diagonal, "k"_a = 0, WithoutGil(), "A copy of a diagonal.")
      .def("to_scipy", to_scipy, nb::sig("def to_scipy(self) -> typing.Any"),
           "A copy as SciPy's array of this format.")
      .def("__getitem__", get_item,
           nb::sig("def __getitem__(self, index: ndfuse._typing.IndexLike, /) -> typing.Any"),
           "A copy of a part. With an integer in the index, it is dense.")
      .def("__bool__",
           [](const SparseArray& /*self*/) -> bool {
             throw ArgumentError("a sparse array has no truth value; use nnz or count_nonzero");
           })
      .def("__getstate__",
           [](nb::handle self) {
             const auto& x = nb::cast<const SparseArray&>(self);
             return State(version, to_string(x.format()), x.shape(),
                          parts_of(self, [](const nb::object& part) { return part; }));
           })
      .def("__setstate__", [](SparseArray* self, const State& state) {
        const auto& [written_as, format, shape, parts] = state;
        if (written_as != version)
          throw FormatError("this pickled sparse array is of version " +
                            std::to_string(written_as) + ", which needs a newer ndfuse");
        new (self) SparseArray(nb::cast<SparseArray>(
            nb::module_::import_("ndfuse.sparse").attr((format + "_array").c_str())(parts, shape)));
      });
  define(
      type, "asformat",
      [](SparseArray& self, SparseFormat format) { return self.asformat(format); }, "format"_a,
      "In 'csr', 'csc' or 'coo'.");
  define(
      type, "with_data", [](SparseArray& self, const Array& data) { return self.with_data(data); },
      "data"_a, "The same places with these values, which it shares.");
  define(
      type, "to_device",
      [](SparseArray& self, std::optional<Device> device) {
        return self.to_device(device.value_or(self.device()));
      },
      "device"_a, "Itself, or a copy on that device.");
  // NumPy then leaves its operators to this class's.
  type.attr("__array_ufunc__") = nb::none();
  bind_sparse_creation(module);
  bind_sparse_functions(module, type);
  bind_sparse_solvers(module);
}

}  // namespace ndfuse::python
