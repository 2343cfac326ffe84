// The optimisers' formulas. A parameter and its state are evaluated together, and so in one pass.
#include <cmath>

#include "functions/nn/common.hpp"

namespace ndfuse::nn {
namespace {

using State = std::span<Array>;

void require_below(std::string_view op, std::string_view name, double value,
                   double bound = infinity) {
  if (std::isnan(value) || value < 0 || value >= bound)
    fail<ArgumentError>(op, ": ", name, " must be 0 or more, and below ", Scalar(bound), ", not ",
                        Scalar(value));
}

Array decayed(const Array& grad, const Array& param, double weight_decay) {
  return weight_decay == 0 ? grad : grad + (weight_decay * param);
}

/// Keeps the share `kept` of the running `average`, and takes the rest from `value`.
const Array& blend(Array& average, double kept, const Array& value) {
  return average = (kept * average) + ((1 - kept) * value);
}

Optimizer any_adam(std::string_view op, const AdamOptions& options, double decay,
                   bool is_decoupled) {
  require_below(op, "a beta", options.betas.first, 1);
  require_below(op, "a beta", options.betas.second, 1);
  require_below(op, "eps", options.eps);
  require_below(op, "weight_decay", decay);
  return {options.lr, 2,
          [=](const Optimizer& self, const Array& param, const Array& grad, State state) {
            const auto [first, second] = options.betas;
            const auto step = static_cast<double>(self.steps + 1);
            const Array g = is_decoupled ? grad : decayed(grad, param, decay);
            const Array size = (sqrt(blend(state[1], second, square(g))) *
                                (1 / std::sqrt(1 - std::pow(second, step)))) +
                               options.eps;
            const Array change =
                self.lr / (1 - std::pow(first, step)) * blend(state[0], first, g) / size;
            return (is_decoupled ? (1 - (self.lr * decay)) * param : param) - change;
          }};
}

}  // namespace

Optimizer::Optimizer(double rate, std::size_t slots, Formula formula)
    : lr(rate), slots_(slots), formula_(std::move(formula)) {
  require_below("optimiser", "lr", lr);
}

std::vector<Array> Optimizer::update(const std::vector<Array>& params,
                                     const std::vector<Array>& grads) {
  const ApiCall call("update", std::span(params));
  require_below("update", "lr", lr);
  require_below("update", "steps", static_cast<double>(steps));
  if (grads.size() != params.size() || (!state.empty() && state.size() != slots_ * params.size()))
    fail<ShapeError>("update: ", params.size(), " parameters do not fit ", grads.size(),
                     " gradients and ", state.size(), " arrays of state");
  for (std::size_t i = 0; i < params.size(); ++i) {
    require_floats("update", params[i]);
    require_parameter("update", "a gradient", grads[i], params[i].shape(), params[i]);
    for (std::size_t slot = i * slots_; slot < std::min((i + 1) * slots_, state.size()); ++slot)
      require_parameter("update", "its state", state[slot], params[i].shape(), params[i]);
  }
  // The state is replaced only once nothing can fail, so that a step can be tried again.
  Arrays next_state;
  Arrays next;
  for (std::size_t i = 0; i < params.size(); ++i) {
    const graph::CompoundOp unfinished;
    const DType dtype = working_dtype(params[i].dtype());
    Arrays own;
    for (std::size_t slot = 0; slot < slots_; ++slot)
      own.push_back(state.empty() ? zeros_like(params[i], {dtype}) : state[(i * slots_) + slot]);
    next.push_back(
        as_dtype(formula_(*this, as_dtype(params[i], dtype), as_dtype(grads[i], dtype), own),
                 params[i].dtype()));
    next_state.insert(next_state.end(), own.begin(), own.end());
    own.insert(own.begin(), next.back());
    std::vector<graph::Ref> together;
    for (const Array& x : own) together.emplace_back(storage_of(x));
    graph::evaluate(together);
  }
  state = std::move(next_state);
  ++steps;
  return next;
}

Optimizer sgd(const SgdOptions& options) {
  require_below("sgd", "momentum", options.momentum);
  require_below("sgd", "weight_decay", options.weight_decay);
  if (options.nesterov && options.momentum == 0)
    fail<ArgumentError>("sgd: nesterov needs a momentum");
  return {options.lr, options.momentum != 0 ? 1U : 0U,
          [=](const Optimizer& self, const Array& param, const Array& grad, State state) {
            const Array g = decayed(grad, param, options.weight_decay);
            if (state.empty()) return param - (self.lr * g);
            state[0] = (options.momentum * state[0]) + g;
            return param -
                   (self.lr * (options.nesterov ? g + (options.momentum * state[0]) : state[0]));
          }};
}

Optimizer adagrad(const AdagradOptions& options) {
  require_below("adagrad", "eps", options.eps);
  require_below("adagrad", "weight_decay", options.weight_decay);
  return {options.lr, 1,
          [=](const Optimizer& self, const Array& param, const Array& grad, State state) {
            const Array g = decayed(grad, param, options.weight_decay);
            state[0] = state[0] + square(g);
            return param - (self.lr * g / (sqrt(state[0]) + options.eps));
          }};
}

Optimizer rmsprop(const RmspropOptions& options) {
  require_below("rmsprop", "alpha", options.alpha, 1);
  require_below("rmsprop", "eps", options.eps);
  require_below("rmsprop", "weight_decay", options.weight_decay);
  require_below("rmsprop", "momentum", options.momentum);
  return {options.lr, options.momentum != 0 ? 2U : 1U,
          [=](const Optimizer& self, const Array& param, const Array& grad, State state) {
            const Array g = decayed(grad, param, options.weight_decay);
            Array step = g / (sqrt(blend(state[0], options.alpha, square(g))) + options.eps);
            if (state.size() > 1) step = state[1] = (options.momentum * state[1]) + step;
            return param - (self.lr * step);
          }};
}

Optimizer adam(const AdamOptions& options) {
  return any_adam("adam", options, options.weight_decay.value_or(0), false);
}

Optimizer adamw(const AdamOptions& options) {
  return any_adam("adamw", options, options.weight_decay.value_or(0.01), true);
}

}  // namespace ndfuse::nn
