// Functions that change an array's shape or the order of its axes. Each works out a layout and
// returns a view. Only `reshape` may have to copy.
#include "ndfuse/manipulation.hpp"

#include <algorithm>

#include "functions/array/common.hpp"

namespace ndfuse {
namespace {

/// The view that has only these axes of `x`, in this order.
View with_axes(const Array& x, const Dims& axes) {
  const Layout& layout = layout_of(x);
  return view_of(x, {select(layout.shape, axes), select(layout.strides, axes), layout.offset});
}

/// `wanted` with its -1, if it has one, worked out.
Shape resolved_shape(const Array& x, const Shape& wanted) {
  Shape shape = wanted;
  auto* const unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) *unknown = 1;
  if (contains(shape, -1)) fail<ShapeError>("reshape: only one length of ", wanted, " can be -1");
  const std::int64_t known = checked_size("reshape", shape, x.dtype());
  if (unknown != shape.end() && known != 0) *unknown = x.size() / known;
  if (product(shape) != x.size() || (unknown != shape.end() && known == 0)) {
    fail<ShapeError>("reshape: shape ", x.shape(), " has ", x.size(),
                     " elements, which do not make shape ", wanted);
  }
  return shape;
}

}  // namespace

Array reshape(Array given, const Shape& shape, const ReshapeOptions& options) {
  const Array x = taken(given);
  const ApiCall call("reshape", x, shape);
  Shape resolved = resolved_shape(x, shape);
  if (options.copy != true) {
    if (auto strides = reshaped_strides(layout_of(x), resolved)) {
      return invoke(
          AsStrided{{std::move(resolved), std::move(*strides), layout_of(x).offset}, false}, x);
    }
  }
  if (options.copy == false) {
    fail<ArgumentError>("reshape: shape ", x.shape(), " with strides ", x.strides(),
                        " cannot be viewed as ", resolved, ", and copy is false");
  }
  return view_of(cast_copy(x, x.dtype(), Order::c), {resolved, dense_strides(resolved)});
}

View permute_dims(Array given, const Dims& axes) {
  const Array x = taken(given);
  const ApiCall call("permute_dims", x, axes);
  if (axes.size() != x.shape().size()) {
    fail<AxisError>("permute_dims: ", axes, " must name each axis of shape ", x.shape());
  }
  return with_axes(x, normalize_axes("permute_dims", axes, axes.size()));
}

View moveaxis(Array given, const Axes& source, const Axes& destination) {
  const Array x = taken(given);
  const ApiCall call("moveaxis", x, source, destination);
  const std::size_t rank = x.shape().size();
  const Dims from = normalize_axes("moveaxis", source, rank);
  const Dims to = normalize_axes("moveaxis", destination, rank);
  if (from.size() != to.size()) {
    fail<AxisError>("moveaxis: source ", from, " and destination ", to, " differ in length");
  }
  Dims order = Dims::filled(rank, -1);
  for (std::size_t i = 0; i < from.size(); ++i) order[to[i]] = from[i];
  for (const std::int64_t axis : axis_range(0, rank)) {
    if (!contains(from, axis)) *std::ranges::find(order, -1) = axis;
  }
  return with_axes(x, order);
}

View swapaxes(Array given, std::int64_t axis1, std::int64_t axis2) {
  const Array x = taken(given);
  const ApiCall call("swapaxes", x, axis1, axis2);
  Dims order = axis_range(0, x.shape().size());
  std::swap(order[normalize_axis("swapaxes", axis1, order.size())],
            order[normalize_axis("swapaxes", axis2, order.size())]);
  return with_axes(x, order);
}

View matrix_transpose(Array given) {
  const Array x = taken(given);
  const ApiCall call("matrix_transpose", x);
  require_matrices("matrix_transpose", x);
  return swapaxes(x, -1, -2);
}

View expand_dims(Array given, const Axes& axis) {
  const Array x = taken(given);
  const ApiCall call("expand_dims", x, axis);
  const std::optional<Dims>& listed = axis.listed();
  if (!listed) fail<AxisError>("expand_dims: an axis must be given");
  const std::size_t rank = x.shape().size() + listed->size();
  Layout layout = {Shape::filled(rank, 1), Strides::filled(rank, 0), layout_of(x).offset};
  checked_size("expand_dims", layout.shape, x.dtype());
  const Dims added = normalize_axes("expand_dims", axis, rank);
  std::size_t from = 0;
  for (const std::int64_t to : axis_range(0, rank)) {
    if (contains(added, to)) continue;
    layout.shape[to] = x.shape()[from];
    layout.strides[to] = x.strides()[from++];
  }
  return view_of(x, std::move(layout));
}

View squeeze(Array given, const Axes& axis) {
  const Array x = taken(given);
  const ApiCall call("squeeze", x, axis);
  const Dims dropped = normalize_axes("squeeze", axis, x.shape().size());
  Dims kept;
  for (const std::int64_t candidate : axis_range(0, x.shape().size())) {
    const bool named = contains(dropped, candidate);
    if (named && x.shape()[candidate] == 1) continue;
    if (named && axis.listed()) {
      fail<ShapeError>("squeeze: axis ", candidate, " of shape ", x.shape(), " is not of length 1");
    }
    kept.push_back(candidate);
  }
  return with_axes(x, kept);
}

View flip(Array given, const FlipOptions& options) {
  const Array x = taken(given);
  const ApiCall call("flip", x, options.axis);
  Layout layout = layout_of(x);
  for (const std::int64_t axis : normalize_axes("flip", options.axis, layout.rank())) {
    layout.offset += (layout.shape[axis] - 1) * layout.strides[axis];
    layout.strides[axis] = -layout.strides[axis];
  }
  return view_of(x, std::move(layout));
}

View broadcast_to(const Array& x, const Shape& shape) {
  const ApiCall call("broadcast_to", x, shape);
  checked_size("broadcast_to", shape, x.dtype());
  if (broadcast("broadcast_to", x.shape(), shape) != shape) {
    fail<ShapeError>("broadcast_to: shape ", x.shape(), " does not broadcast to ", shape);
  }
  return view_of(x, {shape, broadcast_strides(layout_of(x), shape), layout_of(x).offset}, true);
}

Shape broadcast_shapes(const std::vector<Shape>& shapes) {
  const ApiCall call("broadcast_shapes");
  Shape common;
  for (const Shape& shape : shapes) common = broadcast("broadcast_shapes", common, shape);
  checked_size("broadcast_shapes", common, bool_);
  return common;
}

Views broadcast_arrays(const std::vector<Array>& arrays) {
  const ApiCall call("broadcast_arrays", std::span(arrays));
  Shape common;
  for (const Array& x : arrays) common = broadcast("broadcast_arrays", common, x.shape());
  std::vector<Array> views;
  views.reserve(arrays.size());
  for (const Array& x : arrays) views.push_back(broadcast_to(x, common));
  return views;
}

}  // namespace ndfuse
