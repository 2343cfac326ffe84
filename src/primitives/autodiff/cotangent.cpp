// All of this is done by public ops, so that an enclosing tape can differentiate it again.
#include "primitives/autodiff/cotangent.hpp"

#include "ndfuse/creation.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/reduction.hpp"
#include "primitives/memory.hpp"

namespace ndfuse::autodiff {
namespace {

/// The axes of `view` that are longer than 1, by descending stride.
Dims sorted_axes(const Layout& view) {
  Dims axes = long_axes(view.shape, axis_range(0, view.rank()));
  std::ranges::sort(axes, std::greater(), [&](auto axis) { return std::abs(view.strides[axis]); });
  return axes;
}

/// `layout`, which has the shape of `view`, with its axes ordered and flipped as would make `view`
/// go through memory upwards.
Layout sorted_like(const Layout& view, const Layout& layout) {
  Layout sorted = {{}, {}, layout.offset};
  for (const std::int64_t axis : sorted_axes(view)) {
    const bool flips = view.strides[axis] < 0;
    sorted.shape.push_back(layout.shape[axis]);
    sorted.strides.push_back(flips ? -layout.strides[axis] : layout.strides[axis]);
    if (flips) sorted.offset += (layout.shape[axis] - 1) * layout.strides[axis];
  }
  return sorted;
}

/// The `values` that belong at `from`, arranged for `to`. Both views cover the storage.
Array rearranged(const Array& values, const Layout& from, const Layout& to) {
  if (from.shape == to.shape && from.strides == to.strides) return values;
  const Dims axes = sorted_axes(to);
  const Array sorted =
      reshape(view_of(values, sorted_like(from, layout_of(values))), select(to.shape, axes));
  Layout result = {to.shape, dense_strides(to.shape), layout_of(sorted).offset};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const bool flips = to.strides[axes[i]] < 0;
    result.strides[axes[i]] = flips ? -sorted.strides()[i] : sorted.strides()[i];
    if (flips) result.offset += (sorted.shape()[i] - 1) * sorted.strides()[i];
  }
  return view_of(sorted, std::move(result));
}

/// An axis of a sorted view along which it may reach one element twice, the shorter of two.
std::optional<std::size_t> overlapping_axis(const Layout& view) {
  std::int64_t reach = 1;
  for (std::size_t axis = view.rank(); axis-- > 0;) {
    if (view.strides[axis] < reach)
      return view.shape[axis] < view.shape[axis + 1] ? axis : axis + 1;
    reach += (view.shape[axis] - 1) * view.strides[axis];
  }
  return {};
}

Layout cut(Layout layout, std::size_t axis, std::int64_t begin, std::int64_t end) {
  layout.offset += begin * layout.strides[axis];
  layout.shape[axis] = end - begin;
  return layout;
}

/// Zeroes what a sorted view with no overlap leaves out of `buffer`.
void zero_outside(const Array& buffer, const Layout& view) {
  if (view.size() < buffer.size() / 2) return buffer.assign(0);
  std::int64_t reach = 1;
  for (std::size_t axis = view.rank(); axis-- > 0;) {
    const Dims outer = axis_range(0, axis + 1);
    Layout gaps = {select(view.shape, outer), select(view.strides, outer), view.offset + reach};
    --gaps.shape.back();
    gaps.shape.push_back(view.strides[axis] - reach);
    gaps.strides.push_back(1);
    view_of(buffer, std::move(gaps)).assign(0);
    reach += (view.shape[axis] - 1) * view.strides[axis];
  }
  buffer(slice(0, view.offset)).assign(0);
  buffer(slice(view.offset + reach, none)).assign(0);
}

/// By how many places along each axis `other` is `view` moved, if it is that and they mostly
/// overlap. Both are sorted.
std::optional<Dims> shift_between(const Layout& view, const Layout& other) {
  if (view.shape != other.shape || view.strides != other.strides) return {};
  Dims shift;
  std::int64_t rest = other.offset - view.offset;
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    const std::int64_t stride = view.strides[axis];
    shift.push_back((rest + (rest < 0 ? -stride / 2 : stride / 2)) / stride);
    rest -= shift.back() * stride;
    if (std::abs(shift.back()) > view.shape[axis] / 4) return {};
  }
  return rest == 0 ? std::optional(shift) : none;
}

}  // namespace

bool overlaps_itself(Layout view) {
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] == 0) view.shape[axis] = 1;
  }
  return overlapping_axis(sorted_like(view, view)).has_value();
}

void Cotangent::add(Layout view, Array term) {
  constexpr std::int64_t least_deferred = 16384;
  constexpr std::size_t most_deferred = 27;
  constexpr std::int64_t most_held = 4;
  if (view.size() == 0) return;
  Dims repeated;
  for (const std::int64_t axis : long_axes(view.shape, axis_range(0, view.rank()))) {
    if (view.strides[axis] != 0) continue;
    repeated.push_back(axis);
    view.shape[axis] = 1;
  }
  if (!repeated.empty()) term = sum(std::move(term), {.axis = repeated, .keepdims = true});
  if (covers(view.shape, view.strides, variable_.size)) {
    if (!whole_) whole_ = {std::move(view), std::move(term)};
    else whole_->values = whole_->values + rearranged(term, view, whole_->view);
    return;
  }
  Term part = {sorted_like(view, view), view_of(term, sorted_like(view, layout_of(term)))};
  term = Array();
  if (view.size() < least_deferred || overlapping_axis(part.view)) return add_now(part);
  const auto is_stored_apart = [&](const Term& other) {
    return !other.values.is_pending() && &storage_of(other.values) != &storage_of(part.values);
  };
  if (!parts_.empty() &&
      (!shift_between(parts_[0].view, part.view) || parts_.size() == most_deferred ||
       std::ranges::count_if(parts_, is_stored_apart) >= most_held))
    add_parts();
  parts_.push_back(std::move(part));
}

void Cotangent::add_now(const Term& term) {
  if (term.view.size() == 0) return;
  if (const auto axis = overlapping_axis(term.view)) {
    for (std::int64_t i = 0; i < term.view.shape[*axis]; ++i) {
      const Layout one = cut(term.view, *axis, i, i + 1);
      add_now(
          {sorted_like(one, one),
           view_of(term.values, sorted_like(one, cut(layout_of(term.values), *axis, i, i + 1)))});
    }
  } else if (buffer_) {
    const Array place = view_of(*buffer_, term.view);
    place += term.values;
  } else {
    buffer_ = empty({variable_.size}, {variable_.dtype, variable_.device});
    zero_outside(*buffer_, term.view);
    view_of(*buffer_, term.view).assign(term.values);
  }
}

// The box that all the parts share gets their sum. What is left of each is a few thin slabs.
void Cotangent::add_parts() {
  if (parts_.empty()) return;
  const std::vector<Term> parts = std::exchange(parts_, {});
  const Layout& first = parts[0].view;
  std::vector<Dims> shifts;
  Dims begin = Dims::filled(first.rank(), 0);
  Dims end = first.shape;
  for (const Term& part : parts) {
    const Dims& shift = shifts.emplace_back(shift_between(first, part.view).value_or(begin));
    for (std::size_t axis = 0; axis < first.rank(); ++axis) {
      begin[axis] = std::max(begin[axis], shift[axis]);
      end[axis] = std::min(end[axis], first.shape[axis] + shift[axis]);
    }
  }
  std::vector<Term> slabs;
  std::optional<Term> shared;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Term rest = parts[i];
    for (std::size_t axis = 0; axis < first.rank(); ++axis) {
      const auto piece = [&](std::int64_t from, std::int64_t to) {
        return Term{cut(rest.view, axis, from, to),
                    view_of(rest.values, cut(layout_of(rest.values), axis, from, to))};
      };
      const std::int64_t from = begin[axis] - shifts[i][axis];
      const std::int64_t to = end[axis] - shifts[i][axis];
      slabs.push_back(piece(0, from));
      slabs.push_back(piece(to, first.shape[axis]));
      rest = piece(from, to);
    }
    if (shared) shared->values = shared->values + rest.values;
    else shared = std::move(rest);
  }
  if (shared) add_now(*shared);
  for (const Term& slab : slabs) add_now(slab);
}

Array Cotangent::take(const Layout& view) {
  if (!covers(view.shape, view.strides, variable_.size)) {
    const Array place = in_place(view);
    Array taken = copy(place);
    place.assign(0);
    return taken;
  }
  add_parts();
  const std::optional<Term> whole = std::exchange(whole_, none);
  const std::optional<Array> buffer = std::exchange(buffer_, none);
  if (!whole)
    return buffer ? view_of(*buffer, view) : zeros(view.shape, {variable_.dtype, variable_.device});
  const Array values = rearranged(whole->values, whole->view, view);
  return buffer ? view_of(*buffer, view) + values : values;
}

Array Cotangent::in_place(const Layout& view) {
  add_parts();
  if (const std::optional<Term> whole = std::exchange(whole_, none)) {
    add_now({sorted_like(whole->view, whole->view),
             view_of(whole->values, sorted_like(whole->view, layout_of(whole->values)))});
  }
  if (!buffer_) buffer_ = zeros({variable_.size}, {variable_.dtype, variable_.device});
  return view_of(*buffer_, view);
}

}  // namespace ndfuse::autodiff
