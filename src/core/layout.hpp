// Shapes, strides and axes: broadcasting, reshaping, the order of axes in memory, and overlap.
// Every layer uses them. A parameter `op` is the public function's name, for error messages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <string_view>

#include "ndfuse/dims.hpp"
#include "ndfuse/dtype.hpp"

namespace ndfuse {

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) noexcept { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t unit) noexcept {
  return ceil_div(a, unit) * unit;
}

inline std::int64_t product(const Dims& dims) noexcept {
  std::int64_t total = 1;
  for (const std::int64_t extent : dims) total *= extent;
  return total;
}

/// Where an array's elements are in its storage. The strides and the offset count elements.
struct Layout {
  Shape shape;
  Strides strides;
  std::int64_t offset = 0;

  std::size_t rank() const noexcept { return shape.size(); }
  std::int64_t size() const noexcept { return product(shape); }
};

/// The element count. Throws if the rank is too high, a length negative or the bytes past 2^63.
std::int64_t checked_size(std::string_view op, const Shape& shape, DType dtype);

/// `first`, `first + 1`, ... up to but not including `last`.
inline Dims axis_range(std::size_t first, std::size_t last) {
  Dims axes;
  for (std::size_t axis = first; axis < last; ++axis) {
    axes.push_back(static_cast<std::int64_t>(axis));
  }
  return axes;
}

/// `dims[axes[0]]`, `dims[axes[1]]`, ...
inline Dims select(const Dims& dims, const Dims& axes) {
  Dims selected;
  for (const std::int64_t axis : axes) selected.push_back(dims[axis]);
  return selected;
}

/// Those of `axes` that are longer than 1.
inline Dims long_axes(const Shape& shape, const Dims& axes) {
  Dims kept;
  for (const std::int64_t axis : axes) {
    if (shape[axis] > 1) kept.push_back(axis);
  }
  return kept;
}

/// The strides of an array that has no gaps.
inline Strides dense_strides(const Shape& shape, Order order = Order::c) {
  Strides strides = shape;
  std::int64_t step = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = order == Order::f ? i : shape.size() - 1 - i;
    strides[axis] = step;
    step *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

/// Dense strides that have the axes in `order`, outermost first.
inline Strides dense_strides(const Shape& shape, const Dims& order) {
  Strides strides = shape;
  std::int64_t step = 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = step;
    step *= std::max<std::int64_t>(shape[order[i]], 1);
  }
  return strides;
}

inline bool is_contiguous(const Layout& layout, Order order = Order::c) noexcept {
  std::int64_t step = 1;
  for (std::size_t i = 0; i < layout.rank(); ++i) {
    const std::size_t axis = order == Order::f ? i : layout.rank() - 1 - i;
    if (layout.shape[axis] != 1 && layout.strides[axis] != step) return layout.size() == 0;
    step *= layout.shape[axis];
  }
  return true;
}

/// Whether no stride is longer than one before it, zeros aside. The axes are then in C order.
inline bool descends(const Strides& strides) noexcept {
  std::int64_t outer = INT64_MAX;
  for (const std::int64_t stride : strides) {
    if (std::abs(stride) > outer) return false;
    if (stride != 0) outer = std::abs(stride);
  }
  return true;
}

/// The axes, outermost first, in the order that the operands have them in memory: NumPy's K order.
/// Two axes stay in C order if the operands disagree on them, or if none has strides along both.
Dims memory_order(const Shape& shape, std::span<const Strides* const> operands);
Dims memory_order(const Layout& layout);

/// The shape that both broadcast to. Throws if there is none.
Shape broadcast(std::string_view op, const Shape& a, const Shape& b);
/// Strides that read `layout` as `shape`, which it must broadcast to.
inline Strides broadcast_strides(const Layout& layout, const Shape& shape) {
  Strides strides = Strides::filled(shape.size() - layout.rank(), 0);
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    strides.push_back(layout.shape[axis] == 1 ? 0 : layout.strides[axis]);
  }
  return strides;
}

/// Strides that read `layout` in C order as `shape`, if there are any.
std::optional<Strides> reshaped_strides(const Layout& layout, const Shape& shape);

/// Drops axes of length 1, and merges neighbours that every operand steps through evenly: extents
/// (2, 3) with strides (3, 1) become (6,) with (1,). Only the axes from `merge_from` up to
/// `merge_before` are merged.
void collapse(Dims& extents, std::span<Strides* const> operands, std::size_t merge_from = 0,
              std::size_t merge_before = SIZE_MAX);

/// The element count, leaving out the axes of stride 0, which only repeat elements.
inline std::int64_t distinct_size(const Dims& extents, const Strides& strides) noexcept {
  std::int64_t total = 1;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (strides[axis] != 0) total *= extents[axis];
  }
  return total;
}

/// Whether the strides reach each of `size` adjacent elements exactly once. Axes of stride 0 are
/// ignored.
bool covers(const Dims& extents, const Strides& strides, std::int64_t size);

/// The bytes that a strided block may touch.
struct Footprint {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  /// Every element starts at `begin` plus a multiple of this.
  std::int64_t grain = 0;
  /// The bytes of one element.
  std::int64_t item = 0;

  Footprint(const void* first, const Dims& extents, const Strides& strides, DType dtype) noexcept;
  /// False only if the two share no byte.
  bool may_overlap(const Footprint& other) const noexcept;
};

/// `axis` counted from the front. Throws if it is outside `rank`.
std::size_t normalize_axis(std::string_view op, std::int64_t axis, std::size_t rank);
/// The axes counted from the front, in the order given. Throws on a repeat.
Dims normalize_axes(std::string_view op, const Axes& axes, std::size_t rank);
inline bool contains(const Dims& axes, std::int64_t axis) noexcept {
  return std::ranges::find(axes, axis) != axes.end();
}

}  // namespace ndfuse
