// Functions that cut an array into views: `unstack`, `split`, sliding windows and `SubArrays`. None
// copies an element.
#include "ndfuse/parts.hpp"

#include "functions/array/common.hpp"

namespace ndfuse {
namespace {

/// Limits the number of views. They take memory that no budget counts, and even an empty array can
/// have a very long axis.
void require_few(std::string_view op, std::int64_t parts) {
  constexpr std::int64_t most_parts = std::int64_t{1} << 22U;
  if (parts > most_parts)
    fail<ShapeError>(op, ": ", parts, " parts are over the limit of ", most_parts,
                     "; use subarrays");
}

}  // namespace

Views unstack(Array given, const FirstAxis& options) {
  const Array x = taken(given);
  const ApiCall call("unstack", x);
  const std::size_t axis = normalize_axis("unstack", options.axis, x.shape().size());
  require_few("unstack", x.shape()[axis]);
  std::vector<Array> parts(x.shape()[axis]);
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = along(x, axis, i);
  return parts;
}

Views split(Array given, std::int64_t sections, const FirstAxis& options) {
  const Array x = taken(given);
  const ApiCall call("split", x, sections);
  const std::int64_t length = x.shape()[normalize_axis("split", options.axis, x.shape().size())];
  if (sections < 1 || length % sections != 0)
    fail<ShapeError>("split: a length of ", length, " is not ", sections, " equal parts");
  require_few("split", sections);
  Dims cuts;
  for (std::int64_t i = 1; i < sections; ++i) cuts.push_back(i * (length / sections));
  return split(x, cuts, options);
}

Views split(Array given, const Dims& indices, const FirstAxis& options) {
  const Array x = taken(given);
  const ApiCall call("split", x, indices);
  const std::size_t axis = normalize_axis("split", options.axis, x.shape().size());
  std::vector<Array> parts;
  std::int64_t start = 0;
  for (const std::int64_t cut : indices)
    parts.push_back(along(x, axis, slice(std::exchange(start, cut), cut)));
  parts.push_back(along(x, axis, slice(start, none)));
  return parts;
}

View sliding_window_view(const Array& x, const Shape& window_shape, const WindowOptions& options) {
  constexpr std::string_view op = "sliding_window_view";
  const ApiCall call(op, x, window_shape);
  const Dims axes = options.axis.listed().value_or(axis_range(0, x.shape().size()));
  if (axes.size() != window_shape.size())
    fail<ShapeError>(op, ": the window ", window_shape, " does not match axes ", axes);
  Layout layout = layout_of(x);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = normalize_axis(op, axes[i], x.shape().size());
    if (window_shape[i] < 0 || window_shape[i] > layout.shape[axis]) {
      fail<ShapeError>(op, ": the window ", window_shape, " does not fit in shape ", x.shape());
    }
    layout.shape[axis] -= window_shape[i] - 1;
    layout.shape.push_back(window_shape[i]);
    layout.strides.push_back(x.strides()[axis]);
  }
  checked_size(op, layout.shape, x.dtype());
  return view_of(x, std::move(layout), true);
}

SubArrays::SubArrays(Array given, const Axes& axes) {
  const Array x = taken(given);
  const ApiCall call("subarrays", x, axes);
  const std::size_t rank = x.shape().size();
  const Dims own = normalize_axes("subarrays", axes, rank);
  other_rank_ = rank - own.size();
  arranged_ = moveaxis(x, own, axis_range(other_rank_, rank));
  size_ = product(select(arranged_.shape(), axis_range(0, other_rank_)));
}

View SubArrays::operator[](std::int64_t index) const& {
  if (index < -size_ || index >= size_)
    fail<IndexingError>("index ", index, " is out of range for ", size_, " sub-arrays");
  std::int64_t rest = index < 0 ? index + size_ : index;
  std::vector<Index> place(other_rank_, 0);
  for (std::size_t axis = other_rank_; axis-- > 0; rest /= arranged_.shape()[axis])
    place[axis] = rest % arranged_.shape()[axis];
  return arranged_.index(place);
}

}  // namespace ndfuse
