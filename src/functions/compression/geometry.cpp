// Chooses the shapes of blocks and chunks, and works out how they lie in C order.
#include "functions/compression/geometry.hpp"

#include <algorithm>

#include "core/layout.hpp"
#include "core/tuning.hpp"

namespace ndfuse::compression {
namespace {

/// The outermost axis along which `box` has more than one position, or else the last.
std::size_t cut_axis(const Shape& box) {
  std::size_t axis = 0;
  while (axis + 1 < box.size() && box[axis] == 1) ++axis;
  return axis;
}

/// Whether a box of this shape holds elements that are adjacent in C order.
bool is_run(const Shape& shape, const Shape& box) {
  for (std::size_t axis = cut_axis(box) + 1; axis < box.size(); ++axis) {
    if (box[axis] != shape[axis]) return false;
  }
  return true;
}

std::int64_t span_of(const Shape& shape, const Shape& box) {
  return std::max<std::int64_t>(product(select(shape, axis_range(cut_axis(box), box.size()))), 1);
}

}  // namespace

Geometry Geometry::of(const Shape& shape, DType dtype) {
  constexpr std::int64_t most_blocks = 16;
  const Shape block = leading_box(shape, tuning.block_bytes / itemsize(dtype));
  Shape chunk = leading_box(Boxes(shape, block).grid(), most_blocks);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) chunk[axis] *= block[axis];
  return {shape, block, chunk};
}

bool Geometry::is_sequential() const {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (block[axis] < 1 || chunk[axis] < 1 || chunk[axis] % block[axis] != 0) return false;
  }
  return is_run(shape, block) && is_run(Boxes(shape, block).grid(), Boxes(chunk, block).grid());
}

std::int64_t Geometry::blocks_per_chunk() const noexcept { return product(chunk) / product(block); }

std::int64_t Geometry::block_span() const { return span_of(shape, block); }

std::int64_t Geometry::chunk_span() const {
  return span_of(Boxes(shape, block).grid(), Boxes(chunk, block).grid());
}

}  // namespace ndfuse::compression
