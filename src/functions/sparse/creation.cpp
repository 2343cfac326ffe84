// Makes sparse arrays from the application's arrays, which are checked, copied and then assembled.
#include "functions/sparse/assembly.hpp"
#include "ndfuse/evaluation.hpp"

namespace ndfuse::sparse {
namespace {

/// A stored copy of the indices `x`, so that nothing can change them once they have been checked.
Array own_indices(std::string_view op, std::string_view name, const Array& x, Device device) {
  require_on(op, x, device);
  require_vector(op, name, x);
  if (x.size() == 0) return empty_on(x, {0}, int32);
  require_integers(op, name, x.dtype());
  Array own = copy(x);
  evaluated_data(own);
  return own;
}

/// Checks that `indices` are in range, and returns the length of their axis: `given`, or else the
/// greatest index plus 1.
std::int64_t checked_length(std::string_view op, std::string_view name, const Array& indices,
                            std::optional<std::int64_t> given) {
  if (indices.size() == 0) {
    if (!given) fail<ShapeError>(op, ": with no entries, it needs a shape");
    return *given;
  }
  const std::int64_t limit = given.value_or(no_limit);
  const Array is_outside =
      compound([&] { return (indices < 0) | (as_dtype(indices, uint64) >= limit); });
  if (any(is_outside)) {
    const auto at = argmax(is_outside).item<std::int64_t>();
    fail<IndexingError>(op, ": ", name, '[', at, "] is ", indices(at).item(),
                        ", which is out of range", given ? text(" for length ", limit) : "");
  }
  return given ? *given : max(indices).item<std::int64_t>() + 1;
}

std::optional<std::int64_t> length_of(std::string_view op, const std::optional<Shape>& shape,
                                      std::size_t axis) {
  if (!shape) return {};
  if (shape->size() != 2 || (*shape)[0] < 0 || (*shape)[1] < 0 || (*shape)[axis] == no_limit)
    fail<ShapeError>(op, ": ", *shape, " is not the shape of a matrix");
  return (*shape)[axis];
}

/// Private copies of coordinates that are known to be in range, and the shape of their matrix.
struct Checked {
  Checked(std::string_view op, const Coordinates& given, const std::optional<Shape>& wanted)
      : at{own_indices(op, "row", given.row, given.row.device()),
           own_indices(op, "col", given.col, given.row.device())} {
    if (at.row.size() != at.col.size())
      fail<ShapeError>(op, ": there are ", at.row.size(), " rows for ", at.col.size(), " columns");
    shape = {checked_length(op, "row", at.row, length_of(op, wanted, 0)),
             checked_length(op, "col", at.col, length_of(op, wanted, 1))};
  }

  Coordinates at;
  Shape shape;
};

void require_values(std::string_view op, const Array& data, const Array& indices) {
  require_on(op, data, indices.device());
  if (data.shape() != indices.shape())
    fail<ShapeError>(op, ": data of shape ", data.shape(), " does not fit ", indices.size(),
                     " indices");
}

SparseArray from_triplets(std::string_view op, SparseFormat format, const Array& data,
                          const Coordinates& at, const ShapeOptions& options) {
  const ApiCall call(op, data, at.row, at.col);
  const Checked checked(op, at, options.shape);
  require_values(op, data, checked.at.row);
  return assembled(checked.shape, checked.at, copy(data), format);
}

SparseArray from_dense(std::string_view op, SparseFormat format, const Array& given) {
  const ApiCall call(op, given);
  if (given.ndim() != 2) fail<ShapeError>(op, ": shape ", given.shape(), " is not a matrix's");
  const Array x = dense(format == SparseFormat::csc ? given.T() : given);
  const std::vector<Array> at = nonzero(x);
  const SparseArray result =
      assembled(x.shape(), {at[0], at[1]}, gathered(flattened(x), (at[0] * x.shape(1)) + at[1]),
                format == SparseFormat::coo ? format : SparseFormat::csr);
  return format == SparseFormat::csc ? result.T() : result;
}

/// A CSR array from compressed arrays. For CSC, `major_axis` is 1 and the caller transposes it.
SparseArray from_compressed(std::string_view op, std::size_t major_axis, const Array& data,
                            const Array& indices, const Array& indptr,
                            const ShapeOptions& options) {
  const ApiCall call(op, data, indices, indptr);
  const Array starts = own_indices(op, "indptr", indptr, data.device());
  const std::int64_t majors = length_of(op, options.shape, major_axis).value_or(starts.size() - 1);
  if (starts.size() != majors + 1 || majors < 0)
    fail<ShapeError>(op, ": indptr has ", starts.size(), " elements, not ",
                     std::max<std::int64_t>(majors, 0) + 1);
  require_values(op, data, indices);
  require_vector(op, "indices", indices);
  if (starts(0) != 0 || any(starts(slice(1, none)) < starts(slice(0, -1))) ||
      as_dtype(starts(-1), uint64) > indices.size()) {
    fail<IndexingError>(op, ": indptr must start at 0, never fall, and end at ", indices.size(),
                        " or less");
  }
  // As in SciPy, what lies past the last start is spare room.
  const Slice used = slice(0, starts(-1).item<std::int64_t>());
  const Array minor = own_indices(op, "indices", indices(used), data.device());
  const std::int64_t minors =
      checked_length(op, "indices", minor, length_of(op, options.shape, 1 - major_axis));
  return assembled({majors, minors}, {runs_of(starts, minor.size()), minor}, copy(data(used)),
                   SparseFormat::csr);
}

}  // namespace

SparseArray csr_array(const Array& dense) {
  return from_dense("csr_array", SparseFormat::csr, dense);
}
SparseArray csc_array(const Array& dense) {
  return from_dense("csc_array", SparseFormat::csc, dense);
}
SparseArray coo_array(const Array& dense) {
  return from_dense("coo_array", SparseFormat::coo, dense);
}

SparseArray csr_array(const Array& data, const Coordinates& at, const ShapeOptions& options) {
  return from_triplets("csr_array", SparseFormat::csr, data, at, options);
}
SparseArray csc_array(const Array& data, const Coordinates& at, const ShapeOptions& options) {
  return from_triplets("csc_array", SparseFormat::csc, data, at, options);
}
SparseArray coo_array(const Array& data, const Coordinates& at, const ShapeOptions& options) {
  return from_triplets("coo_array", SparseFormat::coo, data, at, options);
}

SparseArray csr_array(const Array& data, const Array& indices, const Array& indptr,
                      const ShapeOptions& options) {
  return from_compressed("csr_array", 0, data, indices, indptr, options);
}
SparseArray csc_array(const Array& data, const Array& indices, const Array& indptr,
                      const ShapeOptions& options) {
  return from_compressed("csc_array", 1, data, indices, indptr, options).T();
}

SparseArray eye_array(std::int64_t n, const EyeOptions& options) {
  const ApiCall call("eye_array", n);
  const Array data = ones({n}, {options.dtype, options.device});
  const Array starts = positions(data.device(), {n + 1}, {1});
  return SparseAccess::make(Pattern::of_starts(n, starts, starts(slice(0, n))), data, false, false);
}

TripletMap::TripletMap(const Coordinates& given, const TripletOptions& options) {
  const ApiCall call("TripletMap", given.row, given.col,
                     std::string_view(to_string(options.format)));
  const auto [at, shape] = Checked("TripletMap", given, options.shape);
  const bool columns = options.format == SparseFormat::csc;
  const bool is_coo = options.format == SparseFormat::coo;
  const Assembly assembly = columns ? Assembly(shape[1], shape[0], at.col, at.row)
                                    : Assembly(shape[0], shape[1], at.row, at.col);
  const Array slots = assembly.slots();
  eval(slots);
  slots_ = view_of(slots, layout_of(slots), true);
  outline_ = SparseAccess::make(
      is_coo ? assembly.pattern() : assembly.pattern()->compressed(),
      broadcast_to(empty_on(slots, {}, bool_), {assembly.pattern()->count()}), columns, is_coo);
}

SparseArray TripletMap::assemble(const Array& data) const {
  const ApiCall call("assemble", data);
  require_values("assemble", data, slots_);
  return outline_.with_data(summed_at(outline_.nnz(), slots_, data));
}

}  // namespace ndfuse::sparse
