// Shapes, strides and axes: broadcasting, reshaping, the order of axes in memory, and overlap.
// Every layer uses them. A parameter `op` is the public function's name, for error messages.
#pragma once

#include <cstddef>
#include <cstdint>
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
Dims axis_range(std::size_t first, std::size_t last);
/// `dims[axes[0]]`, `dims[axes[1]]`, ...
Dims select(const Dims& dims, const Dims& axes);
/// Those of `axes` that are longer than 1.
Dims long_axes(const Shape& shape, const Dims& axes);

/// The strides of an array that has no gaps.
Strides dense_strides(const Shape& shape, Order order = Order::c);
/// Dense strides that have the axes in `order`, outermost first.
Strides dense_strides(const Shape& shape, const Dims& order);
bool is_contiguous(const Layout& layout, Order order = Order::c) noexcept;

/// The axes, outermost first, in the order that the operands have them in memory: NumPy's K order.
/// Two axes stay in C order if the operands disagree on them, or if none has strides along both.
Dims memory_order(const Shape& shape, std::span<const Strides* const> operands);
Dims memory_order(const Layout& layout);

/// The shape that both broadcast to. Throws if there is none.
Shape broadcast(std::string_view op, const Shape& a, const Shape& b);
/// Strides that read `layout` as `shape`, which it must broadcast to.
Strides broadcast_strides(const Layout& layout, const Shape& shape);

/// Strides that read `layout` in C order as `shape`, if there are any.
std::optional<Strides> reshaped_strides(const Layout& layout, const Shape& shape);

/// Drops axes of length 1, and merges neighbours that every operand steps through evenly: extents
/// (2, 3) with strides (3, 1) become (6,) with (1,). Only the axes from `merge_from` up to
/// `merge_before` are merged.
void collapse(Dims& extents, std::span<Strides* const> operands, std::size_t merge_from = 0,
              std::size_t merge_before = SIZE_MAX);

/// The element count, leaving out the axes of stride 0, which only repeat elements.
std::int64_t distinct_size(const Dims& extents, const Strides& strides) noexcept;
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
bool contains(const Dims& axes, std::int64_t axis) noexcept;

}  // namespace ndfuse
