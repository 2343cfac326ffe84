#pragma once

#include <cstdint>
#include <utility>

#include "ndfuse/array.hpp"

// Large arrays, a part at a time.
namespace ndfuse {

/// A rectangular part of an array.
struct Box {
  Dims start;
  Shape shape;
};

View part_of(const Array& x, const Box& box);

/// The shape of the largest run of elements, in C order, that is a box and has at most `most`.
/// Along the first axis, it does not depend on how much longer that is.
Shape leading_box(const Shape& shape, std::int64_t most);

/// The boxes of shape `box` that cover `shape`, in C order, cut short at its edges.
class Boxes {
 public:
  Boxes(Shape shape, Shape box);

  /// How many there are along each axis.
  const Shape& grid() const noexcept { return grid_; }
  std::int64_t count() const noexcept;
  Box operator[](std::int64_t index) const;

 private:
  Shape shape_;
  Shape box_;
  Shape grid_;
};

}  // namespace ndfuse
