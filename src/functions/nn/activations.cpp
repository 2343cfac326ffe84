// The activations. Each picks its pieces by `where`, so that its slope at a kink is PyTorch's.
#include <numbers>

#include "functions/nn/common.hpp"
#include "ndfuse/parts.hpp"
#include "ndfuse/statistics.hpp"

namespace ndfuse::nn {
namespace {

template <class Formula>
Array each(std::string_view op, const Array& input, const Formula& formula) {
  return of_floats({op, true}, input, formula);
}

Array clipped(const Array& x, double low, double high) {
  return where(x <= low, low, where(x >= high, high, x));
}

Array softened(const Array& x) { return logaddexp(x, 0); }

}  // namespace

// Its rule reads the result, which the next layer keeps anyway.
Array relu(const Array& input) {
  return each("relu", input, [](const Array& x) {
    return autodiff::with_rule(
        {x}, [&] { return maximum(x, 0); },
        [](const Array& result) {
          return [saved = Saved(result)](Backward& step) {
            step.give(0, where(*saved <= 0, 0, step.cotangent()));
          };
        });
  });
}

Array relu6(const Array& input) {
  return each("relu6", input, [](const Array& x) { return clipped(x, 0, 6); });
}

Array leaky_relu(const Array& input, double negative_slope) {
  return each("leaky_relu", input,
              [&](const Array& x) { return where(x > 0, x, negative_slope * x); });
}

Array elu(const Array& input, double alpha) {
  return each("elu", input, [&](const Array& x) { return where(x > 0, x, alpha * expm1(x)); });
}

Array selu(const Array& input) {
  return each("selu", input,
              [](const Array& x) { return 1.0507009873554805 * elu(x, 1.6732632423543772); });
}

Array gelu(const Array& input, Approximate approximate) {
  return each("gelu", input, [&](const Array& x) {
    if (approximate == Approximate::none)
      return x * ((special::erf(x * (std::numbers::sqrt2 / 2)) + 1) * 0.5);
    constexpr double twice_scale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    return x * special::expit(x * (twice_scale + (twice_scale * 0.044715 * square(x))));
  });
}

Array silu(const Array& input) {
  return each("silu", input, [](const Array& x) { return x * special::expit(x); });
}

Array mish(const Array& input) {
  return each("mish", input, [](const Array& x) { return x * tanh(softened(x)); });
}

Array sigmoid(const Array& input) {
  return each("sigmoid", input, [](const Array& x) { return special::expit(x); });
}

Array logsigmoid(const Array& input) {
  return each("logsigmoid", input, [](const Array& x) { return -softened(-x); });
}

Array softplus(const Array& input, double beta, double threshold) {
  return each("softplus", input, [&](const Array& x) {
    const Array scaled = beta * x;
    return where(scaled > threshold, x, softened(scaled) / beta);
  });
}

Array hardtanh(const Array& input, double min_val, double max_val) {
  if (min_val > max_val) fail<ArgumentError>("hardtanh: min_val is above max_val");
  return each("hardtanh", input, [&](const Array& x) { return clipped(x, min_val, max_val); });
}

Array hardsigmoid(const Array& input) {
  return each("hardsigmoid", input, [](const Array& x) { return clipped(x + 3, 0, 6) / 6; });
}

Array hardswish(const Array& input) {
  return each("hardswish", input, [](const Array& x) { return x * hardsigmoid(x); });
}

Array glu(const Array& input, std::int64_t dim) {
  return of_floats("glu", input, [&](const Array& x) {
    if (x.shape()[normalize_axis("glu", dim, x.shape().size())] % 2 != 0)
      fail<ShapeError>("glu: axis ", dim, " of shape ", x.shape(), " is odd");
    const Views halves = split(x, 2, {dim});
    return halves[0] * special::expit(halves[1]);
  });
}

Array softmax(const Array& input, std::int64_t dim) {
  return of_floats("softmax", input, [&](const Array& x) { return ndfuse::softmax(x, {dim}); });
}

Array log_softmax(const Array& input, std::int64_t dim) {
  return of_floats("log_softmax", input, [&](const Array& x) {
    const Array shifted =
        x.size() == 0 ? x : x - autodiff::untraced([&] { return max(x, {dim, true}); });
    return shifted - log(sum(exp(shifted), {.axis = dim, .keepdims = true}));
  });
}

Array activated(const Array& x, Activation activation) {
  switch (activation) {
    case Activation::none: break;
    case Activation::relu: return relu(x);
    case Activation::gelu: return gelu(x);
    case Activation::silu: return silu(x);
    case Activation::sigmoid: return sigmoid(x);
    case Activation::tanh: return tanh(x);
  }
  return x;
}

}  // namespace ndfuse::nn
