#include "ndfuse/elementwise.hpp"

#include "core/text.hpp"
#include "elementwise/kernel.hpp"
#include "functions/array/rewrite.hpp"
#include "ndfuse/error.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/invoke.hpp"
#include "primitives/promotion.hpp"
#include "primitives/small.hpp"

namespace ndfuse {
namespace {

Array record_op(Op op, std::string_view name, DType dtype, std::span<const Operand> operands) {
  // Everything that can be wrong is checked before anything is recorded.
  const auto dtype_at = [&](std::size_t i) { return op == Op::where && i == 0 ? bool_ : dtype; };
  Shape shape;
  std::optional<Device> device;
  std::array<graph::Input, 3> inputs;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (const Array* x = operands[i].array()) {
      shape = broadcast(name, shape, x->shape());
      if (!device) device = x->device();
      require_on(name, *x, *device);
    } else {
      inputs[i] =
          constant_input(ops::to_cell(name, operands[i].scalar(), dtype_at(i)), dtype_at(i));
    }
  }
  const Device home = device ? *device : this_context().default_device();
  devices::require_device(name, home);
  return compound([&] {
    // The casts stay named until the op that reads them is.
    std::array<Array, 3> cast;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].array() == nullptr) continue;
      cast[i] = as_dtype(*operands[i].array(), dtype_at(i));
      inputs[i] = input_of(cast[i], shape);
    }
    return record_elementwise(home, op, ops::result_dtype(op, dtype), shape,
                              std::span(inputs).first(operands.size()));
  });
}

/// Whether clipping `dtype` to this bound from below, or else from above, can change nothing.
bool is_slack(const Operand& bound, DType dtype, bool lower) {
  const Scalar& value = bound.scalar();
  return bound.array() == nullptr && value.kind() == Scalar::Kind::integer && is_integer(dtype) &&
         !fits(value, dtype) && (value.real() < 0) == lower;
}

Array compute(const OpInfo& info, std::span<const Operand> operands, bool may_skip_pass) {
  Op op = info.op;
  const DType dtype = computing_dtype(op, operands);
  if (info.arity == 2) {
    if (auto result = rewrite(op, dtype, operands[0], operands[1])) return std::move(*result);
  }
  if (dtype == bool_) op = ops::on_bools(op);
  if (may_skip_pass) {
    if (auto result = apply_small(op, dtype, operands)) return std::move(*result);
  }
  return record_op(op, info.name, dtype, operands);
}

}  // namespace

Array apply(Op op, std::span<const Operand> operands) {
  const OpInfo& info = checked_info(op, std::ssize(operands));
  const ApiCall call(info.name, operands);
  Array result = compute(info, operands, !call.is_observed());
  call.check_each(info.name, result, operands);
  return result;
}

Array clip(Array given, const std::optional<Operand>& min, const std::optional<Operand>& max) {
  const ApiCall call("clip", given);
  const Array x = taken(given);
  const Operand low = min && !is_slack(*min, x.dtype(), true) ? *min : Operand(x);
  const Operand high = max && !is_slack(*max, x.dtype(), false) ? *max : Operand(x);
  Shape shape = x.shape();
  DType dtype = x.dtype();
  for (const Operand& bound : {low, high}) {
    if (bound.array() != nullptr) shape = broadcast("clip", shape, bound.array()->shape());
    const auto kind =
        bound.array() != nullptr ? kind_of(bound.array()->dtype()) : bound.scalar().kind();
    if (kind > kind_of(x.dtype())) dtype = common_dtype(std::array{Operand(x), low, high});
  }
  // Integers of unlike sign would otherwise meet in a float.
  const auto bounded = [&](Op op, const Array& values, const Operand& bound) {
    const Array* const array = bound.array();
    if (array == nullptr || !is_integer(dtype) || is_integer(result_type(dtype, array->dtype())))
      return ndfuse::apply(op, std::array<Operand, 2>{values, bound});
    const Array alike =
        dtype == uint64
            ? as_dtype(maximum(*array, 0), uint64)
            : as_dtype(minimum(*array, std::numeric_limits<std::int64_t>::max()), int64);
    return ndfuse::apply(op, std::array<Operand, 2>{values, alike});
  };
  return compound([&] {
    Array result = as_dtype(x, dtype);
    if (low.array() == &x && high.array() == &x) return cast_copy(x, dtype);
    if (low.array() != &x) result = bounded(Op::maximum, result, low);
    if (high.array() != &x) result = bounded(Op::minimum, result, high);
    return as_dtype(result, dtype);
  });
}

Array astype(Array given, DType dtype, const AstypeOptions& options) {
  const ApiCall call("astype", given, dtype);
  const Array x = taken(given);
  const Device device = options.device.value_or(x.device());
  devices::require_device("astype", device);
  ops::require_castable("astype", x.dtype(), dtype);
  const bool copies = options.copy && device == x.device();
  const Array result = copies ? cast_copy(x, dtype) : as_dtype(x, dtype);
  call.check_each("astype", result, std::array{Operand(x)});
  return on_device(result, device);
}

}  // namespace ndfuse
