// Work on small arrays that the calling thread does at once, with the very kernels that a pass
// would call. It needs no program, no plan and no memory but the stack's.
#pragma once

#include <array>
#include <optional>

#include "ir/program.hpp"

namespace ndfuse::ir {

/// One op, cast or copy over strided memory on the host. An input is either the very elements of
/// the output, or apart from them. No axis has length 0.
// NOLINTNEXTLINE(*-member-init): only the operands that have been added are read
struct Sweep {
  static constexpr std::size_t most_axes = 4;

  struct Operand {
    std::byte* data;
    DType dtype;
    /// In bytes. Like `extents`, they end with the last axis, whatever the rank.
    std::array<std::int64_t, most_axes> strides;
  };

  /// `shape` has at most `most_axes`.
  explicit Sweep(const Shape& shape) noexcept {  // NOLINT(*-member-init)
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      extents[most_axes - shape.size() + axis] = shape[axis];
  }

  /// Adds the output, and after it each input. `shape` broadcasts to that of the sweep.
  void add(const std::byte* data, DType own, const Shape& shape, const Strides& strides) noexcept {
    Operand& operand = add(data, own);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      operand.strides[most_axes - shape.size() + axis] =
          shape[axis] == 1 ? 0 : strides[axis] * itemsize(own);
    }
  }
  /// Adds an input of one element.
  Operand& add(const std::byte* data, DType own) noexcept {
    return operands[count++] = {const_cast<std::byte*>(data), own, {}};
  }

  /// With none, the one input is cast to the output's dtype.
  std::optional<Op> op;
  /// The inputs are cast to this for the op, and its result is cast to the output's dtype.
  DType dtype = bool_;
  std::array<std::int64_t, most_axes> extents = {1, 1, 1, 1};
  std::array<Operand, 4> operands;
  std::size_t count = 0;
};

/// A resident reduction of a matrix on the host whose columns are adjacent.
struct MatrixReduction {
  /// The most bytes of a matrix whose columns are reduced.
  static constexpr std::int64_t most_bytes = std::int64_t{32} << 10U;

  ops::Reduction reduction;
  /// A sum along rows also takes bools, and gives int64.
  DType dtype;
  /// Whether there is a result for each of the rows or for each of the columns.
  ReducedAxes::Style style;
  std::int64_t rows, cols;
  /// In bytes.
  std::int64_t row_stride;
  std::byte* in;
  std::byte* out;
};

}  // namespace ndfuse::ir
