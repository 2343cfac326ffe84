// `Pick`, which checks each index as it uses it, and so needs no array of offsets.
#include <cstring>

#include "graph/write.hpp"
#include "primitives/indexing.hpp"

namespace ndfuse {
namespace {

/// Up to this size, a second thread would not gain what the general path costs.
constexpr std::int64_t most_elements = 32768;

/// The first `axes` axes of an array, with their indices.
template <std::size_t axes>
struct Picked {
  Picked(const Pick& pick, const Layout& layout) {
    for (std::size_t axis = 0; axis < axes; ++axis) {
      each[axis] = {reinterpret_cast<const std::int64_t*>(stored_data(*pick.indices[axis])),
                    layout.shape[axis], layout.strides[axis]};
    }
  }

  /// Calls `visit(i, offset)` for each pick, and returns false at the first that is out of range.
  template <class Visit>
  bool for_each(std::int64_t count, const Visit& visit) const {
    const auto own = each;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count; ++i) {
      std::int64_t offset = 0;
      for (const auto& [indices, extent, stride] : own) {
        std::uint64_t index = indices[i];
        if (index >= static_cast<std::uint64_t>(extent)) [[unlikely]] {
          index += extent;
          if (index >= static_cast<std::uint64_t>(extent)) return false;
        }
        offset += static_cast<std::int64_t>(index) * stride;
      }
      visit(i, offset);
    }
    return true;
  }

  struct Axis {
    const std::int64_t* indices;
    std::int64_t extent;
    std::int64_t stride;
  };
  std::array<Axis, axes> each = {};
};

/// The shape that is picked, which is `count` runs of `run` adjacent elements.
struct Selected {
  Shape shape;
  std::int64_t count = 0;
  std::int64_t run = 1;
};

/// Returns false unless the indices have one shape, and each pick is a run.
bool describe(const Pick& pick, const Array& x, Selected& selected) {
  const Layout& layout = layout_of(x);
  if (pick.indices.size() > layout.rank()) return false;
  selected.shape = layout_of(*pick.indices[0]).shape;
  for (const Array* indices : pick.indices.subspan(1)) {
    if (layout_of(*indices).shape != selected.shape) return false;
  }
  selected.count = product(selected.shape);
  for (std::size_t axis = layout.rank(); axis-- > pick.indices.size();) {
    if (layout.shape[axis] != 1 && layout.strides[axis] != selected.run) return false;
    selected.run *= layout.shape[axis];
  }
  for (std::size_t axis = pick.indices.size(); axis < layout.rank(); ++axis)
    selected.shape.push_back(layout.shape[axis]);
  return selected.shape.size() <= max_rank && selected.count > 0 && selected.run > 0;
}

bool describe_small(const Pick& pick, const Array& x, Selected& selected) {
  if (!may_run_small(x) || tuning.eager_elements == 0) return false;
  for (const Array* indices : pick.indices) {
    if (storage_of(*indices).dtype != int64 || !is_at_hand(*indices) ||
        !is_contiguous(layout_of(*indices)))
      return false;
  }
  return describe(pick, x, selected) && selected.count <= most_elements &&
         selected.run <= most_elements && selected.count * selected.run <= most_elements;
}

/// The host then waits once, for the gather itself, and no pass goes over the indices before it.
[[gnu::noinline]] std::optional<Array> read_on_gpu(const Pick& pick, const Array& x) {
  Selected selected;
  const auto suits = [&](const Array* indices) {
    return indices->device() == x.device() && is_integer(indices->dtype()) &&
           indices->dtype() != uint64;
  };
  if (is_traced(x) || !storage_of(x).is_plain() || x.size() == 0 ||
      !std::ranges::all_of(pick.indices, suits) || !describe(pick, x, selected))
    return {};
  Array result = empty_on(x, selected.shape, x.dtype());
  JobOperands bind(x.device());
  bool strayed = false;
  ir::PickJob job = {x.dtype(), selected.count, selected.run, bind.as_is(result), bind.as_is(x),
                     {},        strayed};
  std::array<Array, Pick::most_axes> indices;
  for (std::size_t axis = 0; axis < pick.indices.size(); ++axis) {
    indices[axis] = dense(as_dtype(*pick.indices[axis], int64));
    job.axes[axis] = {bind.as_is(indices[axis]), x.shape()[axis], layout_of(x).strides[axis]};
  }
  bind.launch(job);
  return strayed ? std::nullopt : std::optional(std::move(result));
}

/// Returns `body(picked, bytes)`, where `bytes` are those of a run. The commonest cases are
/// compiled for their constants.
template <class Body>
bool with_picks(const Pick& pick, const Array& x, std::int64_t run, const Body& body) {
  const std::int64_t bytes = run * itemsize(storage_of(x).dtype);
  const auto with_axes = [&](const auto& picked) {
    if (bytes == 8) return body(picked, std::integral_constant<std::int64_t, 8>());
    if (bytes == 4) return body(picked, std::integral_constant<std::int64_t, 4>());
    return bytes == 1 ? body(picked, std::integral_constant<std::int64_t, 1>())
                      : body(picked, bytes);
  };
  if (pick.indices.size() == 1) return with_axes(Picked<1>(pick, layout_of(x)));
  if (pick.indices.size() == 2) return with_axes(Picked<2>(pick, layout_of(x)));
  return body(Picked<Pick::most_axes>(pick, layout_of(x)), bytes);
}

}  // namespace

std::optional<Array> Pick::read(const Array& x) const {
  Selected selected;
  if (!describe_small(*this, x, selected))
    return devices::capabilities_of(x.device()).is_asynchronous ? read_on_gpu(*this, x)
                                                                : std::nullopt;
  Array result = dense_on(x, selected.shape, storage_of(x).dtype);
  const auto copy = [&, out = storage_of(result).data, in = stored_data(x),
                     item = itemsize(storage_of(x).dtype)](const auto& picked, auto bytes) {
    return picked.for_each(selected.count, [=](std::int64_t i, std::int64_t offset) {
      std::memcpy(out + (i * bytes), in + (offset * item), bytes);
    });
  };
  return with_picks(*this, x, selected.run, copy) ? std::optional(std::move(result)) : std::nullopt;
}

bool Pick::write(const Array& x, const Array& values) const {
  Selected selected;
  if (!describe_small(*this, x, selected) || !is_at_hand(values) || may_overlap(x, values) ||
      std::ranges::any_of(indices, [&](const Array* each) { return may_overlap(x, *each); }))
    return false;
  const Layout& given = layout_of(values);
  const bool is_one = given.rank() == 0 && selected.run == 1;
  if (!is_one && (given.shape != selected.shape || !is_contiguous(given))) return false;
  const auto copy = [&, out = stored_data(x), in = stored_data(values),
                     item = itemsize(storage_of(x).dtype)](const auto& picked, auto bytes) {
    if (!picked.for_each(selected.count, [](std::int64_t /*i*/, std::int64_t /*offset*/) {}))
      return false;
    graph::prepare_write(storage_of(x), layout_of(x));
    const std::int64_t step = is_one ? 0 : std::int64_t{bytes};
    return picked.for_each(selected.count, [=](std::int64_t i, std::int64_t offset) {
      std::memcpy(out + (offset * item), in + (i * step), bytes);
    });
  };
  return with_picks(*this, x, selected.run, copy);
}

}  // namespace ndfuse
