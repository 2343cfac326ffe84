// Activation functions. Each takes real floats, and throws `DTypeError` for anything else.

#pragma once

#include "ndfuse/array.hpp"

namespace ndfuse::nn {

/// An activation that a product or a convolution applies while its results are still in the cache.
enum class Activation : std::uint8_t { none, relu, gelu, silu, sigmoid, tanh };

/// Returns `max(input, 0)`.
NDFUSE_API Array relu(const Array& input);
/// Returns `input`, clipped to the range from 0 to 6.
NDFUSE_API Array relu6(const Array& input);
/// Returns `input` where it is positive, and `negative_slope * input` elsewhere.
NDFUSE_API Array leaky_relu(const Array& input, double negative_slope = 0.01);
/// Returns `input` where it is positive, and `alpha * expm1(input)` elsewhere.
NDFUSE_API Array elu(const Array& input, double alpha = 1);
/// Returns `elu`, with the constants that make a network keep its mean and variance.
NDFUSE_API Array selu(const Array& input);

/// How `gelu` computes the normal distribution function: exactly, or by the usual formula in tanh.
enum class Approximate : std::uint8_t { none, tanh };
/// Returns `input` times its standard normal distribution function.
NDFUSE_API Array gelu(const Array& input, Approximate approximate = Approximate::none);
/// Returns `input * sigmoid(input)`.
NDFUSE_API Array silu(const Array& input);
/// Returns `input * tanh(softplus(input))`.
NDFUSE_API Array mish(const Array& input);
/// Returns `1 / (1 + exp(-input))`.
NDFUSE_API Array sigmoid(const Array& input);
/// Returns `log(sigmoid(input))`, without underflow.
NDFUSE_API Array logsigmoid(const Array& input);
/// Returns `log1p(exp(beta * input)) / beta`, or `input` where `beta * input` is over `threshold`.
NDFUSE_API Array softplus(const Array& input, double beta = 1, double threshold = 20);
/// Returns `input`, clipped to the range from `min_val` to `max_val`.
NDFUSE_API Array hardtanh(const Array& input, double min_val = -1, double max_val = 1);
/// Returns `relu6(input + 3) / 6`.
NDFUSE_API Array hardsigmoid(const Array& input);
/// Returns `input * hardsigmoid(input)`.
NDFUSE_API Array hardswish(const Array& input);
/// Returns the first half of `input` along the axis `dim`, times the sigmoid of the second half.
NDFUSE_API Array glu(const Array& input, std::int64_t dim = -1);
/// Returns `exp(input)`, scaled to sum to 1 along the axis `dim`.
NDFUSE_API Array softmax(const Array& input, std::int64_t dim = -1);
/// Returns the logarithm of `softmax`, without underflow.
NDFUSE_API Array log_softmax(const Array& input, std::int64_t dim = -1);

}  // namespace ndfuse::nn
