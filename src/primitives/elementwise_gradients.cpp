// The `run_traced` of the elementwise primitives, of `Transfer` and of `Reduce`.
#include <cmath>

#include "ndfuse/creation.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/reduction.hpp"
#include "primitives/autodiff/recording.hpp"
#include "primitives/derivatives.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/reduce.hpp"

namespace ndfuse {

using namespace autodiff;

namespace {

/// A kept operand: nothing, an array or a plain number.
using Kept = std::variant<std::monostate, Saved, Scalar>;

/// Derivatives of half floats are worked out in float32.
Array widened(const Array& x) { return is_half(x.dtype()) ? cast_copy(x, float32) : x; }

/// The cotangent of the array in an op with the finite, real `number`, if that needs less work than
/// the general rule.
std::optional<Array> by_number(Op op, const Scalar& number, const Kept& array, const Array& g) {
  const double value = number.real();
  if (number.kind() == Scalar::Kind::complex || !std::isfinite(value)) return {};
  if (op == Op::multiply) return g * value;
  if (op == Op::divide && value != 0) return g / value;
  if (op != Op::pow || value == 0) return {};
  const Array base = widened(*std::get<Saved>(array));
  return chained(value * pow(as_dtype(base, result_type(base.dtype(), g.dtype())), value - 1), g);
}

struct ElementwiseRule {
  Op op;
  DType dtype;
  std::array<Kept, 2> operands = {};
  std::optional<Saved> result = {};

  void operator()(Backward& step) const {
    const Derivative derivative = derivative_of(op, dtype);
    Point at = {.x = {}, .y = {}, .result = {}, .g = widened(step.cotangent())};
    for (const std::size_t own : {0, 1}) {
      const auto* const number = std::get_if<Scalar>(&operands[1 - own]);
      if (number == nullptr || (own == 1 && op != Op::multiply)) continue;
      if (auto term = by_number(op, *number, operands[own], at.g))
        return step.give(own, std::move(*term));
    }
    const auto value = [&](std::size_t i) {
      const DType wanted = ops::dtype_at(op, dtype, i);
      if (const auto* saved = std::get_if<Saved>(&operands[i]))
        return widened(as_dtype(**saved, wanted));
      const auto* number = std::get_if<Scalar>(&operands[i]);
      return number != nullptr ? widened(full({}, *number, {wanted, at.g.device()})) : Array();
    };
    at.x = value(0);
    at.y = value(1);
    if (result) at.result = widened(**result);
    for (int i = 0; i < ops::row(op).info.arity; ++i) {
      const auto cotangent = derivative.of(i).cotangent;
      if (step.wants(i) && cotangent != nullptr) step.give(i, cotangent(at));
    }
  }
};

/// `reduced`, with the axes that a reduction removed put back with length 1.
Array spread(const Array& reduced, Shape shape, const Dims& axes) {
  for (const std::int64_t axis : axes) shape[axis] = 1;
  return reshape(reduced, shape);
}

/// The derivative of the `products` of `x` over `axes`.
Array product_slopes(const Array& x, const Array& products, const Dims& axes) {
  const double least = real_part(x.dtype()) == float32 ? 1e-30 : 1e-290;
  if (all(isfinite(products) & (abs(products) > least))) return products / x;
  const Dims last = axis_range(x.shape().size() - axes.size(), x.shape().size());
  const Array moved = moveaxis(x, axes, last);
  const Array rows = reshape(moved, {-1, product(select(x.shape(), axes))});
  return moveaxis(reshape(products_of_others(rows), moved.shape()), last, axes);
}

}  // namespace

Array Elementwise::run_traced(std::span<const Operand> operands) const {
  const Derivative derivative = derivative_of(op, dtype);
  std::array<const Array*, 3> arrays = {};
  std::array<Array, 3> originals;
  std::array<Operand, 3> plain = {false, false, false};
  unsigned reads = 0;
  bool is_constant = true;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Array* const x = operands[i].array();
    plain[i] = x != nullptr ? Operand(originals[i] = original_of(*x)) : operands[i];
    if (!is_traced(x) || derivative.of(i).cotangent == nullptr) continue;
    arrays[i] = x;
    reads |= derivative.of(i).reads;
    is_constant = false;
  }
  const Array result = untraced(
      [&] { return invoke(*this, std::span<const Operand>(plain).first(operands.size())); });
  if (is_constant) return result;
  ElementwiseRule rule = {op, dtype};
  for (const std::size_t i : {0, 1}) {
    if ((reads & (1U << i)) == 0) continue;
    if (const Array* const x = operands[i].array()) rule.operands[i] = Saved(*x);
    else rule.operands[i] = operands[i].scalar();
  }
  if ((reads & Derivative::result) != 0) rule.result.emplace(result);
  Recording(arrays).finish({&result, 1}, std::move(rule));
  return result;
}

Array Cast::run_traced(const Array& x) const {
  const auto forward = [&] { return invoke(*this, original_of(x)); };
  if (!is_inexact(dtype)) return untraced(forward);
  return with_rule({x}, forward, [](const Array& /*result*/) {
    return [](Backward& step) { step.give(0, step.cotangent()); };
  });
}

Array Transfer::run_traced(const Array& x) const {
  return with_rule(
      {x}, [&] { return invoke(*this, original_of(x)); },
      [&](const Array& /*result*/) {
        return [home = x.device()](Backward& step) {
          step.give(0, on_device(step.cotangent(), home));
        };
      });
}

Array Reduce::run_traced(const Array& x) const {
  const auto forward = [&] { return invoke(*this, original_of(x)); };
  if (ops::gives_position(reduction)) return untraced(forward);
  return with_rule({x}, forward, [&](const Array& result) -> Rule {
    if (reduction == ops::Reduction::sum) {
      return [over = axes](Backward& step) {
        step.give(0, spread(step.cotangent(), step.layout(0).shape, over));
      };
    }
    return [kind = reduction, over = axes, operand = Saved(x),
            reduced = Saved(result)](Backward& step) {
      const Array values = *operand;
      const Array found = spread(*reduced, values.shape(), over);
      const Array g = spread(step.cotangent(), values.shape(), over);
      if (kind == ops::Reduction::prod)
        return step.give(0, chained(product_slopes(values, found, over), g));
      // Equal extremes share the cotangent evenly. If the extreme is NaN, so are all the shares.
      const Array is_extreme = values == found;
      const Array count = sum(as_dtype(is_extreme, real_part(g.dtype())), {over, {}, true});
      step.give(0, where(is_extreme, g / count, chained(0 / count, g)));
    };
  });
}

}  // namespace ndfuse
