// `vjp`, `jvp` and the core of `grad`. They check their arguments, and run a `Linearization`.
#include "functions/autodiff/transforms.hpp"

#include "core/taking_gradient.hpp"
#include "functions/array/common.hpp"

namespace ndfuse {

using namespace autodiff;

namespace {

/// What a derivative must have in common with its array.
struct Outline {
  explicit Outline(const Array& x) : shape(x.shape()), options{x.dtype(), x.device()} {}

  Shape shape;
  CreateOptions options;
};

std::vector<Outline> outlines_of(const Arrays& arrays) { return {arrays.begin(), arrays.end()}; }

void require_differentiable(std::string_view op, const Arrays& primals) {
  for (const Array& x : primals) {
    if (!is_inexact(x.dtype())) {
      fail<DTypeError>(op, ": it differentiates by floats and complex numbers, not by ", x.dtype(),
                       "; use astype");
    }
  }
}

std::vector<std::optional<Array>> checked_seeds(std::string_view op, std::string_view what,
                                                const Arrays& seeds,
                                                const std::vector<Outline>& outlines) {
  if (seeds.size() != outlines.size())
    fail<ArgumentError>(op, ": ", outlines.size(), " ", what, "s are needed, not ", seeds.size());
  std::vector<std::optional<Array>> checked;
  for (const Array& seed : seeds) {
    const auto& [shape, options] = outlines[checked.size()];
    require_like(op, what, seed, shape, options.dtype.value_or(float64));
    require_on(op, seed, options.device.value_or(Device{}));
    checked.emplace_back(seed);
  }
  return checked;
}

/// The cotangents of the arguments of `call`, each as an array of its own. The backward pass counts
/// as one op on `operands`, since its rules make NaNs that they then leave unused.
Arrays pulled_back(std::string_view op, const Linearization& call,
                   std::span<const std::optional<Array>> seeds,
                   const std::vector<Outline>& outlines, bool is_last, const Arrays& operands) {
  const ApiCall backward(op, std::span(operands));
  const TakingGradient taking;
  Arrays arrays;
  for (std::optional<Array>& x : call.pull_back(seeds, is_last)) {
    const Outline& outline = outlines[arrays.size()];
    arrays.push_back(x ? compound([&] { return fresh(std::move(*x)); })
                       : zeros(outline.shape, outline.options));
    if (backward.checks())
      ApiCall::check(op, arrays.back(), std::vector<Operand>(operands.begin(), operands.end()));
  }
  return arrays;
}

}  // namespace

void autodiff::require_like(std::string_view op, std::string_view what, const Array& given,
                            const Shape& shape, DType dtype) {
  if (given.shape() != shape)
    fail<ShapeError>(op, ": a ", what, " has shape ", given.shape(), ", and its array ", shape);
  if (is_complex(given.dtype()) && !is_complex(dtype))
    fail<DTypeError>(op, ": a ", what, " is ", given.dtype(), ", and its array ", dtype);
}

bool detail::is_differentiated(const Array& x) { return is_traced(x); }

Array stop_gradient(const Array& x) {
  return invoke({"stop_gradient", true}, {x},
                [&] { return untraced([&] { return cast_copy(original_of(x), x.dtype()); }); });
}

Arrays detail::value_and_gradients(const ArraysFunction& function, const Arrays& primals) {
  require_differentiable("grad", primals);
  const Linearization call(function, primals);
  const Array& value = call.values.at(0);
  if (value.ndim() != 0) {
    fail<ShapeError>("grad: the function must return one number, not shape ", value.shape(),
                     "; sum it, or use vjp");
  }
  if (!is_real_float(value.dtype()))
    fail<DTypeError>("grad: the function must return a real float, not ", value.dtype());
  const std::optional<Array> one = ones_like(value);
  Arrays found = pulled_back("grad", call, {&one, 1}, outlines_of(primals), true, primals);
  found.insert(found.begin(), value);
  return found;
}

VjpResult vjp(const ArraysFunction& function, const Arrays& primals) {
  require_differentiable("vjp", primals);
  const auto call = std::make_shared<Linearization>(function, primals);
  const Arrays values = std::exchange(call->values, {});
  return {values, [call, inputs = outlines_of(primals),
                   outputs = outlines_of(values)](const Arrays& cotangents) {
            return pulled_back("vjp", *call, checked_seeds("vjp", "cotangent", cotangents, outputs),
                               inputs, false, cotangents);
          }};
}

// The pullback is linear in its cotangents, and its own pullback is the product with the Jacobian.
// So one set of rules serves both directions.
JvpResult jvp(const ArraysFunction& function, const Arrays& primals, const Arrays& tangents) {
  require_differentiable("jvp", primals);
  const auto seeds = checked_seeds("jvp", "tangent", tangents, outlines_of(primals));
  const Linearization call(function, primals);
  Arrays points;
  std::vector<bool> wanted;
  for (const Array& value : call.values) {
    points.push_back(ones_like(value));
    wanted.push_back(is_inexact(value.dtype()));
  }
  const Linearization transposed(
      [&](const Arrays& cotangents) {
        const Transposing scope;
        const std::vector<std::optional<Array>> given(cotangents.begin(), cotangents.end());
        return pulled_back("jvp", call, given, outlines_of(primals), true, primals);
      },
      points, wanted);
  return {call.values,
          pulled_back("jvp", transposed, seeds, outlines_of(call.values), true, tangents)};
}

}  // namespace ndfuse
