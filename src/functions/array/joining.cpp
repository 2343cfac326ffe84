// Functions that lay out copies of their operands' elements in a new array: `concat`, `repeat`,
// `roll`, `pad`, `tril` and the like. They compose writes to views, `take` and `where`.
#include "ndfuse/joining.hpp"

#include <algorithm>

#include "functions/array/common.hpp"
#include "ndfuse/sequences.hpp"
#include "ndfuse/sorting.hpp"

namespace ndfuse {
namespace {

std::int64_t checked_sum(std::string_view op, std::int64_t a, std::int64_t b) {
  std::int64_t total = 0;
  if (__builtin_add_overflow(a, b, &total))
    fail<ShapeError>(op, ": lengths of ", a, " and ", b, " pass 2^63");
  return total;
}

/// The concatenation of `parts` along an axis. `op` names the caller in errors.
Array joined(std::string_view op, const std::vector<Array>& parts, std::int64_t given_axis) {
  if (parts.empty()) fail<ArgumentError>(op, ": at least one array is needed");
  const std::size_t axis = normalize_axis(op, given_axis, parts[0].shape().size());
  Shape shape = parts[0].shape();
  std::int64_t length = 0;
  DType dtype = parts[0].dtype();
  for (const Array& part : parts) {
    require_on(op, part, parts[0].device());
    if (part.ndim() == parts[0].ndim()) shape[axis] = part.shape()[axis];
    if (part.shape() != shape) {
      fail<ShapeError>(op, ": shapes ", parts[0].shape(), " and ", part.shape(),
                       " differ off axis ", axis);
    }
    length = checked_sum(op, length, shape[axis]);
    dtype = result_type(dtype, part.dtype());
  }
  shape[axis] = length;
  Array out = empty_on(parts[0], shape, dtype);
  std::int64_t done = 0;
  for (const Array& part : parts) {
    along(out, axis, slice(done, done + part.shape()[axis])).assign(part);
    done += part.shape()[axis];
  }
  return out;
}

/// Along `axis`, repeats each element `inner` times, and then the whole `outer` times. With 2 for
/// both, [a, b] becomes [a, a, b, b, a, a, b, b].
Array repeated(std::string_view op, const Array& x, std::size_t axis, std::int64_t outer,
               std::int64_t inner) {
  if (outer < 0 || inner < 0)
    fail<ArgumentError>(op, ": a count cannot be negative: ", std::min(outer, inner));
  const Shape& shape = x.shape();
  const std::int64_t before = product(select(shape, axis_range(0, axis)));
  const std::int64_t after = product(select(shape, axis_range(axis + 1, shape.size())));
  const Shape wide = {before, outer, shape[axis], inner, after};
  checked_size(op, wide, x.dtype());
  Shape result = shape;
  result[axis] *= outer * inner;
  return reshape(
      copy(broadcast_to(reshape(x, {before, 1, shape[axis], 1, after}), wide), {Order::c}), result);
}

/// For each position of an axis that is padded from `length` to `padded`, the position in the
/// original axis that it copies. `before` of the new positions come first.
Array padding_sources(Device device, std::int64_t before, std::int64_t padded, std::int64_t length,
                      PadMode mode) {
  const Array at = positions(device, {padded}, {1}, -before);
  if (mode == PadMode::edge || length == 1) return clip(at, 0, length - 1);
  if (mode == PadMode::wrap) return at % length;
  const std::int64_t period = mode == PadMode::reflect ? 2 * (length - 1) : 2 * length;
  const Array phase = at % period;
  return minimum(phase, (mode == PadMode::reflect ? period : period - 1) - phase);
}

/// `x` with zeros wherever the comparison `keeps(column - row, k)` is false.
Array triangle(std::string_view op, Op keeps, const Array& x, std::int64_t k) {
  return invoke(op, {x}, [&] {
    require_matrices(op, x);
    const Array diagonal = positions(x.device(), {x.shape(-2), x.shape(-1)}, {-1, 1});
    return where(ndfuse::apply(keeps, std::array<Operand, 2>{diagonal, k}), x, false);
  });
}

}  // namespace

Array concat(const std::vector<Array>& arrays, const ConcatOptions& options) {
  const ApiCall call("concat", std::span(arrays));
  if (options.axis) return joined("concat", arrays, *options.axis);
  std::vector<Array> parts(arrays.size());
  std::ranges::transform(arrays, parts.begin(), flattened);
  return joined("concat", parts, 0);
}

Array stack(const std::vector<Array>& arrays, const FirstAxis& options) {
  const ApiCall call("stack", std::span(arrays));
  std::vector<Array> parts;
  for (const Array& x : arrays) {
    if (x.shape() != arrays[0].shape())
      fail<ShapeError>("stack: shapes ", arrays[0].shape(), " and ", x.shape(), " differ");
    parts.push_back(expand_dims(x, normalize_axis("stack", options.axis, x.shape().size() + 1)));
  }
  return joined("stack", parts, options.axis);
}

Array repeat(const Array& x, const Operand& repeats, const OptionalAxis& options) {
  return invoke("repeat", {x, repeats}, [&] {
    const Array source = options.axis ? x : flattened(x);
    const std::size_t axis =
        normalize_axis("repeat", options.axis.value_or(0), source.shape().size());
    const Array counts = as_array(repeats, Device{});
    require_integers("repeat", "repeats", counts.dtype());
    if (counts.ndim() > 1 || (counts.size() != 1 && counts.size() != source.shape()[axis])) {
      fail<ShapeError>("repeat: repeats of shape ", counts.shape(), " do not fit a length of ",
                       source.shape()[axis]);
    }
    if (!(sum(counts, {.dtype = float64}).item<double>() < 0x1p62))
      fail<ShapeError>("repeat: the result is too large");
    if (counts.size() == 1) return repeated("repeat", source, axis, 1, counts.item<std::int64_t>());
    if (any(counts < 0))
      fail<ArgumentError>("repeat: a count cannot be negative: ", min(counts).item());
    const Array ends = cumulative_sum(counts, {.dtype = int64});
    const Array places = positions(x.device(), {sum(counts).item<std::int64_t>()}, {1});
    return take(source, searchsorted(ends, places, {SearchSide::right}), {axis});
  });
}

Array tile(const Array& x, const Dims& repetitions) {
  return invoke("tile", {x}, [&] {
    Array result = x;
    while (result.shape().size() < repetitions.size()) result = result(newaxis);
    const std::size_t lead = result.shape().size() - repetitions.size();
    for (std::size_t i = 0; i < repetitions.size(); ++i) {
      if (repetitions[i] != 1) result = repeated("tile", result, lead + i, repetitions[i], 1);
    }
    return &storage_of(result) == &storage_of(x) ? copy(result) : result;
  });
}

Array roll(const Array& x, const Dims& shift, const RollOptions& options) {
  return invoke("roll", {x}, [&] {
    const std::optional<Dims>& listed = options.axis.listed();
    const Dims axes = listed.value_or(Dims{0});
    if (shift.size() != 1 && shift.size() != axes.size())
      fail<ShapeError>("roll: shifts ", shift, " do not match axes ", axes);
    Array result = listed ? x : flattened(x);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const std::size_t axis = normalize_axis("roll", axes[i], result.shape().size());
      const std::int64_t cut =
          -(shift[shift.size() == 1 ? 0 : i] % std::max<std::int64_t>(result.shape()[axis], 1));
      result = joined("roll",
                      {along(result, axis, slice(cut, none)), along(result, axis, slice(0, cut))},
                      axes[i]);
    }
    return axes.empty() ? copy(x) : reshape(result, x.shape());
  });
}

Array pad(const Array& x, const std::vector<std::pair<std::int64_t, std::int64_t>>& pad_width,
          const PadOptions& options) {
  return invoke("pad", {x, options.constant_values}, [&] {
    if (pad_width.size() != 1 && pad_width.size() != x.shape().size()) {
      fail<ShapeError>("pad: ", pad_width.size(), " pairs of widths do not fit shape ", x.shape());
    }
    Shape shape = x.shape();
    std::vector<Index> middle;
    Array result = x;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto [before, after] = pad_width[pad_width.size() == 1 ? 0 : axis];
      if (before < 0 || after < 0)
        fail<ArgumentError>("pad: a width cannot be negative: ", std::min(before, after));
      const std::int64_t length = shape[axis];
      shape[axis] = checked_sum("pad", checked_sum("pad", before, length), after);
      middle.emplace_back(slice(before, before + length));
      if (options.mode == PadMode::constant || shape[axis] == length) continue;
      if (length == 0)
        fail<ShapeError>("pad: axis ", axis, " of shape ", x.shape(),
                         " has no elements to pad with");
      // This trial allocation refuses a result that is too large, before time is spent on checking
      // its positions.
      empty_on(x, shape, x.dtype());
      result = take(result, padding_sources(x.device(), before, shape[axis], length, options.mode),
                    {axis});
    }
    if (options.mode != PadMode::constant) return result.is(x) ? copy(x) : result;
    result = full(shape, options.constant_values, {.dtype = x.dtype(), .device = x.device()});
    result.index(middle).assign(x);
    return result;
  });
}

Array tril(const Array& x, const TriangleOptions& options) {
  return triangle("tril", Op::less_equal, x, options.k);
}

Array triu(const Array& x, const TriangleOptions& options) {
  return triangle("triu", Op::greater_equal, x, options.k);
}

std::vector<Array> meshgrid(const std::vector<Array>& arrays, const MeshgridOptions& options) {
  const ApiCall call("meshgrid", std::span(arrays));
  const bool swaps = options.indexing == GridIndexing::xy && arrays.size() > 1;
  std::vector<Array> grids;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    Shape shape = Shape::filled(arrays.size(), 1);
    shape[swaps && i < 2 ? 1 - i : i] = arrays[i].size();
    grids.push_back(reshape(arrays[i], shape));
  }
  grids = broadcast_arrays(grids);
  for (Array& grid : grids) grid = copy(grid, {Order::c});
  return grids;
}

}  // namespace ndfuse
