// The constructors, which take what SciPy's take.
#include "sparse.hpp"

namespace ndfuse::python {
namespace {

using namespace sparse;

/// Converts the arguments of one constructor, and then calls it without the GIL.
struct Maker {
  SparseFormat format;
  std::optional<Shape> shape;
  std::optional<DType> dtype;
  std::optional<Device> device;

  Array values(nb::handle object) const {
    return array_from(object, {.dtype = dtype, .device = device});
  }

  SparseArray from_triplets(const Array& data, nb::handle at) const {
    if (nb::len(at) != 2) throw ShapeError("a sparse array's coordinates are a pair, (row, col)");
    const AsarrayOptions beside = {.device = data.device()};
    const Coordinates places = {array_from(at[0], beside), array_from(at[1], beside)};
    const GilRelease unlocked;
    if (format == SparseFormat::coo) return coo_array(data, places, {shape});
    return format == SparseFormat::csr ? csr_array(data, places, {shape})
                                       : csc_array(data, places, {shape});
  }

  SparseArray from_compressed(const Array& data, nb::handle indices, nb::handle indptr,
                              SparseFormat given) const {
    if (given == SparseFormat::coo)
      throw ArgumentError("coo_array takes (data, (row, col)), and no indptr");
    const Array minor = array_from(indices, {.device = data.device()});
    const Array starts = array_from(indptr, {.device = data.device()});
    const GilRelease unlocked;
    return (given == SparseFormat::csr ? csr_array(data, minor, starts, {shape})
                                       : csc_array(data, minor, starts, {shape}))
        .asformat(format);
  }

  SparseArray from_scipy(nb::handle matrix) const {
    Maker sized = *this;
    sized.shape = nb::cast<Shape>(matrix.attr("shape"));
    const auto name = nb::cast<std::string>(matrix.attr("format"));
    if (name == "csr" || name == "csc") {
      return sized.from_compressed(values(matrix.attr("data")), matrix.attr("indices"),
                                   matrix.attr("indptr"), Converted<SparseFormat>(name).value);
    }
    const nb::object triplets = matrix.attr("tocoo")();
    return sized.from_triplets(values(triplets.attr("data")),
                               nb::make_tuple(triplets.attr("row"), triplets.attr("col")));
  }

  SparseArray from_own(const SparseArray& given, bool copies) const {
    const GilRelease unlocked;
    const SparseArray x = given.asformat(format).to_device(device.value_or(given.device()));
    return copies || dtype.value_or(x.dtype()) != x.dtype() ? x.astype(dtype.value_or(x.dtype()))
                                                            : x;
  }

  SparseArray from_dense(const Array& x) const {
    const GilRelease unlocked;
    if (format == SparseFormat::coo) return coo_array(x);
    return format == SparseFormat::csr ? csr_array(x) : csc_array(x);
  }

  SparseArray from_any(nb::handle given, bool copies) const {
    if (nb::isinstance<SparseArray>(given))
      return from_own(nb::cast<const SparseArray&>(given), copies);
    if (looks_sparse(given)) return from_scipy(given);
    if (!nb::isinstance<nb::tuple>(given)) return from_dense(values(given));
    if (nb::len(given) == 3) return from_compressed(values(given[0]), given[1], given[2], format);
    if (nb::len(given) != 2)
      throw ArgumentError("a tuple is (rows, cols), (data, (row, col)) or (data, indices, indptr)");
    const std::optional<Dims> sizes = dims_from(given);
    if (!sizes) return from_triplets(values(given[0]), given[1]);
    return Maker{format, sizes, dtype, device}.from_triplets(
        values(nb::list()), nb::make_tuple(nb::list(), nb::list()));
  }
};

void bind_constructor(nb::module_& module, SparseFormat format) {
  module.def(
      (to_string(format) + "_array").c_str(),
      [format](nb::handle arg1, const std::optional<Shape>& shape, std::optional<DType> dtype,
               bool copy, DeviceLike device) {
        const SparseArray x = Maker{format, shape, dtype, device.device()}.from_any(arg1, copy);
        if (shape && *shape != x.shape())
          throw ShapeError("the matrix has shape " + to_string(x.shape()) + ", not " +
                           to_string(*shape));
        return x;
      },
      "arg1"_a, "shape"_a = nb::none(), "dtype"_a = nb::none(), "copy"_a = false, nb::kw_only(),
      "device"_a = nb::none(),
      "From a dense or sparse matrix, SciPy's too, or from `(rows, cols)`, `(data, (row, col))` or "
      "`(data, indices, indptr)`. Values at one place add up.");
}

}  // namespace

bool looks_sparse(nb::handle object) noexcept {
  return nb::isinstance<SparseArray>(object) || (!object.is_type() && nb::hasattr(object, "tocoo"));
}

Converted<SparseArray>::Converted(SparseLike given)
    : value([object = given.object] {
        if (nb::isinstance<SparseArray>(object)) return nb::cast<SparseArray>(object);
        const bool by_columns = nb::cast<std::string>(object.attr("format")) == "csc";
        return Maker{by_columns ? SparseFormat::csc : SparseFormat::csr, {}, {}, {}}.from_scipy(
            object);
      }()) {}

void bind_sparse_creation(nb::module_& module) {
  for (const SparseFormat format : {SparseFormat::csr, SparseFormat::csc, SparseFormat::coo})
    bind_constructor(module, format);
  define(
      module, "eye_array",
      [](std::int64_t n, std::optional<DType> dtype, SparseFormat format,
         std::optional<Device> device) { return eye_array(n, {dtype, device}).asformat(format); },
      "n"_a, nb::kw_only(), "dtype"_a = nb::none(), "format"_a = "csr", "device"_a = nb::none(),
      "The identity. For another diagonal or shape, use `diags_array`.");
  module.def(
      "diags_array",
      [](const Converted<std::vector<Array>>::Given& given, const Dims& offsets,
         const std::optional<Shape>& shape, const std::optional<std::string>& format,
         std::optional<DType> dtype) {
        const SparseFormat wanted = Converted<SparseFormat>(format.value_or("csr")).value;
        const bool is_lone = offsets.size() == 1 && nb::isinstance<nb::sequence>(given) &&
                             nb::len(given) > 0 && array_from(given[0]).ndim() == 0;
        const std::vector<Array> diagonals =
            is_lone ? std::vector{array_from(given)} : Converted<std::vector<Array>>(given).value;
        const GilRelease unlocked;
        const SparseArray made = diags_array(diagonals, {{offsets.begin(), offsets.end()}, shape});
        return (dtype ? made.astype(*dtype) : made).asformat(wanted);
      },
      "diagonals"_a, nb::kw_only(), "offsets"_a = 0, "shape"_a = nb::none(),
      "format"_a.none() = "csr", "dtype"_a = nb::none(),
      "A banded matrix, from a diagonal or a list of them. Each broadcasts to its length.");

  nb::class_<TripletMap> map(
      module, "TripletMap",
      "Where each of some triplets goes, so that assembling new values is one scatter.");
  define(
      map, "__init__",
      [](TripletMap* self, const Array& row, const Array& col, const std::optional<Shape>& shape,
         SparseFormat format) { new (self) TripletMap({row, col}, {shape, format}); },
      "row"_a, "col"_a, "shape"_a = nb::none(), "format"_a = "csr");
  map.def_prop_ro("slots", &TripletMap::slots, "For each triplet, its position in `data`.");
  define(
      map, "assemble", [](TripletMap& self, const Array& data) { return self.assemble(data); },
      "data"_a, "The matrix with these values. All that it gives share one pattern.");
}

}  // namespace ndfuse::python
