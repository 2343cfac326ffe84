// Pooling is a reduction over a view of the windows.
#include "functions/nn/windows.hpp"
#include "ndfuse/joining.hpp"

namespace ndfuse::nn {
namespace {

Dims kernel_axes(const Windows& windows) {
  return axis_range(2 + windows.rank(), 2 + (2 * windows.rank()));
}

template <class Options>
Windows windows_for(std::string_view op, const Array& x, const PerAxis& kernel_size,
                    const Options& options, const PerAxis& dilation) {
  const std::size_t rank = x.shape().size() - 2;
  Windows windows = {per_axis(op, "kernel_size", kernel_size, rank, 1),
                     {},
                     per_axis(op, "stride", options.stride.value_or(kernel_size), rank, 1),
                     per_axis(op, "dilation", dilation, rank, 1),
                     per_axis(op, "padding", options.padding, rank, 0)};
  Dims padding;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    padding.push_back(2 * windows.before[axis]);
    if (padding.back() > windows.kernel[axis])
      fail<ArgumentError>(op, ": padding ", windows.before, " is over half the window ",
                          windows.kernel);
  }
  count_windows(op, windows, tail(x.shape(), 2), padding, options.ceil_mode);
  return windows;
}

/// The rule of the `greatest` of the `windows` over `padded`: each window's first one gets the
/// cotangent.
autodiff::Rule first_greatest_rule(const Windows& windows, const Array& padded,
                                   const Array& greatest) {
  return [windows, input = Saved(padded), result = Saved(greatest)](Backward& step) {
    const Dims axes = kernel_axes(windows);
    const Array all = windows.over(*input);
    const Array taps = as_dtype(
        positions(all.device(), windows.kernel, dense_strides(windows.kernel)), all.dtype());
    evaluated_data(taps);
    const Array found = expand_dims(*result, axes);
    const Array first = min(where((all == found) | isnan(all), taps, infinity), {axes, true});
    step.give(0, where(taps == first, expand_dims(step.cotangent(), axes), 0));
  };
}

Array window_maxima(const Array& x, const Windows& windows) {
  const Array padded = windows.padded(x, working_dtype(x.dtype()), -infinity);
  const Array all = windows.over(padded);
  return as_dtype(autodiff::with_rule(
                      {all}, [&] { return max(all, {kernel_axes(windows)}); },
                      std::bind_front(first_greatest_rule, windows, padded)),
                  x.dtype());
}

Array window_sums(const Array& x, const Windows& windows) {
  return sum(windows.over(windows.padded(x, working_dtype(x.dtype()), 0)), {kernel_axes(windows)});
}

Array max_pool(std::string_view op, std::size_t rank, const Array& input,
               const PerAxis& kernel_size, const MaxPoolOptions& options) {
  return on_batch(op, input, rank, [&](const Array& x) {
    return window_maxima(x, windows_for(op, x, kernel_size, options, options.dilation));
  });
}

Array avg_pool(std::string_view op, std::size_t rank, const Array& input,
               const PerAxis& kernel_size, const AvgPoolOptions& options) {
  return on_batch(op, input, rank, [&](const Array& x) {
    const Windows windows = windows_for(op, x, kernel_size, options, 1);
    if (options.divisor_override == 0) fail<ArgumentError>(op, ": divisor_override cannot be 0");
    const Array sums = window_sums(x, windows);
    if (options.divisor_override || (options.count_include_pad && !options.ceil_mode))
      return as_dtype(sums / options.divisor_override.value_or(product(windows.kernel)), x.dtype());
    Array counts = ones({}, {int64, x.device()});
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const std::int64_t margin = options.count_include_pad ? windows.before[axis] : 0;
      const Array start =
          (positions_along(x.device(), windows.counts[axis], axis, rank) * windows.stride[axis]) -
          windows.before[axis];
      counts = counts * (minimum(start + windows.kernel[axis], x.shape()[axis + 2] + margin) -
                         maximum(start, -margin));
    }
    return as_dtype(sums / as_dtype(counts, sums.dtype()), x.dtype());
  });
}

/// The mean or the greatest of windows that are `size` long and cover `x` exactly.
Array pooled_evenly(const Array& x, const Shape& size, bool takes_max) {
  Windows windows = {size, {}, size, Dims::filled(size.size(), 1), Dims::filled(size.size(), 0)};
  count_windows("pooling", windows, tail(x.shape(), 2), windows.before);
  return takes_max ? window_maxima(x, windows) : window_sums(x, windows) / product(size);
}

// Uneven windows are taken one axis at a time. The last axis goes first, so that the first greatest
// element is the first in C order.
Array adaptive_pool(std::string_view op, std::size_t rank, const Array& input,
                    const PerAxis& output_size, bool takes_max) {
  return on_batch(op, input, rank, [&](const Array& given) {
    const Shape counts = per_axis(op, "output_size", output_size, rank, 1);
    Shape size = tail(given.shape(), 2);
    if (product(size) == 0) fail<ShapeError>(op, ": shape ", given.shape(), " has nothing to pool");
    bool is_even = true;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      is_even = is_even && size[axis] % counts[axis] == 0;
      size[axis] /= counts[axis];
    }
    if (is_even) return as_dtype(pooled_evenly(given, size, takes_max), given.dtype());
    Array x = given;
    for (std::size_t axis = rank; axis-- > 0;) {
      const std::int64_t length = x.shape()[axis + 2];
      Arrays parts;
      size = Dims::filled(rank, 1);
      for (std::int64_t i = 0; i < counts[axis]; ++i) {
        const std::int64_t first = i * length / counts[axis];
        size[axis] = ceil_div((i + 1) * length, counts[axis]) - first;
        parts.push_back(
            pooled_evenly(along(x, axis + 2, slice(first, first + size[axis])), size, takes_max));
      }
      x = concat(parts, {axis + 2});
    }
    return as_dtype(x, given.dtype());
  });
}

}  // namespace

Array max_pool1d(const Array& input, const PerAxis& kernel_size, const MaxPoolOptions& options) {
  return max_pool("max_pool1d", 1, input, kernel_size, options);
}
Array avg_pool1d(const Array& input, const PerAxis& kernel_size, const AvgPoolOptions& options) {
  return avg_pool("avg_pool1d", 1, input, kernel_size, options);
}
Array adaptive_avg_pool1d(const Array& input, const PerAxis& output_size) {
  return adaptive_pool("adaptive_avg_pool1d", 1, input, output_size, false);
}
Array adaptive_max_pool1d(const Array& input, const PerAxis& output_size) {
  return adaptive_pool("adaptive_max_pool1d", 1, input, output_size, true);
}

Array max_pool2d(const Array& input, const PerAxis& kernel_size, const MaxPoolOptions& options) {
  return max_pool("max_pool2d", 2, input, kernel_size, options);
}
Array avg_pool2d(const Array& input, const PerAxis& kernel_size, const AvgPoolOptions& options) {
  return avg_pool("avg_pool2d", 2, input, kernel_size, options);
}
Array adaptive_avg_pool2d(const Array& input, const PerAxis& output_size) {
  return adaptive_pool("adaptive_avg_pool2d", 2, input, output_size, false);
}
Array adaptive_max_pool2d(const Array& input, const PerAxis& output_size) {
  return adaptive_pool("adaptive_max_pool2d", 2, input, output_size, true);
}

Array max_pool3d(const Array& input, const PerAxis& kernel_size, const MaxPoolOptions& options) {
  return max_pool("max_pool3d", 3, input, kernel_size, options);
}
Array avg_pool3d(const Array& input, const PerAxis& kernel_size, const AvgPoolOptions& options) {
  return avg_pool("avg_pool3d", 3, input, kernel_size, options);
}
Array adaptive_avg_pool3d(const Array& input, const PerAxis& output_size) {
  return adaptive_pool("adaptive_avg_pool3d", 3, input, output_size, false);
}
Array adaptive_max_pool3d(const Array& input, const PerAxis& output_size) {
  return adaptive_pool("adaptive_max_pool3d", 3, input, output_size, true);
}

}  // namespace ndfuse::nn
