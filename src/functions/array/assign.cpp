#include <cstring>

#include "core/text.hpp"
#include "elementwise/kernel.hpp"
#include "graph/write.hpp"
#include "ndfuse/error.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/invoke.hpp"
#include "primitives/promotion.hpp"
#include "primitives/small.hpp"

namespace ndfuse {
namespace {

constexpr std::string_view in_place = "in place";

/// Strides that read `value` as `shape`. As in NumPy, leading axes of length 1 may be extra.
Strides strides_as(std::string_view op, const Layout& value, const Shape& shape) {
  Strides strides = Strides::filled(shape.size(), 0);
  for (std::size_t back = 1; back <= value.rank(); ++back) {
    const std::int64_t extent = value.shape[value.rank() - back];
    if (extent == 1) continue;
    if (back > shape.size() || extent != shape[shape.size() - back]) {
      fail<ShapeError>(op, ": shape ", value.shape, " does not broadcast to the destination's ",
                       shape);
    }
    strides[shape.size() - back] = value.strides[value.rank() - back];
  }
  return strides;
}

void check_update(const Array& x, Op op, const Operand& operand) {
  const std::string_view name = checked_info(op, 2).name;
  require_writable(name, x);
  const DType result = ops::result_dtype(op, computing_dtype(op, std::array{Operand(x), operand}));
  if (!casts_within_kind(result, x.dtype())) {
    fail<DTypeError>(name, " in place: the result is ", result,
                     ", which is not of the kind of the ", "destination's ", x.dtype(),
                     "; use astype and assign");
  }
  const Array* other = operand.array();
  if (other != nullptr && broadcast(name, x.shape(), other->shape()) != x.shape()) {
    fail<ShapeError>(name, " in place: shape ", other->shape(),
                     " does not broadcast to the destination's ", x.shape());
  }
}

/// `op(x, operand)`, left pending whatever the settings: the caller computes it straight into `x`.
Array updated(const ApiCall& call, const Array& x, Op op, const Operand& operand) {
  check_update(x, op, operand);
  if (x.size() != 0) evaluated_data(x);
  const graph::CompoundOp unfinished;
  const std::array operands = {Operand(x), operand};
  Array result = ndfuse::apply(op, operands);
  if (call.is_observed())
    call.check_each(ops::row(op).info.name, as_dtype(result, x.dtype()), operands);
  return result;
}

}  // namespace

void Array::assign(Array value) const& {
  const ApiCall call("assign", *this, value);
  require_writable("assign", *this);
  require_on("assign", value, device());
  ops::require_castable("assign", value.dtype(), dtype());
  const Layout& layout = layout_of(*this);
  Strides strides = strides_as("assign", layout_of(value), layout.shape);
  if (size() == 0 || (!call.is_observed() && assign_small(*this, value))) return;
  if (call.is_observed() && value.dtype() != dtype() &&
      this_context().is_on(Setting::stop_at_non_finite)) {
    call.check_each("assign", cast_copy(value, dtype()), std::array{Operand(value)});
  }
  const std::int64_t offset = layout_of(value).offset;
  if (&storage_of(value) == &storage_of(*this) && offset == layout.offset &&
      strides == broadcast_strides(layout, layout.shape)) {
    return;
  }
  graph::Input input = {.dtype = value.dtype(),
                        .storage = graph::Ref(storage_of(value)),
                        .map = {offset, std::move(strides)}};
  graph::Handle name = state_of(value).storage;
  value = Array();
  graph::write(storage_of(*this), layout, std::move(input), std::move(name));
}

void Array::assign(const Scalar& value) const& {
  const ApiCall call("assign", *this, value);
  require_writable("assign", *this);
  const Cell cell = ops::to_cell("assign", value, dtype());
  if (size() == 1 && device() == Device{}) {
    graph::prepare_write(storage_of(*this), layout_of(*this));
    std::memcpy(evaluated_data(*this), cell.bytes, itemsize(dtype()));
  } else if (size() != 0) {
    graph::write(storage_of(*this), layout_of(*this), constant_input(cell, dtype()));
  }
}

void Array::update(Op op, Array operand) const& {
  const ApiCall call(checked_info(op, 2).name, in_place, *this, operand);
  Array result = updated(call, *this, op, operand);
  operand = Array();
  assign(std::move(result));
}

void Array::update(Op op, const Scalar& operand) const& {
  const ApiCall call(checked_info(op, 2).name, in_place, *this, operand);
  assign(updated(call, *this, op, operand));
}

}  // namespace ndfuse
