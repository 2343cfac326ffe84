// The members of `SparseArray`: its accessors, and its conversions of format, dtype and device.
#include "functions/sparse/pattern.hpp"
#include "primitives/indexing.hpp"

namespace ndfuse {

using sparse::Pattern;
using sparse::sorted_by;

std::string to_string(SparseFormat format) {
  if (format > SparseFormat::coo)
    fail<ArgumentError>("there is no sparse format ", static_cast<int>(format));
  return std::array{"csr", "csc", "coo"}[static_cast<std::size_t>(format)];
}

SparseArray::SparseArray()
    : pattern_(
          Pattern::of_starts(0, zeros({1}, {int32, Device{}}), empty({0}, {int32, Device{}}))) {}

SparseArray::SparseArray(Pattern::Shared pattern, Array data, bool by_columns, bool is_coo) noexcept
    : pattern_(std::move(pattern)),
      data_(std::move(data)),
      by_columns_(by_columns),
      is_coo_(is_coo) {}

SparseFormat SparseArray::format() const noexcept {
  return is_coo_ ? SparseFormat::coo : by_columns_ ? SparseFormat::csc : SparseFormat::csr;
}

Shape SparseArray::shape() const { return {shape(0), shape(1)}; }

std::int64_t SparseArray::shape(std::int64_t axis) const {
  return (normalize_axis("shape", axis, 2) == 1) == by_columns_ ? pattern_->majors()
                                                                : pattern_->minors();
}

Array SparseArray::row() const { return by_columns_ ? pattern_->minor() : pattern_->major(); }
Array SparseArray::col() const { return by_columns_ ? pattern_->major() : pattern_->minor(); }

Array SparseArray::indices() const {
  if (is_coo_) fail<ArgumentError>("indices: a COO array has row and col; or use tocsr");
  return pattern_->minor();
}

Array SparseArray::indptr() const {
  if (is_coo_) fail<ArgumentError>("indptr: a COO array has row and col; or use tocsr");
  return pattern_->starts();
}

SparseArray SparseArray::with_data(const Array& data) const {
  const ApiCall call("with_data", data);
  require_on("with_data", data, device());
  if (data.shape() != data_.shape())
    fail<ShapeError>("with_data: shape ", data.shape(), " is not that of ", nnz(), " values");
  return {pattern_, data, by_columns_, is_coo_};
}

SparseArray SparseArray::T() const { return {pattern_, data_, !by_columns_, is_coo_}; }
SparseArray SparseArray::tocsr() const { return asformat(SparseFormat::csr); }
SparseArray SparseArray::tocsc() const { return asformat(SparseFormat::csc); }
SparseArray SparseArray::tocoo() const { return asformat(SparseFormat::coo); }

SparseArray SparseArray::asformat(SparseFormat format) const {
  if (format == this->format()) return *this;
  const ApiCall call("asformat", data_, std::string_view(to_string(format)));
  SparseArray result =
      format == SparseFormat::coo ? *this : sorted_by(*this, format == SparseFormat::csc);
  result.is_coo_ = format == SparseFormat::coo;
  return result;
}

Array SparseArray::toarray() const {
  return invoke("toarray", {data_}, [&] {
    Array out = zeros(shape(), {dtype(), device()});
    const Array offsets = (as_dtype(row(), int64) * shape(1)) + col();
    invoke(Scatter{false, 1}, out, data_, offsets);
    return out;
  });
}

SparseArray SparseArray::copy() const { return with_data(ndfuse::copy(data_)); }

SparseArray SparseArray::astype(DType dtype) const {
  return with_data(ndfuse::astype(data_, dtype));
}

SparseArray SparseArray::to_device(Device device) const {
  if (device == this->device()) return *this;
  const ApiCall call("to_device", data_, device);
  return {pattern_->on(device), on_device(data_, device), by_columns_, is_coo_};
}

}  // namespace ndfuse
