// The primitives that compute each element by itself. They are recorded in the graph, and so fuse.
#pragma once

#include "primitives/memory.hpp"

namespace ndfuse {

/// An op of the op table, on operands that are broadcast together and cast to `dtype`. The arrays
/// among them are on one device.
struct Elementwise {
  Op op;
  DType dtype;
  /// The public function, for messages.
  std::string_view name;

  std::optional<Array> run_small(std::span<const Operand> operands) const;
  Array run(std::span<const Operand> operands) const;
  Array run_traced(std::span<const Operand> operands) const;
  /// Like `run_small`, but writes the result over the first of two operands, whose shape it has.
  bool update_small(std::span<const Operand> operands) const;
};

/// A new array with the values of `x` as `dtype`. Its axes lie in memory in the order of those of
/// `x`, unless `order` is given.
struct Cast {
  DType dtype;
  std::optional<Order> order;

  std::optional<Array> run_small(const Array& x) const;
  Array run(const Array& x) const;
  Array run_traced(const Array& x) const;
};

/// A function of the application's, on arrays of one dtype that are broadcast together.
struct TileCall {
  std::shared_ptr<const ir::TileFunction> function;

  Array run(std::span<const Array> operands) const;
};

/// The int64 array whose element (i, j, ...) is `offset + i * strides[0] + j * strides[1] + ...`.
struct Iota {
  Device device;
  const Shape& shape;
  const Strides& strides;
  std::int64_t offset;

  Array run() const;
};

/// `op` by one call of its kernel, if the operands are short arrays at hand, of one shape and dtype
/// and with no gaps. They then need no promotion, no broadcast and no rewrite.
std::optional<Array> call_kernel(Op op, std::span<const Operand> operands);

// Shorthands that invoke those primitives.

inline Array cast_copy(const Array& x, DType dtype, std::optional<Order> order = {}) {
  return invoke(Cast{dtype, order}, x);
}

/// `x` itself if it has that dtype.
inline Array as_dtype(const Array& x, DType dtype) {
  return x.dtype() == dtype ? x : cast_copy(x, dtype);
}

inline Array positions(Device device, const Shape& shape, const Strides& strides,
                       std::int64_t offset = 0) {
  return invoke(Iota{device, shape, strides, offset});
}

}  // namespace ndfuse
