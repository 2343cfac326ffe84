// Writes to an array: `assign`, and `update`, which is behind operators such as `+=`. They check
// the value, and invoke `Write` or `Fill`.

#include "core/text.hpp"
#include "elementwise/kernel.hpp"
#include "functions/array/rewrite.hpp"
#include "ndfuse/error.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/promotion.hpp"
#include "primitives/write.hpp"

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

/// Returns the dtype in which the op computes.
DType check_update(const Array& x, Op op, const Operand& operand) {
  const std::string_view name = checked_info(op, 2).name;
  require_writable(name, x);
  const DType dtype = computing_dtype(op, std::array{Operand(x), operand});
  const DType result = ops::result_dtype(op, dtype);
  if (!casts_within_kind(result, x.dtype())) {
    fail<DTypeError>(name, " in place: the result is ", result,
                     ", which is not of the kind of the ", "destination's ", x.dtype(),
                     "; use astype and assign");
  }
  const Array* other = operand.array();
  if (other != nullptr && other->shape() != x.shape() &&
      broadcast(name, x.shape(), other->shape()) != x.shape()) {
    fail<ShapeError>(name, " in place: shape ", other->shape(),
                     " does not broadcast to the destination's ", x.shape());
  }
  return dtype;
}

/// Checks the update, and does it if it is small.
bool updates_at_once(const Array& x, Op op, const Operand& operand) {
  const DType dtype = check_update(x, op, operand);
  const std::array operands = {Operand(x), operand};
  const Elementwise primitive = {dtype == bool_ ? ops::on_bools(op) : op, dtype,
                                 ops::row(op).info.name};
  return !may_be_rewritten(op) && may_run_small(operands) && primitive.update_small(operands);
}

/// `op(x, operand)`, left pending whatever the settings: the caller computes it straight into `x`.
Array updated(const ApiCall& call, const Array& x, Op op, const Operand& operand) {
  if (x.size() != 0) evaluated_data(x);
  const graph::CompoundOp unfinished;
  const std::array operands = {Operand(x), operand};
  Array result = ndfuse::apply(op, operands);
  if (call.checks())
    ApiCall::check({ops::row(op).info.name, true}, as_dtype(result, x.dtype()), operands);
  return result;
}

}  // namespace

void Array::assign(Array value) const& {
  const ApiCall call("assign", *this, value);
  require_writable("assign", *this);
  require_on("assign", value, device());
  ops::require_castable("assign", value.dtype(), dtype());
  const Strides strides = strides_as("assign", layout_of(value), shape());
  if (size() == 0 || is_to_itself(*this, value)) return;
  if (call.checks() && value.dtype() != dtype())
    ApiCall::check({"assign", true}, cast_copy(value, dtype()), std::array{Operand(value)});
  invoke(Write{strides}, *this, std::move(value));
}

void Array::assign(const Scalar& value) const& {
  const ApiCall call("assign", *this, value);
  require_writable("assign", *this);
  const Cell cell = ops::to_cell("assign", value, dtype());
  if (size() != 0) invoke(Fill{cell}, *this);
}

void Array::update(Op op, Array operand) const& {
  const ApiCall call(checked_info(op, 2).name, in_place, *this, operand);
  if (updates_at_once(*this, op, operand)) return;
  Array result = updated(call, *this, op, operand);
  // If the operand still had a name, the write might have to store it.
  operand = Array();
  assign(std::move(result));
}

void Array::update(Op op, const Scalar& operand) const& {
  const ApiCall call(checked_info(op, 2).name, in_place, *this, operand);
  if (!updates_at_once(*this, op, operand)) assign(updated(call, *this, op, operand));
}

}  // namespace ndfuse
