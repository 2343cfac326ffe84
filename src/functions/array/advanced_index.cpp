// Applies an index's slices and integers as a view, and then turns its arrays into one array of
// offsets into that view.
#include "functions/array/advanced_index.hpp"

#include <algorithm>

#include "ndfuse/evaluation.hpp"
#include "primitives/reduce.hpp"

namespace ndfuse {
namespace {

/// `indices` as int64, with the negative ones counted from the end. Throws if any is out of range.
Array checked_indices(std::string_view op, const Array& indices, std::size_t axis,
                      std::int64_t extent) {
  if (indices.size() == 0) return as_dtype(indices, int64);
  const Array least = min(indices);
  const Array greatest = max(indices);
  eval(least, greatest);
  const Scalar low = least.item();
  for (const Scalar& index : {low, greatest.item()}) {
    const auto position = static_cast<std::int64_t>(index.bits());
    if (!fits(index, int64) || position < -extent || position >= extent) {
      fail<IndexingError>(op, ": index ", index, " is out of range for axis ", axis, " of length ",
                          extent);
    }
  }
  Array wide = as_dtype(indices, int64);
  return low.real() >= 0 ? wide : where(wide < 0, wide + extent, wide);
}

/// How many axes of the array `key` indexes. An ellipsis counts as 0.
std::size_t axes_taken(const Key& key) {
  if (const Array* x = std::get_if<Array>(&key.entry()))
    return x->dtype() == bool_ ? x->shape().size() : 1;
  const Index::Entry& entry = std::get<Index>(key.entry()).entry();
  return std::holds_alternative<NewAxis>(entry) || std::holds_alternative<Ellipsis>(entry) ? 0 : 1;
}

/// An index split in two: a basic index, which has `:` in place of each array, and those arrays.
struct Parsed {
  std::vector<Index> basic;
  /// Each pick is an axis of the basic index's view, and the positions to take along it.
  std::vector<std::pair<std::size_t, Array>> picks;
  /// How many of the view's other axes come before the index arrays' axes in the result. As in
  /// NumPy, it is 0 unless the arrays are adjacent in the index.
  std::size_t leading = 0;

  Parsed(std::string_view op, const Array& x, const std::vector<Key>& keys) {
    std::size_t taken = 0;
    for (const Key& key : keys) taken += axes_taken(key);
    if (taken > x.shape().size())
      fail<IndexingError>(op, ": ", taken, " indices are too many for shape ", x.shape());

    std::size_t axis = 0;
    std::size_t view_axis = 0;
    int groups = 0;
    bool in_group = false;
    for (const Key& key : keys) {
      const Index* index = std::get_if<Index>(&key.entry());
      // As in NumPy, an integer counts as an array in deciding whether the arrays are adjacent.
      const bool is_pick = index == nullptr || std::holds_alternative<std::int64_t>(index->entry());
      if (is_pick && !in_group) leading = ++groups == 1 ? view_axis : 0;
      in_group = is_pick;
      std::size_t width = axes_taken(key);
      if (index == nullptr) {
        add_array(op, x, std::get<Array>(key.entry()), axis, view_axis);
        view_axis += std::max<std::size_t>(width, 1);
      } else {
        basic.push_back(*index);
        if (std::holds_alternative<Ellipsis>(index->entry()))
          width = x.shape().size() - std::exchange(taken, x.shape().size());
        if (!is_pick) view_axis += std::holds_alternative<NewAxis>(index->entry()) ? 1 : width;
      }
      axis += width;
    }
  }

  void add_array(std::string_view op, const Array& x, const Array& key, std::size_t axis,
                 std::size_t view_axis) {
    require_on(op, key, x.device());
    if (key.dtype() != bool_) {
      if (!is_integer(key.dtype()))
        fail<IndexingError>(op, ": an index array has integers or bools, not ", key.dtype());
      basic.emplace_back(slice());
      picks.emplace_back(view_axis, checked_indices(op, key, axis, x.shape()[axis]));
      return;
    }
    require_mask_fits(op, key, x.shape(), axis);
    // A mask acts as one array of positions for each of its axes. One of rank 0 adds an axis.
    for (const Array& positions : nonzero(key.ndim() == 0 ? flattened(key) : key)) {
      basic.push_back(key.ndim() == 0 ? Index(newaxis) : Index(slice()));
      picks.emplace_back(view_axis++, positions);
    }
  }
};

}  // namespace

void require_mask_fits(std::string_view op, const Array& mask, const Shape& shape,
                       std::size_t axis) {
  bool fits_shape = axis + mask.shape().size() <= shape.size();
  for (std::size_t i = 0; fits_shape && i < mask.shape().size(); ++i)
    fits_shape = mask.shape()[i] == shape[axis + i] || mask.shape()[i] == 0;
  if (!fits_shape) {
    fail<IndexingError>(op, ": a mask of shape ", mask.shape(), " does not fit shape ", shape,
                        " from axis ", axis);
  }
}

Array masked_select(const Array& mask, const Array* values) {
  if (values != nullptr && values->kind() == ArrayKind::compressed && values->is_contiguous())
    return take(flattened(*values), masked_select(mask));
  // The mask is stored first, so that the count and the job read the same bytes.
  const Array chosen = dense(mask);
  evaluated_data(chosen);
  const std::optional<std::int64_t> count = count_small(chosen);
  return invoke(MaskedSelect{count ? *count : count_nonzero(chosen).item<std::int64_t>()}, chosen,
                values);
}

AdvancedIndex::AdvancedIndex(std::string_view op, const Array& x, const std::vector<Key>& keys) {
  const Parsed parsed(op, x, keys);
  view_ = x.index(parsed.basic);
  const Layout& layout = layout_of(view_);

  // `picked` is the shape that the index arrays broadcast to. `others` are the unpicked axes.
  Shape picked;
  Array offsets = zeros({}, {.dtype = int64, .device = x.device()});
  Dims others = axis_range(0, layout.rank());
  for (const auto& [axis, indices] : parsed.picks) {
    try {
      picked = broadcast(op, picked, indices.shape());
    } catch (const ShapeError& error) {
      fail<IndexingError>(error.what());
    }
    const Array term = layout.strides[axis] == 1 ? indices : indices * layout.strides[axis];
    offsets = axis == parsed.picks[0].first ? term : offsets + term;
    std::ignore = std::ranges::remove(others, static_cast<std::int64_t>(axis));
    others.pop_back();
  }

  // For each axis of the result, `strides` has its stride in the view, and `spread` its length in
  // `offsets`. The picked axes get the stride 0, as `offsets` already accounts for them.
  Strides strides;
  Shape spread;
  for (std::size_t i = 0; i <= others.size(); ++i) {
    for (std::size_t j = 0; i == parsed.leading && j < picked.size(); ++j) {
      shape_.push_back(picked[j]);
      spread.push_back(picked[j]);
      strides.push_back(0);
    }
    if (i == others.size()) break;
    shape_.push_back(layout.shape[others[i]]);
    spread.push_back(1);
    strides.push_back(layout.strides[others[i]]);
  }
  if (checked_size(op, shape_, x.dtype()) == 0) return;

  // Trailing axes that are contiguous in the view merge into one run, which needs only one offset.
  Shape starts = shape_;
  while (starts.size() > parsed.leading + picked.size() &&
         (starts.back() == 1 || strides.back() == run_)) {
    run_ *= starts.back();
    for (Dims* dims : {&starts, &strides, &spread}) dims->pop_back();
  }
  offsets_ = reshape(offsets, spread);
  if (starts != spread) offsets_ = offsets_ + positions(x.device(), starts, strides);
  offsets_ = dense(offsets_);
}

}  // namespace ndfuse
