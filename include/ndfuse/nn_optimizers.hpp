// Optimisers, with the formulas and defaults of PyTorch's. ND4J calls them updaters.

#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse::nn {

/// Turns gradients into new parameters, and keeps what it needs of earlier steps. Make one with
/// `sgd`, `adagrad`, `rmsprop`, `adam` or `adamw`. A copy goes on independently.
class NDFUSE_API Optimizer {
 public:
  /// Returns the next value of each of `params`, and computes each with its state in one pass.
  /// Throws `ShapeError` unless `grads`, and the parameters of earlier steps, have their shapes.
  [[nodiscard]] std::vector<Array> update(const std::vector<Array>& params,
                                          const std::vector<Array>& grads);
  /// Returns the next value of a lone parameter.
  template <std::derived_from<Array> Param>
  [[nodiscard]] Array update(const Param& param, const Array& grad) {
    return update(std::vector<Array>{param}, {grad})[0];
  }

  /// The learning rate, which may be changed between steps.
  double lr;
  /// The number of updates so far.
  std::int64_t steps = 0;
  /// The running averages or sums of each parameter in turn. Save it with `steps` to resume later.
  std::vector<Array> state;

  /// Returns a parameter's next value, and replaces its own part of `state`.
  using Formula = std::function<Array(const Optimizer& self, const Array& param, const Array& grad,
                                      std::span<Array> state)>;
  /// Makes an optimiser that keeps `slots` arrays for each parameter, which start as zeros.
  Optimizer(double rate, std::size_t slots, Formula formula);

 private:
  std::size_t slots_;
  Formula formula_;
};

/// Options of `sgd`.
struct SgdOptions {
  /// The learning rate.
  double lr = 1e-3;
  /// The share of the last step's direction that is kept.
  double momentum = 0;
  /// So much of each parameter is added to its gradient.
  double weight_decay = 0;
  /// If true, the step looks ahead along the momentum.
  bool nesterov = false;
};

/// Returns stochastic gradient descent.
NDFUSE_API Optimizer sgd(const SgdOptions& options = {});

/// Options of `adagrad`.
struct AdagradOptions {
  /// The learning rate.
  double lr = 1e-2;
  /// So much of each parameter is added to its gradient.
  double weight_decay = 0;
  /// What is added to the divisor.
  double eps = 1e-10;
};

/// Returns AdaGrad, which divides each gradient by the root of the sum of its squares so far.
NDFUSE_API Optimizer adagrad(const AdagradOptions& options = {});

/// Options of `rmsprop`.
struct RmspropOptions {
  /// The learning rate.
  double lr = 1e-2;
  /// The share of the running mean square that is kept at each step.
  double alpha = 0.99;
  /// What is added to the divisor.
  double eps = 1e-8;
  /// So much of each parameter is added to its gradient.
  double weight_decay = 0;
  /// The share of the last step's direction that is kept.
  double momentum = 0;
};

/// Returns RMSProp, which divides each gradient by the root of its running mean square.
NDFUSE_API Optimizer rmsprop(const RmspropOptions& options = {});

/// Options of `adam` and `adamw`.
struct AdamOptions {
  /// The learning rate.
  double lr = 1e-3;
  /// The shares of the running mean, and of the running mean square, that are kept at each step.
  std::pair<double, double> betas = {0.9, 0.999};
  /// What is added to the divisor.
  double eps = 1e-8;
  /// How strongly parameters are pulled to 0. The default is 0 for `adam`, and 0.01 for `adamw`.
  std::optional<double> weight_decay = std::nullopt;
};

/// Returns Adam. Its weight decay is added to the gradient.
NDFUSE_API Optimizer adam(const AdamOptions& options = {});
/// Returns AdamW. Its weight decay shrinks the parameters directly.
NDFUSE_API Optimizer adamw(const AdamOptions& options = {});

}  // namespace ndfuse::nn
