// Functions that change an array's shape or the order of its axes, mostly by returning a view.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Options of `reshape`.
struct ReshapeOptions {
  /// True always copies. False throws `ArgumentError` if no view is possible. The default copies
  /// only when needed.
  std::optional<bool> copy = std::nullopt;
};

/// Returns the elements of `x`, read in C order, in a new shape: a view if the strides allow one,
/// and otherwise a copy. One length may be -1, and is then inferred. Throws `ShapeError` if the
/// number of elements differs.
NDFUSE_API Array reshape(Array x, const Shape& shape, const ReshapeOptions& options = {});

/// Returns a view whose axis `i` is axis `axes[i]` of `x`. Throws `AxisError` unless `axes` names
/// each axis once.
NDFUSE_API View permute_dims(Array x, const Dims& axes);
/// Returns a view with the axes `source` moved to the positions `destination`. The other axes keep
/// their order. Throws `AxisError` for an invalid axis, or if the two lists differ in length.
NDFUSE_API View moveaxis(Array x, const Axes& source, const Axes& destination);
/// Returns a view with two axes swapped. Throws `AxisError` if either is out of range.
NDFUSE_API View swapaxes(Array x, std::int64_t axis1, std::int64_t axis2);
/// Returns a view with the last two axes swapped. Throws `ShapeError` below rank 2.
NDFUSE_API View matrix_transpose(Array x);
/// Returns a view with new axes of length 1, at the positions `axis` of the result. Throws
/// `AxisError` for a position that is out of range or repeated.
NDFUSE_API View expand_dims(Array x, const Axes& axis);
/// Returns a view without the given axes, or by default without every axis of length 1. Throws
/// `ShapeError` if a given axis has another length.
NDFUSE_API View squeeze(Array x, const Axes& axis = {});

/// Options of `flip`.
struct FlipOptions {
  /// The axes to reverse. The default is all of them.
  Axes axis = {};
};

/// Returns a view with the elements in reverse order along the chosen axes.
NDFUSE_API View flip(Array x, const FlipOptions& options = {});

/// Returns a read-only view that repeats `x` to fill `shape`. Throws `ShapeError` if `x` does not
/// broadcast to it.
NDFUSE_API View broadcast_to(const Array& x, const Shape& shape);
/// Returns the shape that all of `shapes` broadcast to. Throws `ShapeError` if there is none.
NDFUSE_API Shape broadcast_shapes(const std::vector<Shape>& shapes);
/// Returns a read-only view of each array, broadcast to their common shape. Throws `ShapeError` if
/// there is none.
NDFUSE_API Views broadcast_arrays(const std::vector<Array>& arrays);

}  // namespace ndfuse
