// Checks the options of windows, pads the input, and views it.
#include "functions/nn/windows.hpp"

namespace ndfuse::nn {

Array Windows::padded(const Array& x, DType dtype, double fill) const {
  Shape shape = select(x.shape(), {0, 1});
  std::vector<Index> from(2, slice());
  std::vector<Index> to = from;
  Dims begin;
  Dims end;
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    shape.push_back(reach(axis));
    begin.push_back(std::clamp<std::int64_t>(before[axis], 0, reach(axis)));
    end.push_back(std::clamp(before[axis] + x.shape()[axis + 2], begin.back(), reach(axis)));
    const std::int64_t first = std::max<std::int64_t>(-before[axis], 0);
    from.emplace_back(slice(first, first + end.back() - begin.back()));
    to.emplace_back(slice(begin.back(), end.back()));
  }
  const Array kept = x.index(from);
  if (kept.shape() == shape) return as_dtype(kept, dtype);
  checked_size("padding", shape, dtype);
  const Array result =
      invoke(Empty{x.device(), dtype, {shape, dense_strides(shape, memory_order(layout_of(x)))}});
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    along(result, axis + 2, slice(0, begin[axis])).assign(fill);
    along(result, axis + 2, slice(end[axis], none)).assign(fill);
  }
  result.index(to).assign(kept);
  return result;
}

Array Windows::over(const Array& padded) const {
  const Layout& whole = layout_of(padded);
  Layout view = {joined(joined(select(whole.shape, {0, 1}), counts), kernel),
                 select(whole.strides, {0, 1}), whole.offset};
  for (const Dims* steps : {&stride, &dilation}) {
    for (std::size_t axis = 0; axis < rank(); ++axis)
      view.strides.push_back(whole.strides[axis + 2] * (*steps)[axis]);
  }
  checked_size("windows", view.shape, padded.dtype());
  return view_of(padded, std::move(view), true);
}

Dims per_axis(std::string_view op, std::string_view name, const PerAxis& given, std::size_t rank,
              std::int64_t least) {
  // Below this, no product of two options overflows.
  constexpr std::int64_t most = std::int64_t{1} << 30U;
  const Dims& listed = given;
  if (listed.size() != 1 && listed.size() != rank)
    fail<ArgumentError>(op, ": ", name, " is ", listed, ", for ", rank, " spatial axes");
  if (std::ranges::min(listed) < least || std::ranges::max(listed) > most)
    fail<ArgumentError>(op, ": ", name, " must be from ", least, " to ", most, ", not ", listed);
  return listed.size() == rank ? listed : Dims::filled(rank, listed[0]);
}

void count_windows(std::string_view op, Windows& windows, const Shape& lengths, const Dims& padding,
                   bool ceil_mode) {
  for (std::size_t axis = 0; axis < windows.rank(); ++axis) {
    const std::int64_t stride = windows.stride[axis];
    const std::int64_t room =
        lengths[axis] + padding[axis] - windows.span(axis) + (ceil_mode ? stride - 1 : 0);
    if (room < 0 || lengths[axis] == 0 || windows.kernel[axis] == 0) {
      fail<ShapeError>(op, ": a window of ", windows.kernel, " with dilation ", windows.dilation,
                       " does not fit the lengths ", lengths, " and their padding");
    }
    std::int64_t count = (room / stride) + 1;
    // No window starts in the padding at the far end.
    if (ceil_mode && (count - 1) * stride >= lengths[axis] + windows.before[axis]) --count;
    windows.counts.push_back(count);
  }
}

}  // namespace ndfuse::nn
