// The shared helpers of the public functions that are not inline.
#include "functions/array/common.hpp"

namespace ndfuse {

Array as_array(const Operand& operand, Device device, std::optional<DType> dtype) {
  if (const Array* x = operand.array()) return as_dtype(*x, dtype.value_or(x->dtype()));
  return full({}, operand.scalar(), {.dtype = dtype, .device = device});
}

View along(const Array& x, std::size_t axis, const Index& entry) {
  ListedVector<Index> indices;
  indices.reserve(axis + 1);
  indices.assign(axis, slice());
  indices.push_back(entry);
  return x.index(indices);
}

Array positions_along(Device device, std::int64_t length, std::size_t axis, std::size_t rank) {
  Shape shape = Shape::filled(rank, 1);
  shape[axis] = length;
  return reshape(positions(device, {length}, {1}), shape);
}

DType working_dtype(DType dtype) noexcept {
  return is_half(dtype) ? float32 : inexact_dtype(dtype);
}

void require_real(std::string_view op, DType dtype) {
  if (is_complex(dtype)) fail<DTypeError>(op, ": it takes real numbers, not ", dtype);
}

void require_integers(std::string_view op, std::string_view what, DType dtype) {
  if (!is_integer(dtype)) fail<DTypeError>(op, ": ", what, " must be integers, not ", dtype);
}

void require_vector(std::string_view op, std::string_view what, const Array& x) {
  if (x.ndim() != 1) fail<ShapeError>(op, ": ", what, " must have one axis, not shape ", x.shape());
}

Array resized_rows(const Array& x, DType dtype, std::int64_t length) {
  Shape shape = x.shape();
  shape.back() = length;
  Array rows = empty_on(x, shape, dtype);
  rows(ellipsis, slice(0, x.shape(-1))).assign(x(ellipsis, slice(0, length)));
  rows(ellipsis, slice(x.shape(-1), none)).assign(0);
  return rows;
}

}  // namespace ndfuse
