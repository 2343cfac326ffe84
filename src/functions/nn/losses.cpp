// The losses, composed of elementwise ops and sums.
#include <cmath>

#include "functions/nn/common.hpp"

namespace ndfuse::nn {
namespace {

Array reduced(const Array& losses, Reduction reduction) {
  if (reduction == Reduction::none) return losses;
  if (reduction == Reduction::mean) return mean(losses);
  const bool divides = reduction == Reduction::batchmean && losses.ndim() > 0;
  return divides ? sum(losses) / losses.shape(0) : sum(losses);
}

/// A loss whose `formula` takes the input and a target of the same shape and dtype.
template <class Formula>
Array paired(std::string_view op, const Array& input, const Array& target, Reduction reduction,
             const Formula& formula) {
  return of_floats(op, input, [&](const Array& x) {
    require_real(op, target.dtype());
    require_on(op, target, x.device());
    if (target.shape() != x.shape())
      fail<ShapeError>(op, ": the input has shape ", x.shape(), ", and the target ",
                       target.shape());
    return reduced(formula(x, as_dtype(target, x.dtype())), reduction);
  });
}

Array huber(const Array& gap, double delta) {
  return where(abs(gap) < delta, 0.5 * square(gap), delta * (abs(gap) - (0.5 * delta)));
}

/// From the logarithms of the probabilities of a positive and of a negative target.
Array binary(const Array& log_yes, const Array& log_no, const Array& target,
             const BinaryLossOptions& options) {
  const auto weighted = [&](const Array& x, const std::optional<Array>& weight) {
    return weight ? x * broadcast_to(as_dtype(*weight, x.dtype()), x.shape()) : x;
  };
  return weighted(((target - 1) * log_no) - weighted(target * log_yes, options.pos_weight),
                  options.weight);
}

/// `log(p)`, or with `of_rest`, `log(1 - p)`, but at least -100. As in PyTorch, its slope stays
/// finite, and is not 0 for a probability of 0.
Array floored_log(const Array& p, bool of_rest) {
  return autodiff::with_rule(
      {p}, [&] { return maximum(of_rest ? log1p(-p) : log(p), -100); },
      [&](const Array& /*result*/) {
        return [of_rest, saved = Saved(p)](Backward& step) {
          const double least = 1e-12F;  // PyTorch's, in every dtype.
          const Array x = *saved;
          step.give(0, step.cotangent() * (of_rest ? -x : 1 - x) / maximum(x * (1 - x), least));
        };
      });
}

std::size_t class_axis(std::string_view op, const Array& x) {
  if (x.ndim() == 0) fail<ShapeError>(op, ": an input of rank 0 has no classes");
  return x.ndim() == 1 ? 0 : 1;
}

/// The loss of the log-probabilities `logs`, whose target is labels or probabilities.
Array class_loss(std::string_view op, const Array& logs, const Array& target,
                 const ClassLossOptions& options) {
  const std::size_t axis = class_axis(op, logs);
  const std::size_t rank = logs.shape().size();
  const std::int64_t classes = logs.shape()[axis];
  const double smoothing = options.label_smoothing;
  if (std::isnan(smoothing) || smoothing < 0 || smoothing > 1)
    fail<ArgumentError>(op, ": label_smoothing must be from 0 to 1");
  require_parameter(op, "weight", options.weight, {classes}, logs);
  require_on(op, target, logs.device());
  const Shape spread = joined({classes}, Dims::filled(rank - axis - 1, 1));
  const Array weight = options.weight ? reshape(as_dtype(*options.weight, logs.dtype()), spread)
                                      : ones({}, {logs.dtype(), logs.device()});
  const Array terms = options.weight ? weight * logs : logs;
  const auto smoothed = [&](const Array& losses) {
    return smoothing == 0 ? losses
                          : ((1 - smoothing) * losses) -
                                (sum(terms, {axis}) * (smoothing / static_cast<double>(classes)));
  };
  if (is_real_float(target.dtype()) && target.shape() == logs.shape())
    return reduced(smoothed(-sum(terms * as_dtype(target, logs.dtype()), {axis})),
                   options.reduction);

  if (!is_integer(target.dtype()) ||
      target.shape() !=
          joined(select(logs.shape(), axis_range(0, axis)), tail(logs.shape(), axis + 1))) {
    fail<ShapeError>(op, ": a target of ", target.dtype(), " and shape ", target.shape(),
                     " is neither integer labels, which lack the axis of classes, nor float "
                     "probabilities, for an input of shape ",
                     logs.shape());
  }
  const Array counts = target != options.ignore_index;
  const Array is_outside = counts & ((target < 0) | (target >= classes));
  if (any(is_outside))
    fail<IndexingError>(op, ": label ",
                        flattened(target)(argmax(is_outside).item<std::int64_t>()).item(),
                        " is out of range for ", classes, " classes");
  // A comparison fuses with the logarithms, where a gather would have to store them.
  const Array is_label = as_dtype(positions_along(logs.device(), classes, axis, rank), int32) ==
                         as_dtype(expand_dims(target, axis), int32);
  const Array losses = where(counts, smoothed(-sum(where(is_label, terms, 0), {axis})), 0);
  if (options.reduction != Reduction::mean) return reduced(losses, options.reduction);
  const Array each = options.weight ? sum(where(is_label, weight, 0), {axis}) : weight;
  return sum(losses) / sum(where(counts, each, 0));
}

}  // namespace

Array mse_loss(const Array& input, const Array& target, Reduction reduction) {
  return paired("mse_loss", input, target, reduction,
                [](const Array& x, const Array& y) { return square(x - y); });
}

Array l1_loss(const Array& input, const Array& target, Reduction reduction) {
  return paired("l1_loss", input, target, reduction,
                [](const Array& x, const Array& y) { return abs(x - y); });
}

Array huber_loss(const Array& input, const Array& target, Reduction reduction, double delta) {
  if (std::isnan(delta) || delta <= 0) fail<ArgumentError>("huber_loss: delta must be above 0");
  return paired("huber_loss", input, target, reduction,
                [&](const Array& x, const Array& y) { return huber(x - y, delta); });
}

Array smooth_l1_loss(const Array& input, const Array& target, Reduction reduction, double beta) {
  if (std::isnan(beta) || beta < 0) fail<ArgumentError>("smooth_l1_loss: beta must be 0 or more");
  return paired("smooth_l1_loss", input, target, reduction, [&](const Array& x, const Array& y) {
    return beta == 0 ? abs(x - y) : huber(x - y, beta) / beta;
  });
}

Array kl_div(const Array& input, const Array& target, Reduction reduction, bool log_target) {
  return paired("kl_div", input, target, reduction, [&](const Array& x, const Array& y) {
    return log_target ? exp(y) * (y - x) : special::multiply_no_nan(log(y) - x, y);
  });
}

Array binary_cross_entropy(const Array& input, const Array& target,
                           const BinaryLossOptions& options) {
  return paired(
      "binary_cross_entropy", input, target, options.reduction,
      [&](const Array& x, const Array& y) {
        if (!all((x >= 0) & (x <= 1) & (y >= 0) & (y <= 1)))
          fail<ArgumentError>("binary_cross_entropy: the input and the target must be from 0 to 1");
        return binary(floored_log(x, false), floored_log(x, true), y, options);
      });
}

Array binary_cross_entropy_with_logits(const Array& input, const Array& target,
                                       const BinaryLossOptions& options) {
  return paired("binary_cross_entropy_with_logits", input, target, options.reduction,
                [&](const Array& x, const Array& y) {
                  return binary(logsigmoid(x), logsigmoid(-x), y, options);
                });
}

Array nll_loss(const Array& input, const Array& target, const ClassLossOptions& options) {
  return of_floats("nll_loss", input, [&](const Array& x) {
    require_integers("nll_loss", "labels", target.dtype());
    return class_loss("nll_loss", x, target, options);
  });
}

Array cross_entropy(const Array& input, const Array& target, const ClassLossOptions& options) {
  return of_floats("cross_entropy", input, [&](const Array& x) {
    const auto axis = static_cast<std::int64_t>(class_axis("cross_entropy", x));
    return class_loss("cross_entropy", log_softmax(x, axis), target, options);
  });
}

}  // namespace ndfuse::nn
