// Cuts an array into rectangular parts, so that compression and file I/O can work on a large array
// one part at a time.
#pragma once

#include <cstdint>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// A rectangular part of an array.
struct Box {
  Dims start;
  Shape shape;
};

/// The view of `box` in `x`.
View part_of(const Array& x, const Box& box);

/// The shape of a box of up to `most` elements that are consecutive in C order: (2, 50) for the
/// shape (9, 50) and a `most` of 120. Once the first axis is longer than the box, the box does not
/// depend on that axis's length.
Shape leading_box(const Shape& shape, std::int64_t most);

/// The boxes of shape `box` that cover `shape`, in C order, cut short at its edges.
class Boxes {
 public:
  Boxes(Shape shape, Shape box);

  /// The number of boxes along each axis.
  const Shape& grid() const noexcept { return grid_; }
  std::int64_t count() const noexcept;
  Box operator[](std::int64_t index) const;

 private:
  Shape shape_;
  Shape box_;
  Shape grid_;
};

}  // namespace ndfuse
