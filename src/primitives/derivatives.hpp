// The derivative of each op of the op table.
#pragma once

#include <array>

#include "ndfuse/array.hpp"

namespace ndfuse::autodiff {

/// One op's values in a backward pass. Only those that its `Derivative` names are set.
struct Point {
  /// The first two operands.
  Array x, y;
  Array result;
  /// The cotangent of the result.
  Array g;
};

struct Derivative {
  enum Reads : std::uint8_t { nothing = 0, x = 1, y = 2, both = 3, result = 4 };

  /// The cotangent of one operand, from the values that it `reads`. Null if that is always zero.
  struct Partial {
    unsigned reads = nothing;
    Array (*cotangent)(const Point& at) = nullptr;
  };

  Partial of_x = {}, of_y = {}, of_third = {};

  const Partial& of(std::size_t operand) const noexcept {
    return *std::array{&of_x, &of_y, &of_third}[operand];
  }
};

/// `dtype` is the one in which the op computes.
Derivative derivative_of(Op op, DType dtype);

/// The chain rule's product of a `slope` and a cotangent. Where the cotangent is 0 it is 0, even if
/// the slope is not finite.
Array chained(const Array& slope, const Array& g);

/// The square root of a sum of squares. Its slope at 0 counts as 0, as that of `abs` does.
Array root_of_squares(const Array& squares);

/// For each element, the product of the others along the last axis. It divides by nothing.
Array products_of_others(const Array& factors);

}  // namespace ndfuse::autodiff
