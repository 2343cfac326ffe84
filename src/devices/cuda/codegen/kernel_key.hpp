#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <vector>

#include "ir/program.hpp"

namespace ndfuse::devices::cuda {

/// How an operand steps along the loop's last axis.
enum class Pace : std::uint8_t { still, adjacent, strided };

/// All that a kernel's text depends on. Sizes, strides, addresses and scalars are arguments.
///
/// The parameters are the geometry, the extents, and then those of each step and each store: an
/// address, offset or value, and the strides.
struct Form {
  enum class Style : std::uint8_t { elementwise, resident, streamed };

  struct Value {
    Step::Kind kind = Step::Kind::constant;
    DType dtype = bool_;
    Op op = Op::where;
    ops::Reduction reduction = ops::Reduction::sum;
    Pace pace = Pace::still;
    /// Whether it is the same all along the reduced axes.
    bool per_result = false;
    std::array<int, 3> args = {-1, -1, -1};

    friend auto operator<=>(const Value&, const Value&) = default;
  };

  struct Output {
    int value = 0;
    Pace pace = Pace::strided;
    bool per_result = false;

    friend auto operator<=>(const Output&, const Output&) = default;
  };

  Style style = Style::elementwise;
  /// Whether indices need 64 bits.
  bool wide = false;
  /// The adjacent elements that a thread takes at a time.
  int pack = 1;
  int kept_rank = 0;
  int rank = 0;
  std::vector<Value> values;
  std::vector<Output> outputs;

  friend auto operator<=>(const Form&, const Form&) = default;
};

}  // namespace ndfuse::devices::cuda
