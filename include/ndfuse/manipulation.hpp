#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

struct ReshapeOptions {
  /// True always copies, false throws rather than copy, and the default copies only if it must.
  std::optional<bool> copy = std::nullopt;
};

/// The same elements, read in C order, in a new shape. One length may be -1.
NDFUSE_API Array reshape(Array x, const Shape& shape, const ReshapeOptions& options = {});

/// A view whose axis `i` is axis `axes[i]` of `x`.
NDFUSE_API View permute_dims(Array x, const Dims& axes);
/// A view with the axes `source` moved to `destination`, and the others in their order.
NDFUSE_API View moveaxis(Array x, const Axes& source, const Axes& destination);
NDFUSE_API View swapaxes(Array x, std::int64_t axis1, std::int64_t axis2);
NDFUSE_API View matrix_transpose(Array x);
/// A view with axes of length 1 at these positions of the result.
NDFUSE_API View expand_dims(Array x, const Axes& axis);
/// A view without these axes, which must have length 1. The default drops every such axis.
NDFUSE_API View squeeze(Array x, const Axes& axis = {});

struct FlipOptions {
  Axes axis = {};
};

/// A view with the elements reversed along the axes.
NDFUSE_API View flip(Array x, const FlipOptions& options = {});

/// A read-only view that repeats `x` to fill `shape`.
NDFUSE_API View broadcast_to(const Array& x, const Shape& shape);
/// The shape that these shapes broadcast to.
NDFUSE_API Shape broadcast_shapes(const std::vector<Shape>& shapes);
/// Read-only views of the arrays in their common shape.
NDFUSE_API Views broadcast_arrays(const std::vector<Array>& arrays);

}  // namespace ndfuse
