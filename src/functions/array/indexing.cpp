// The public functions that read or write elements by index arrays or masks. Most go through
// `AdvancedIndex`. An index that is a single mask has quicker paths.

#include "elementwise/kernel.hpp"
#include "functions/array/advanced_index.hpp"

namespace ndfuse {
namespace {

/// The mask, if `keys` is one mask and nothing else. Otherwise null.
const Array* lone_mask(std::string_view op, const Array& x, const std::vector<Key>& keys) {
  const Array* mask = keys.size() == 1 ? std::get_if<Array>(&keys[0].entry()) : nullptr;
  if (mask == nullptr || mask->dtype() != bool_) return nullptr;
  require_on(op, *mask, x.device());
  require_mask_fits(op, *mask, x.shape(), 0);
  return mask;
}

/// The arrays of an index that has nothing else, for `Pick`. It is empty for any other index.
class OnlyArrays {
 public:
  explicit OnlyArrays(const std::vector<Key>& keys) {
    if (keys.size() > arrays_.size()) return;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      arrays_[i] = std::get_if<Array>(&keys[i].entry());
      if (arrays_[i] == nullptr) return;
    }
    count_ = keys.size();
  }

  explicit operator bool() const noexcept { return count_ > 0; }
  Pick pick() const noexcept { return {std::span(arrays_).first(count_)}; }

 private:
  std::array<const Array*, Pick::most_axes> arrays_ = {};
  std::size_t count_ = 0;
};

/// `value` as an array with the dtype and device of `x`. Throws unless it can be written to `x`.
Array values_for(std::string_view op, const Array& x, const Operand& value) {
  require_writable(op, x);
  if (const Array* given = value.array()) {
    require_on(op, *given, x.device());
    ops::require_castable(op, given->dtype(), x.dtype());
  }
  return as_array(value, x.device(), x.dtype());
}

/// The index, with the axes of a lone mask merged into one, if that can be a view. The mask's
/// positions then need not be split among axes.
AdvancedIndex merged_index(std::string_view op, const Array& x, const std::vector<Key>& keys) {
  const Array* const mask = lone_mask(op, x, keys);
  if (mask == nullptr || mask->ndim() < 2 || mask->size() == 0 || x.size() == 0)
    return {op, x, keys};
  Shape shape = {mask->size()};
  for (int axis = mask->ndim(); axis < x.ndim(); ++axis) shape.push_back(x.shape(axis));
  if (!reshaped_strides(layout_of(x), shape)) return {op, x, keys};
  return {op, reshape(x, shape), {flattened(*mask)}};
}

void scatter(std::string_view op, bool adds, const Array& x, const std::vector<Key>& keys,
             Array values) {
  const AdvancedIndex index = merged_index(op, x, keys);
  while (values.shape().size() > index.shape().size() && values.shape()[0] == 1) values = values(0);
  if (broadcast(op, values.shape(), index.shape()) != index.shape()) {
    fail<ShapeError>(op, ": shape ", values.shape(), " does not broadcast to the selection's ",
                     index.shape());
  }
  index.write(adds, values);
}

}  // namespace

Selection get_at(const Array& x, const std::vector<Key>& keys) {
  return Selection(invoke("get_at", {x}, [&] {
    if (const OnlyArrays arrays(keys); arrays) {
      if (std::optional<Array> picked = arrays.pick().read(x)) return std::move(*picked);
    }
    const Array* mask = lone_mask("index", x, keys);
    return mask != nullptr && mask->ndim() == x.ndim() ? masked_select(*mask, &x)
                                                       : merged_index("index", x, keys).read();
  }));
}

void set_at(Writable destination, const std::vector<Key>& keys, const Operand& value) {
  const Array& x = destination;
  const ApiCall call("set_at", x, value);
  const graph::CompoundOp unfinished;
  const Array values = values_for("set_at", x, value);
  if (const OnlyArrays arrays(keys); arrays && arrays.pick().write(x, values)) return;
  const Array* mask = lone_mask("set_at", x, keys);
  if (mask == nullptr || mask->size() == 0 || values.ndim() > 0)
    return scatter("set_at", false, x, keys, values);
  // One value under a mask needs no offsets: it is a single fused pass over `x`.
  Shape shape = mask->shape();
  while (shape.size() < x.shape().size()) shape.push_back(1);
  evaluated_data(x);
  x.assign(where(reshape(*mask, shape), values, x));
}

void add_at(Writable destination, const std::vector<Key>& keys, const Operand& value) {
  const Array& x = destination;
  const ApiCall call("add_at", x, value);
  const graph::CompoundOp unfinished;
  const DType sum = value.array() != nullptr ? result_type(x.dtype(), value.array()->dtype())
                                             : result_type(x.dtype(), value.scalar());
  if (x.dtype() == bool_ || !casts_within_kind(sum, x.dtype())) {
    fail<DTypeError>("add_at: sums of ", sum, " cannot be kept in ", x.dtype(), "; use astype");
  }
  scatter("add_at", true, x, keys, values_for("add_at", x, value));
}

Array take(const Array& x, const Array& indices, const OptionalAxis& options) {
  return invoke("take", {x, indices}, [&] {
    require_integers("take", "indices", indices.dtype());
    const Array source = options.axis ? x : flattened(x);
    const std::size_t axis =
        normalize_axis("take", options.axis.value_or(0), source.shape().size());
    if (axis == 0) {
      if (std::optional<Array> picked = Pick{std::array{&indices}}.read(source))
        return std::move(*picked);
    }
    std::vector<Key> keys(axis, slice());
    keys.emplace_back(indices);
    return AdvancedIndex("take", source, keys).read();
  });
}

Array take_along_axis(const Array& x, const Array& indices, const LastAxis& options) {
  return invoke("take_along_axis", {x, indices}, [&] {
    const std::size_t rank = x.shape().size();
    const std::size_t chosen = normalize_axis("take_along_axis", options.axis, rank);
    require_integers("take_along_axis", "indices", indices.dtype());
    if (indices.ndim() != x.ndim()) {
      fail<ShapeError>("take_along_axis: indices of shape ", indices.shape(),
                       " differ in rank from ", x.shape());
    }
    std::vector<Key> keys;
    keys.reserve(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      keys.emplace_back(axis == chosen ? indices
                                       : positions_along(x.device(), x.shape()[axis], axis, rank));
    }
    return AdvancedIndex("take_along_axis", x, keys).read();
  });
}

std::vector<Array> nonzero(const Array& x) {
  const ApiCall call("nonzero", x);
  if (x.ndim() == 0) fail<ShapeError>("nonzero: an array of rank 0 has no positions");
  // The flat positions are split into one index for each axis, from the last axis to the first.
  Array rest = masked_select(as_dtype(x, bool_));
  std::vector<Array> found(x.shape().size());
  for (std::size_t axis = found.size() - 1; axis > 0; --axis) {
    const Array outer = floor_divide(rest, x.shape()[axis]);
    evaluated_data(outer);
    found[axis] = rest - (outer * x.shape()[axis]);
    rest = outer;
  }
  found[0] = rest;
  return found;
}

}  // namespace ndfuse
