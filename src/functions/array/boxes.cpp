// The arithmetic of cutting a shape into boxes.
#include "functions/array/boxes.hpp"

#include <algorithm>

#include "primitives/memory.hpp"

namespace ndfuse {

View part_of(const Array& x, const Box& box) {
  Layout layout = layout_of(x);
  layout.shape = box.shape;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis)
    layout.offset += box.start[axis] * layout.strides[axis];
  return view_of(x, std::move(layout));
}

Shape leading_box(const Shape& shape, std::int64_t most) {
  Shape box = Shape::filled(shape.size(), 1);
  std::int64_t room = std::max<std::int64_t>(most, 1);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::int64_t extent = std::max<std::int64_t>(shape[axis], 1);
    if (extent > room) {
      // An inner axis is cut into near-equal parts, so that its last box is not a sliver.
      box[axis] = axis == 0 ? room : ceil_div(extent, ceil_div(extent, room));
      break;
    }
    box[axis] = extent;
    room /= extent;
  }
  return box;
}

Boxes::Boxes(Shape shape, Shape box) : shape_(std::move(shape)), box_(std::move(box)) {
  for (std::size_t axis = 0; axis < shape_.size(); ++axis)
    grid_.push_back(shape_[axis] == 0 ? 0 : ((shape_[axis] - 1) / box_[axis]) + 1);
}

std::int64_t Boxes::count() const noexcept { return product(grid_); }

Box Boxes::operator[](std::int64_t index) const {
  Box box = {box_, box_};
  for (std::size_t axis = shape_.size(); axis-- > 0; index /= grid_[axis]) {
    box.start[axis] *= index % grid_[axis];
    box.shape[axis] = std::min(box_[axis], shape_[axis] - box.start[axis]);
  }
  return box;
}

}  // namespace ndfuse
