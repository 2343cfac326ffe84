// Batch, layer and RMS normalisation, composed of means and elementwise ops.
#include "functions/nn/common.hpp"
#include "functions/random/replay.hpp"
#include "ndfuse/type_info.hpp"

namespace ndfuse::nn {
namespace {

/// The last axes of `x`, which must be `shape`.
Dims normalized_axes(std::string_view op, const Array& x, const Shape& shape) {
  const std::size_t rank = x.shape().size();
  if (shape.empty() || shape.size() > rank || tail(x.shape(), rank - shape.size()) != shape)
    fail<ShapeError>(op, ": shape ", x.shape(), " does not end with ", shape);
  return axis_range(rank - shape.size(), rank);
}

/// `x * weight + bias`, with each of those that is given viewed as `shape`.
Array affine(Array x, const std::optional<Array>& weight, const std::optional<Array>& bias,
             const Shape& shape) {
  const DType dtype = x.dtype();
  if (weight) x = std::move(x) * reshape(as_dtype(*weight, dtype), shape);
  return bias ? std::move(x) + reshape(as_dtype(*bias, dtype), shape) : x;
}

/// Moves the running statistics toward those of a batch of `count` values for each channel.
void update_running(const BatchNormOptions& options, const Array& centre, const Array& variance,
                    std::int64_t count) {
  const autodiff::Untraced scope;
  const double share = options.momentum;
  const auto update = [&](const std::optional<Array>& running, const Array& value) {
    if (running) running->assign(((1 - share) * *running) + (share * flattened(value)));
  };
  update(options.running_mean, centre);
  update(options.running_var,
         variance * (static_cast<double>(count) / static_cast<double>(count - 1)));
}

}  // namespace

Array batch_norm(const Array& input, const BatchNormOptions& options) {
  constexpr std::string_view op = "batch_norm";
  return of_floats(op, input, [&](const Array& x) {
    if (x.ndim() < 2) fail<ShapeError>(op, ": shape ", x.shape(), " has no batch and channels");
    const Shape channels = {x.shape(1)};
    require_parameter(op, "running_mean", options.running_mean, channels, x);
    require_parameter(op, "running_var", options.running_var, channels, x);
    require_parameter(op, "weight", options.weight, channels, x);
    require_parameter(op, "bias", options.bias, channels, x);
    const Shape spread = joined(channels, Dims::filled(x.shape().size() - 2, 1));
    const auto scaled = [&](const Array& deviations, const Array& variance) {
      const Array scale =
          affine(1 / sqrt(reshape(variance, spread) + options.eps), options.weight, {}, spread);
      return affine(deviations * scale, {}, options.bias, spread);
    };
    if (!options.training) {
      if (!options.running_mean || !options.running_var)
        fail<ArgumentError>(op, ": outside training it needs running_mean and running_var");
      return scaled(x - reshape(as_dtype(*options.running_mean, x.dtype()), spread),
                    as_dtype(*options.running_var, x.dtype()));
    }
    const Dims axes = joined({0}, axis_range(2, x.shape().size()));
    const std::int64_t count = product(select(x.shape(), axes));
    if (count < 2)
      fail<ShapeError>(op, ": training needs two values for each channel, not shape ", x.shape());
    for (const auto* running : {&options.running_mean, &options.running_var}) {
      if (!*running) continue;
      require_writable(op, **running);
      if (is_traced(**running))
        fail<GradientError>(op,
                            ": training writes to the running statistics, so keep them apart from "
                            "the parameters that are differentiated");
    }
    const Array centre = mean(x, {axes, true});
    const Array variance = mean(square(x - centre), {axes, true});
    if (!random::Replay::is_repeating()) update_running(options, centre, variance, count);
    return scaled(x - centre, variance);
  });
}

Array layer_norm(const Array& input, const Shape& normalized_shape,
                 const LayerNormOptions& options) {
  return of_floats("layer_norm", input, [&](const Array& x) {
    const ReduceOptions over = {normalized_axes("layer_norm", x, normalized_shape), true};
    require_parameter("layer_norm", "weight", options.weight, normalized_shape, x);
    require_parameter("layer_norm", "bias", options.bias, normalized_shape, x);
    const Array deviations = x - mean(x, over);
    return affine(deviations * (1 / sqrt(mean(square(deviations), over) + options.eps)),
                  options.weight, options.bias, normalized_shape);
  });
}

Array rms_norm(const Array& input, const Shape& normalized_shape, const RmsNormOptions& options) {
  return of_floats("rms_norm", input, [&](const Array& x) {
    const ReduceOptions over = {normalized_axes("rms_norm", x, normalized_shape), true};
    require_parameter("rms_norm", "weight", options.weight, normalized_shape, x);
    const double eps = options.eps.value_or(finfo(x.dtype()).eps);
    return affine(x * (1 / sqrt(mean(square(x), over) + eps)), options.weight, {},
                  normalized_shape);
  });
}

}  // namespace ndfuse::nn
