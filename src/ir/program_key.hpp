// The key by which compiled code for a program is cached: the program's structure without its
// data. Programs that differ only in addresses, lengths, scalars and the values of their strides
// have equal keys.
#pragma once

#include "ir/program.hpp"

namespace ndfuse::ir {

/// How an operand steps along the loop's last axis.
enum class StrideKind : std::uint8_t { zero, unit, other };

struct ProgramKey {
  /// A step, with how it varies over the loop.
  struct Value : Step {
    StrideKind stride = StrideKind::zero;
    /// Whether it is the same all along the reduced axes.
    bool per_result = true;

    friend bool operator==(const Value&, const Value&) = default;
  };

  /// A store of the step `value`.
  struct Output {
    int value;
    StrideKind stride;
    bool per_result;

    friend bool operator==(const Output&, const Output&) = default;
  };

  ProgramKey() = default;
  /// `program` has at least one axis, and its axes are in the order in which they will be looped.
  explicit ProgramKey(const Program& program);

  std::size_t hash() const noexcept;
  friend bool operator==(const ProgramKey&, const ProgramKey&) = default;

  ReducedAxes::Style style = ReducedAxes::Style::none;
  int kept_rank = 0;
  int rank = 0;
  /// One for each step of the program, in its order.
  std::vector<Value> values;
  std::vector<Output> outputs;
};

}  // namespace ndfuse::ir
