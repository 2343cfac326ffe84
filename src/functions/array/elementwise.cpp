// `apply`, which every op of the op table goes through: it picks the dtype, tries a rewrite, and
// invokes `Elementwise`. `clip` and `astype` are here too.
#include "ndfuse/elementwise.hpp"

#include "functions/array/rewrite.hpp"
#include "ndfuse/creation.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/promotion.hpp"

namespace ndfuse {
namespace {

/// Whether `bound` is an integer so far out that it clips no value of `dtype`, such as an upper
/// bound of 300 for uint8. `lower` says which of the two bounds it is.
bool is_slack(const Operand& bound, DType dtype, bool lower) {
  const Scalar& value = bound.scalar();
  return bound.array() == nullptr && value.kind() == Scalar::Kind::integer && is_integer(dtype) &&
         !fits(value, dtype) && (value.real() < 0) == lower;
}

/// `isnan`, `isinf` or `isfinite` of a long stored array of integers, which need not be read.
[[gnu::noinline]] std::optional<Array> known_predicate(Op op, const Operand& operand) {
  const Array* const x = operand.array();
  if (x == nullptr || !may_run_small(*x) || is_short(x->size(), x->dtype()) || !x->is_contiguous())
    return {};
  return full_like(*x, op == Op::isfinite, {.dtype = bool_});
}

[[gnu::noinline]] Array apply_to_any(Op op, const OpInfo& info, std::span<const Operand> operands) {
  return invoke({info.name, true}, operands, [&] {
    const DType dtype = computing_dtype(op, operands);
    if (ops::row(op).rule == ops::Rule::predicate && !is_inexact(dtype)) {
      if (auto result = known_predicate(op, operands[0])) return std::move(*result);
    }
    if (info.arity == 2 && (may_be_rewritten(op) || op == Op::divide)) {
      if (auto result = rewrite(op, dtype, operands[0], operands[1])) return std::move(*result);
    }
    return invoke(Elementwise{dtype == bool_ ? ops::on_bools(op) : op, dtype, info.name}, operands);
  });
}

}  // namespace

Array apply(Op op, std::span<const Operand> operands) {
  const OpInfo& info = checked_info(op, std::ssize(operands));
  if (std::optional<Array> result = call_kernel(op, operands)) return std::move(*result);
  return apply_to_any(op, info, operands);
}

Array clip(Array given, const std::optional<Operand>& min, const std::optional<Operand>& max) {
  const ApiCall call("clip", given);
  const Array x = taken(given);
  // `x` itself stands for a bound that is absent or has no effect.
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
  // uint64 and a signed integer would promote to float64, and lose digits. So such a bound is first
  // clamped and cast to the signedness of the values.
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
  const Array x = taken(given);
  return invoke(
      {"astype", true}, {x},
      [&] {
        const Device device = options.device.value_or(x.device());
        devices::require_device("astype", device);
        ops::require_castable("astype", x.dtype(), dtype);
        return on_device(
            options.copy && device == x.device() ? cast_copy(x, dtype) : as_dtype(x, dtype),
            device);
      },
      dtype);
}

}  // namespace ndfuse
