// Convolution and pooling. An input has the shape (batch, channels, ...) with one to three more
// *spatial* axes, and may leave the batch out. Lengths that do not fit throw `ShapeError`, and
// options out of range `ArgumentError`.

#pragma once

#include <optional>

#include "ndfuse/nn_activations.hpp"

namespace ndfuse::nn {

/// One integer for each spatial axis, or a single one for all.
struct PerAxis : Dims {
  /// Gives every axis `value`.
  template <std::integral T>
  PerAxis(T value) : Dims{static_cast<std::int64_t>(value)} {}
  /// Gives the axes these values, such as `{3, 5}`.
  PerAxis(std::initializer_list<std::int64_t> values) : Dims(values) {}
  /// Gives the axes these values.
  PerAxis(Dims values) noexcept : Dims(std::move(values)) {}
};

/// Options of a convolution.
struct ConvOptions {
  /// A vector that is added to the result, with one element for each of its channels.
  std::optional<Array> bias = std::nullopt;
  /// The step from one window to the next.
  PerAxis stride = 1;
  /// The zeros that are put before and after the input.
  PerAxis padding = 0;
  /// If true, the padding is whatever keeps the input's lengths. The stride must then be 1.
  bool same_padding = false;
  /// The step between the elements of one window.
  PerAxis dilation = 1;
  /// The channels of the input and of the result are cut into so many groups, which do not mix.
  std::int64_t groups = 1;
  /// What to apply to the result, after the bias.
  Activation activation = Activation::none;
};

/// Slides `weight`, of shape (out channels, in channels / groups, length), along `input`, and sums
/// the products. The kernel is not flipped. The result has its channels innermost in memory.
NDFUSE_API Array conv1d(const Array& input, const Array& weight, const ConvOptions& options = {});
/// Like `conv1d`, with two spatial axes.
NDFUSE_API Array conv2d(const Array& input, const Array& weight, const ConvOptions& options = {});
/// Like `conv1d`, with three spatial axes.
NDFUSE_API Array conv3d(const Array& input, const Array& weight, const ConvOptions& options = {});

/// Options of a transposed convolution. Most describe the convolution that it is the transpose of.
struct ConvTransposeOptions {
  /// A vector that is added to the result, with one element for each of its channels.
  std::optional<Array> bias = std::nullopt;
  /// The step in the result from one element of the input to the next.
  PerAxis stride = 1;
  /// The elements that are cut from both ends of the result.
  PerAxis padding = 0;
  /// The elements that are added to the far end. It must be below the stride or the dilation.
  PerAxis output_padding = 0;
  /// The channels of the input and of the result are cut into so many groups, which do not mix.
  std::int64_t groups = 1;
  /// The step between the elements of one window.
  PerAxis dilation = 1;
};

/// Returns the transpose of `conv1d`, applied to `input`. `weight` has the shape (in channels, out
/// channels / groups, length).
NDFUSE_API Array conv_transpose1d(const Array& input, const Array& weight,
                                  const ConvTransposeOptions& options = {});
/// Like `conv_transpose1d`, with two spatial axes.
NDFUSE_API Array conv_transpose2d(const Array& input, const Array& weight,
                                  const ConvTransposeOptions& options = {});
/// Like `conv_transpose1d`, with three spatial axes.
NDFUSE_API Array conv_transpose3d(const Array& input, const Array& weight,
                                  const ConvTransposeOptions& options = {});

/// Options of max pooling.
struct MaxPoolOptions {
  /// The step from one window to the next. The default is the window's size.
  std::optional<PerAxis> stride = std::nullopt;
  /// How far a window may reach past each end. It is at most half the window's size.
  PerAxis padding = 0;
  /// The step between the elements of one window.
  PerAxis dilation = 1;
  /// If true, a last window that is cut short counts too.
  bool ceil_mode = false;
};

/// Returns the greatest element of each window. The gradient goes to the first such element.
NDFUSE_API Array max_pool1d(const Array& input, const PerAxis& kernel_size,
                            const MaxPoolOptions& options = {});
/// Like `max_pool1d`, with two spatial axes.
NDFUSE_API Array max_pool2d(const Array& input, const PerAxis& kernel_size,
                            const MaxPoolOptions& options = {});
/// Like `max_pool1d`, with three spatial axes.
NDFUSE_API Array max_pool3d(const Array& input, const PerAxis& kernel_size,
                            const MaxPoolOptions& options = {});

/// Options of average pooling.
struct AvgPoolOptions {
  /// The step from one window to the next. The default is the window's size.
  std::optional<PerAxis> stride = std::nullopt;
  /// The zeros that are put before and after the input. It is at most half the window's size.
  PerAxis padding = 0;
  /// If true, a last window that is cut short counts too.
  bool ceil_mode = false;
  /// Whether the padding counts in the number that a sum is divided by.
  bool count_include_pad = true;
  /// A number to divide every sum by instead.
  std::optional<std::int64_t> divisor_override = std::nullopt;
};

/// Returns the mean of each window.
NDFUSE_API Array avg_pool1d(const Array& input, const PerAxis& kernel_size,
                            const AvgPoolOptions& options = {});
/// Like `avg_pool1d`, with two spatial axes.
NDFUSE_API Array avg_pool2d(const Array& input, const PerAxis& kernel_size,
                            const AvgPoolOptions& options = {});
/// Like `avg_pool1d`, with three spatial axes.
NDFUSE_API Array avg_pool3d(const Array& input, const PerAxis& kernel_size,
                            const AvgPoolOptions& options = {});

/// Returns the means of `output_size` windows that cover the spatial axis as evenly as they can.
NDFUSE_API Array adaptive_avg_pool1d(const Array& input, const PerAxis& output_size);
/// Like `adaptive_avg_pool1d`, with two spatial axes.
NDFUSE_API Array adaptive_avg_pool2d(const Array& input, const PerAxis& output_size);
/// Like `adaptive_avg_pool1d`, with three spatial axes.
NDFUSE_API Array adaptive_avg_pool3d(const Array& input, const PerAxis& output_size);
/// Like `adaptive_avg_pool1d`, but returns each window's greatest element.
NDFUSE_API Array adaptive_max_pool1d(const Array& input, const PerAxis& output_size);
/// Like `adaptive_max_pool1d`, with two spatial axes.
NDFUSE_API Array adaptive_max_pool2d(const Array& input, const PerAxis& output_size);
/// Like `adaptive_max_pool1d`, with three spatial axes.
NDFUSE_API Array adaptive_max_pool3d(const Array& input, const PerAxis& output_size);

}  // namespace ndfuse::nn
