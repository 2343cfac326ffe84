// The arithmetic of shapes and strides. It follows NumPy's rules, and never touches an element.
#include "core/layout.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

enum class Nesting : std::uint8_t { unknown, keep, swap };

/// Whether the axis `outer` should stay outside `inner`: `keep` if any operand has it so in memory,
/// else `swap` if any has the reverse. An operand with a zero stride on either axis has no say.
Nesting nesting(std::int64_t outer, std::int64_t inner, std::span<const Strides* const> operands) {
  Nesting verdict = Nesting::unknown;
  for (const Strides* strides : operands) {
    const std::int64_t outer_step = std::abs((*strides)[outer]);
    const std::int64_t inner_step = std::abs((*strides)[inner]);
    if (outer_step == 0 || inner_step == 0) continue;
    if (outer_step >= inner_step) return Nesting::keep;
    verdict = Nesting::swap;
  }
  return verdict;
}

}  // namespace

std::int64_t checked_size(std::string_view op, const Shape& shape, DType dtype) {
  if (shape.size() > max_rank) {
    fail<ShapeError>(op, ": rank ", shape.size(), " is over the limit of ", max_rank);
  }
  // Zero lengths are left out, so that the strides of an empty array cannot overflow either.
  std::int64_t bytes = itemsize(dtype);
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail<ShapeError>(op, ": shape ", shape, " has a negative length");
    if (extent > 0 && __builtin_mul_overflow(bytes, extent, &bytes)) {
      fail<ShapeError>(op, ": shape ", shape, " of ", dtype, " is too large: its bytes pass 2^63");
    }
  }
  return product(shape);
}

Dims memory_order(const Shape& shape, std::span<const Strides* const> operands) {
  Dims order = axis_range(0, shape.size());
  if (std::ranges::all_of(operands, [](const Strides* each) { return descends(*each); }))
    return order;
  // An insertion sort from the inside out, which looks past pairs that no operand orders.
  for (std::size_t from = order.size(); from-- > 0;) {
    std::size_t to = from;
    for (std::size_t other = from + 1; other < order.size() && shape[order[from]] > 1; ++other) {
      if (shape[order[other]] <= 1) continue;
      const Nesting verdict = nesting(order[from], order[other], operands);
      if (verdict == Nesting::keep) break;
      if (verdict == Nesting::swap) to = other;
    }
    std::rotate(order.begin() + from, order.begin() + from + 1, order.begin() + to + 1);
  }
  return order;
}

Dims memory_order(const Layout& layout) {
  return memory_order(layout.shape, std::array{&layout.strides});
}

Shape broadcast(std::string_view op, const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const std::size_t lead = result.size() - shorter.size();
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& extent = result[lead + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != extent && shorter[axis] != 1) {
      fail<ShapeError>(op, ": shapes ", a, " and ", b, " do not broadcast: counted from the last ",
                       "axis, lengths must be equal or 1");
    }
  }
  return result;
}

std::optional<Strides> reshaped_strides(const Layout& layout, const Shape& shape) {
  if (is_contiguous(layout)) return dense_strides(shape);
  Dims runs = layout.shape;
  Strides steps = layout.strides;
  collapse(runs, std::array{&steps});
  // Each collapsed axis is one evenly spaced run. From the innermost out, each new axis has to
  // divide what is left of the current run.
  Strides strides = shape;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (runs.back() == 1 && runs.size() > 1) {
      runs.pop_back();
      steps.pop_back();
    }
    if (runs.back() % shape[axis] != 0) return std::nullopt;
    strides[axis] = steps.back();
    steps.back() *= shape[axis];
    runs.back() /= shape[axis];
  }
  return strides;
}

void collapse(Dims& extents, std::span<Strides* const> operands, std::size_t merge_from,
              std::size_t merge_before) {
  std::size_t kept = 0;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::int64_t extent = extents[axis];
    if (extent == 1) continue;
    const bool merges = kept > 0 && axis > merge_from && axis < merge_before &&
                        std::ranges::all_of(
                            operands,
                            [&](const Strides* strides) {
                              return (*strides)[kept - 1] == (*strides)[axis] * extent;
                            });
    if (merges) {
      extents[kept - 1] *= extent;
    } else {
      extents[kept++] = extent;
    }
    for (Strides* strides : operands) (*strides)[kept - 1] = (*strides)[axis];
  }
  while (extents.size() > kept) {
    extents.pop_back();
    for (Strides* strides : operands) strides->pop_back();
  }
}

bool covers(const Dims& extents, const Strides& strides, std::int64_t size) {
  if (distinct_size(extents, strides) != size) return false;
  for (std::int64_t reached = 1; reached < size;) {
    std::size_t axis = 0;
    while (axis < extents.size() && (extents[axis] == 1 || std::abs(strides[axis]) != reached)) {
      ++axis;
    }
    if (axis == extents.size()) return false;
    reached *= extents[axis];
  }
  return true;
}

Footprint::Footprint(const void* first, const Dims& extents, const Strides& strides,
                     DType dtype) noexcept
    : begin(reinterpret_cast<std::uintptr_t>(first)), end(begin), item(itemsize(dtype)) {
  if (product(extents) == 0) return;
  end += item;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] == 1) continue;
    const std::int64_t reach = (extents[axis] - 1) * strides[axis] * item;
    (reach < 0 ? begin : end) += reach;
    const std::int64_t step = std::abs(strides[axis]) * item;
    grain = step == item || grain == 0 ? step : std::gcd(grain, step);
  }
}

bool Footprint::may_overlap(const Footprint& other) const noexcept {
  if (std::max(begin, other.begin) >= std::min(end, other.end)) return false;
  // Interleaved blocks, such as two columns of a matrix, share a range but no byte. Each block's
  // elements start at one position modulo `grid`, so it is enough to compare the two positions.
  const std::int64_t grid = std::gcd(grain, other.grain);
  if (grid == 0) return true;
  const std::int64_t phase =
      ((static_cast<std::int64_t>(other.begin - begin) % grid) + grid) % grid;
  return phase < item || grid - phase < other.item;
}

std::size_t normalize_axis(std::string_view op, std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) {
    fail<AxisError>(op, ": axis ", axis, " is out of range for rank ", rank);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

Dims normalize_axes(std::string_view op, const Axes& axes, std::size_t rank) {
  const std::optional<Dims>& listed = axes.listed();
  if (!listed) return axis_range(0, rank);
  Dims normalized;
  for (const std::int64_t given : *listed) {
    const auto axis = static_cast<std::int64_t>(normalize_axis(op, given, rank));
    if (contains(normalized, axis)) fail<AxisError>(op, ": axis ", axis, " is twice in ", *listed);
    normalized.push_back(axis);
  }
  return normalized;
}

}  // namespace ndfuse
