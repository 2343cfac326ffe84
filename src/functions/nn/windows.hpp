// The sliding windows that convolution and pooling share.
#pragma once

#include "functions/nn/common.hpp"

namespace ndfuse::nn {

/// Where the windows lie. Each list has one number for each spatial axis.
struct Windows {
  /// The elements in a window, and the number of windows.
  Shape kernel, counts;
  Dims stride, dilation;
  /// How far the first window starts before the input. It may be negative.
  Dims before;

  std::size_t rank() const noexcept { return kernel.size(); }
  /// From a window's first element to just past its last.
  std::int64_t span(std::size_t axis) const { return ((kernel[axis] - 1) * dilation[axis]) + 1; }
  /// The same for all the windows together.
  std::int64_t reach(std::size_t axis) const {
    return ((counts[axis] - 1) * stride[axis]) + span(axis);
  }

  /// `x`, of shape (batch, channels, ...), as `dtype`, cut or padded with `fill` to the windows'
  /// reach.
  Array padded(const Array& x, DType dtype, double fill) const;
  /// A view of such an array, of shape (batch, channels, counts..., kernel...).
  Array over(const Array& padded) const;
};

/// `given` for each of `rank` axes. Throws unless each is at least `least`.
Dims per_axis(std::string_view op, std::string_view name, const PerAxis& given, std::size_t rank,
              std::int64_t least);

/// Sets `counts`, for an input of these `lengths` with `padding` in all on each axis.
void count_windows(std::string_view op, Windows& windows, const Shape& lengths, const Dims& padding,
                   bool ceil_mode = false);

/// Runs the public function `op` on an `input` with `rank` spatial axes. `body` gets it with a
/// batch.
template <class Body>
Array on_batch(std::string_view op, const Array& input, std::size_t rank, const Body& body) {
  return invoke(op, {input}, [&]() -> Array {
    require_floats(op, input);
    if (input.shape().size() == rank + 2) return body(input);
    if (input.shape().size() == rank + 1) return body(input(newaxis))(0);
    fail<ShapeError>(op, ": shape ", input.shape(), " does not have an axis of channels and ", rank,
                     " more, with or without a batch before them");
  });
}

}  // namespace ndfuse::nn
