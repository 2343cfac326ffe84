// Indexing by integers, slices, `newaxis` and an ellipsis. It only works out a layout, so the
// result is a view.
#include <algorithm>

#include "core/text.hpp"
#include "ndfuse/error.hpp"
#include "primitives/memory.hpp"

namespace ndfuse {
namespace {

template <class Entry>
std::size_t count_of(std::span<const Index> indices) {
  return std::ranges::count_if(
      indices, [](const Index& index) { return std::holds_alternative<Entry>(index.entry()); });
}

void add_axis(Layout& layout, std::int64_t extent, std::int64_t stride) {
  layout.shape.push_back(extent);
  layout.strides.push_back(stride);
}

/// Adds the axis that `slice` leaves of an axis with this extent and stride, by Python's rules.
void add_slice(Layout& layout, const Slice& slice, std::int64_t extent, std::int64_t stride) {
  if (slice.step == 0) fail<ArgumentError>("index: the step of a slice cannot be 0");
  // A step past the extent takes one element at most, and clamping it rules out overflow.
  const std::int64_t longest = std::max<std::int64_t>(extent, 1);
  const std::int64_t step = std::clamp(slice.step, -longest, longest);
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const std::int64_t highest = extent + lowest;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t open) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, lowest, highest) : open;
  };
  const std::int64_t start = bound(slice.start, step > 0 ? lowest : highest);
  const std::int64_t stop = bound(slice.stop, step > 0 ? highest : lowest);
  const std::int64_t distance = step > 0 ? stop - start : start - stop;
  std::int64_t count = std::max<std::int64_t>(distance, 0);
  if (count > 0 && step != 1) count = ((distance - 1) / std::abs(step)) + 1;
  if (count > 0) layout.offset += start * stride;
  add_axis(layout, count, count > 1 ? step * stride : stride);
}

}  // namespace

View Array::index(std::span<const Index> indices) const& {
  const ApiCall call("index", *this, indices);
  const Layout& source = layout_of(*this);
  const std::size_t indexed = count_of<std::int64_t>(indices) + count_of<Slice>(indices);
  if (indexed > source.rank()) {
    fail<IndexingError>("index: ", indexed, " indices are too many for shape ", source.shape);
  }
  if (count_of<Ellipsis>(indices) > 1) fail<IndexingError>("index: only one ellipsis is allowed");

  Layout layout = {.shape = {}, .strides = {}, .offset = source.offset};
  std::size_t axis = 0;
  const auto keep_until = [&](std::size_t end) {
    for (; axis < end; ++axis) add_axis(layout, source.shape[axis], source.strides[axis]);
  };
  for (const Index& index : indices) {
    if (const auto* position = std::get_if<std::int64_t>(&index.entry())) {
      const std::int64_t extent = source.shape[axis];
      if (*position < -extent || *position >= extent) {
        fail<IndexingError>("index ", *position, " is out of range for axis ", axis, " of length ",
                            extent);
      }
      layout.offset += (*position < 0 ? *position + extent : *position) * source.strides[axis++];
    } else if (const auto* range = std::get_if<Slice>(&index.entry())) {
      add_slice(layout, *range, source.shape[axis], source.strides[axis]);
      ++axis;
    } else if (std::holds_alternative<NewAxis>(index.entry())) {
      add_axis(layout, 1, 0);
    } else {
      keep_until(axis + source.rank() - indexed);
    }
  }
  keep_until(source.rank());
  if (layout.rank() > max_rank) checked_size("index", layout.shape, dtype());
  return invoke(AsStrided{std::move(layout), false}, *this);
}

}  // namespace ndfuse
