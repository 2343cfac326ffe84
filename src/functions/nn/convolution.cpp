// A convolution ties three arrays together: an image, a kernel and a result. Given any two, a
// contraction of windows gives the third, or its cotangent. So the three functions here are each
// other's rules, and none builds the matrix of windows.
#include <numeric>

#include "functions/nn/windows.hpp"

namespace ndfuse::nn {
namespace {

using autodiff::original_of;
using autodiff::with_rule;

struct Convolution {
  Windows windows;
  /// The image's spatial lengths.
  Shape lengths;
  std::int64_t groups;

  // These have rules. All their arrays have one working dtype.
  Array result(const Array& image, const Array& kernel) const;
  Array image(const Array& result, const Array& kernel) const;
  Array kernel(const Array& image, const Array& result) const;
};

/// `x` with its axis of channels cut in two: groups, and the channels of each.
Array in_groups(const Array& x, std::size_t axis, std::int64_t groups) {
  const Shape cut = {groups, x.shape()[axis] / groups};
  return reshape(
      x, joined(joined(select(x.shape(), axis_range(0, axis)), cut), tail(x.shape(), axis + 1)));
}

/// The windows of `x`, as (groups, batch, counts..., channels, kernel...).
Array windows_of(const Array& x, const Windows& windows, std::int64_t groups) {
  const Array all = in_groups(windows.over(plain(windows.padded(x, x.dtype(), 0))), 1, groups);
  return moveaxis(all, {1, 2}, Dims{0, static_cast<std::int64_t>(windows.rank()) + 2});
}

/// `kernel` has the shape (groups, out channels, in channels, ...).
Array correlated(const Array& x, const Array& kernel, const Windows& windows,
                 const std::optional<Array>& bias = {}, Activation activation = Activation::none) {
  const std::int64_t groups = kernel.shape(0);
  const Array factors =
      reshape(kernel, {groups, kernel.shape(1), product(tail(kernel.shape(), 2))});
  const Array sums = contracted(windows_of(x, windows, groups), 1 + windows.rank(), factors.mT(),
                                bias, activation);
  return moveaxis(
      reshape(sums, joined(joined({x.shape(0)}, windows.counts), {groups * kernel.shape(1)})), -1,
      1);
}

// The places of the image that are a stride apart form a *phase*. Only some elements of the kernel
// ever meet one phase, and those give it by a convolution of stride 1.
Array transposed(const Convolution& conv, const Array& result, const Array& kernel) {
  const Windows& own = conv.windows;
  const Array turned = swapaxes(in_groups(kernel, 0, conv.groups), 1, 2);
  const Shape stored =
      joined(joined({result.shape(0)}, conv.lengths), {conv.groups * kernel.shape(1)});
  Shape phases;
  for (std::size_t axis = 0; axis < own.rank(); ++axis)
    phases.push_back(std::min(own.stride[axis], conv.lengths[axis]));
  const bool is_whole = product(phases) == 1;
  Array image = is_whole ? Array() : moveaxis(empty_on(result, stored, result.dtype()), -1, 1);
  for (std::int64_t phase = 0; phase < product(phases); ++phase) {
    Windows part = {{}, {}, Dims::filled(own.rank(), 1), {}, {}};
    std::vector<Index> taps(3, slice());
    std::vector<Index> places(2, slice());
    for (std::int64_t axis = 0, rest = phase; axis < std::ssize(phases); rest /= phases[axis++]) {
      const std::int64_t stride = own.stride[axis];
      const std::int64_t dilation = own.dilation[axis];
      const std::int64_t start = rest % phases[axis];
      const std::int64_t period = stride / std::gcd(stride, dilation);
      const auto lag = [&](std::int64_t tap) {
        return (tap * dilation) - start - own.before[axis];
      };
      std::int64_t last = own.kernel[axis] - 1;
      while (last >= 0 && lag(last) % stride != 0) --last;
      taps.emplace_back(last >= 0 ? slice(last, none, -period) : slice(0, 0));
      places.emplace_back(slice(start, none, stride));
      part.kernel.push_back(last >= 0 ? (last / period) + 1 : 0);
      part.counts.push_back(ceil_div(conv.lengths[axis] - start, stride));
      part.dilation.push_back(period * dilation / stride);
      part.before.push_back(lag(last) / stride);
    }
    const bool is_met = product(part.kernel) > 0;
    if (is_whole) {
      return is_met ? correlated(result, turned.index(taps), part)
                    : moveaxis(zeros(stored, {result.dtype(), result.device()}), -1, 1);
    }
    if (is_met) image.index(places).assign(correlated(result, turned.index(taps), part));
    else image.index(places).assign(0);
  }
  return image;
}

Array kernel_between(const Convolution& conv, const Array& image, const Array& result) {
  const std::size_t rank = conv.windows.rank();
  const Dims order =
      joined(joined({0}, axis_range(rank + 2, (2 * rank) + 3)), axis_range(1, rank + 2));
  const std::int64_t columns = result.shape(1) / conv.groups;
  const Array pixels =
      reshape(moveaxis(result, 1, -1),
              {result.shape(0) * product(conv.windows.counts), conv.groups, columns});
  const Array sums = contracted(permute_dims(windows_of(image, conv.windows, conv.groups), order),
                                1 + rank, swapaxes(pixels, 0, 1));
  return reshape(copy(moveaxis(sums, {-2, -1}, {0, 1}), {Order::c}),
                 joined({result.shape(1), image.shape(1) / conv.groups}, conv.windows.kernel));
}

/// `forward(a, b)`, which is linear in each. `of_a(g, b)` and `of_b(a, g)` give their cotangents.
template <class Forward, class OfA, class OfB>
Array bilinear(const Array& a, const Array& b, const Forward& forward, OfA of_a, OfB of_b) {
  if (!is_traced(a) && !is_traced(b)) return forward(a, b);
  return with_rule(
      {a, b}, [&] { return forward(original_of(a), original_of(b)); },
      [&](const Array& /*result*/) {
        return [of_a, of_b, first = Saved(a), second = Saved(b)](Backward& step) {
          if (step.wants(0)) step.give(0, of_a(step.cotangent(), *second));
          if (step.wants(1)) step.give(1, of_b(*first, step.cotangent()));
        };
      });
}

using In = const Array&;

Array Convolution::result(In image, In kernel) const {
  return bilinear(
      image, kernel, [&](In x, In w) { return correlated(x, in_groups(w, 0, groups), windows); },
      [*this](In g, In w) { return this->image(g, w); },
      [*this](In x, In g) { return this->kernel(x, g); });
}

Array Convolution::image(In result, In kernel) const {
  return bilinear(
      result, kernel, [&](In y, In w) { return transposed(*this, y, w); },
      [*this](In g, In w) { return this->result(g, w); },
      [*this](In y, In g) { return this->kernel(g, y); });
}

Array Convolution::kernel(In image, In result) const {
  return bilinear(
      image, result, [&](In x, In y) { return kernel_between(*this, x, y); },
      [*this](In g, In y) { return this->image(y, g); },
      [*this](In x, In g) { return this->result(x, g); });
}

/// Checks what both directions share, and gives the windows without their counts.
template <class Options>
Windows windows_for(std::string_view op, const Array& x, const Array& weight,
                    const Options& options, bool is_transposed) {
  const std::size_t rank = x.shape().size() - 2;
  const std::int64_t groups = options.groups;
  require_floats(op, weight);
  require_on(op, weight, x.device());
  if (groups < 1) fail<ArgumentError>(op, ": groups must be 1 or more, not ", groups);
  if (weight.ndim() != x.ndim() || weight.size() == 0 || weight.shape(0) % groups != 0 ||
      x.shape(1) != (is_transposed ? weight.shape(0) : weight.shape(1) * groups)) {
    fail<ShapeError>(op, ": a weight of shape ", weight.shape(), " in ", groups,
                     " groups does not fit an input of shape ", x.shape());
  }
  require_parameter(op, "bias", options.bias,
                    {is_transposed ? weight.shape(1) * groups : weight.shape(0)}, x);
  return {tail(weight.shape(), 2),
          {},
          per_axis(op, "stride", options.stride, rank, 1),
          per_axis(op, "dilation", options.dilation, rank, 1),
          per_axis(op, "padding", options.padding, rank, 0)};
}

Array with_bias(const Array& x, const std::optional<Array>& bias) {
  if (!bias) return x;
  return x +
         reshape(as_dtype(*bias, x.dtype()), joined({-1}, Dims::filled(x.shape().size() - 2, 1)));
}

Array convolve(std::string_view op, std::size_t rank, const Array& input, const Array& weight,
               const ConvOptions& options) {
  return on_batch(op, input, rank, [&](const Array& given) {
    Convolution conv = {windows_for(op, given, weight, options, false), tail(given.shape(), 2),
                        options.groups};
    Windows& windows = conv.windows;
    if (options.same_padding && product(windows.stride) != 1)
      fail<ArgumentError>(op, ": padding to the same lengths needs a stride of 1");
    Dims padding;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      padding.push_back(options.same_padding ? windows.span(axis) - 1 : 2 * windows.before[axis]);
      windows.before[axis] = padding.back() / 2;
    }
    count_windows(op, windows, conv.lengths, padding);
    const DType dtype = result_type(given.dtype(), weight.dtype());
    const Array x = as_dtype(given, working_dtype(dtype));
    const Array w = as_dtype(weight, x.dtype());
    if (is_traced(x) || is_traced(w) || (options.bias && is_traced(*options.bias)))
      return as_dtype(activated(with_bias(conv.result(x, w), options.bias), options.activation),
                      dtype);
    const auto bias = options.bias ? std::optional(as_dtype(*options.bias, x.dtype())) : none;
    return as_dtype(correlated(x, in_groups(w, 0, conv.groups), windows, bias, options.activation),
                    dtype);
  });
}

Array convolve_transposed(std::string_view op, std::size_t rank, const Array& input,
                          const Array& weight, const ConvTransposeOptions& options) {
  return on_batch(op, input, rank, [&](const Array& y) {
    Convolution conv = {windows_for(op, y, weight, options, true), {}, options.groups};
    Windows& windows = conv.windows;
    windows.counts = tail(y.shape(), 2);
    const Dims extra = per_axis(op, "output_padding", options.output_padding, rank, 0);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (extra[axis] >= std::max(windows.stride[axis], windows.dilation[axis]))
        fail<ArgumentError>(op, ": output_padding must be below the stride or the dilation");
      conv.lengths.push_back(windows.reach(axis) - (2 * windows.before[axis]) + extra[axis]);
      if (conv.lengths.back() < 1 || windows.counts[axis] == 0)
        fail<ShapeError>(op, ": an input of shape ", y.shape(),
                         " leaves nothing inside the padding");
    }
    const DType dtype = result_type(y.dtype(), weight.dtype());
    const DType working = working_dtype(dtype);
    return as_dtype(
        with_bias(conv.image(as_dtype(y, working), as_dtype(weight, working)), options.bias),
        dtype);
  });
}

}  // namespace

Array conv1d(const Array& input, const Array& weight, const ConvOptions& options) {
  return convolve("conv1d", 1, input, weight, options);
}
Array conv_transpose1d(const Array& input, const Array& weight,
                       const ConvTransposeOptions& options) {
  return convolve_transposed("conv_transpose1d", 1, input, weight, options);
}
Array conv2d(const Array& input, const Array& weight, const ConvOptions& options) {
  return convolve("conv2d", 2, input, weight, options);
}
Array conv_transpose2d(const Array& input, const Array& weight,
                       const ConvTransposeOptions& options) {
  return convolve_transposed("conv_transpose2d", 2, input, weight, options);
}
Array conv3d(const Array& input, const Array& weight, const ConvOptions& options) {
  return convolve("conv3d", 3, input, weight, options);
}
Array conv_transpose3d(const Array& input, const Array& weight,
                       const ConvTransposeOptions& options) {
  return convolve_transposed("conv_transpose3d", 3, input, weight, options);
}

}  // namespace ndfuse::nn
