#pragma once

#include <optional>
#include <span>

#include "graph/node.hpp"
#include "graph/record.hpp"
#include "primitives/array_state.hpp"

// From arrays to graph nodes.
namespace ndfuse {

/// Reads `x` broadcast to `shape`.
graph::Input input_of(const Array& x, const Shape& shape);
graph::Input constant_input(const Cell& value, DType dtype);

/// Records an op, or with none a cast, of inputs whose maps are over `shape`. The result has the
/// inputs' order unless one is given.
Array record_elementwise(Device device, std::optional<Op> op, DType dtype, const Shape& shape,
                         std::span<graph::Input> inputs, std::optional<Order> order = {});

/// A new array with the values of `x` as `dtype`.
Array cast_copy(const Array& x, DType dtype, std::optional<Order> order = {});

inline Array as_dtype(const Array& x, DType dtype) {
  return x.dtype() == dtype ? x : cast_copy(x, dtype);
}

/// A new array on another device. It has the values and the order of `x`.
Array transferred(const Array& x, Device device);

inline Array on_device(const Array& x, Device device) {
  return x.device() == device ? x : transferred(x, device);
}

/// The int64 array whose elements are `offset` plus their index times `strides`.
Array positions(Device device, const Shape& shape, const Strides& strides, std::int64_t offset = 0);

/// The result of `body`, whose ops act as one.
template <class Body>
Array compound(const Body& body) {
  const graph::CompoundOp scope;
  Array result = body();
  scope.finish(storage_of(result));
  return result;
}

}  // namespace ndfuse
