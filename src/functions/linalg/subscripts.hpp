// What `einsum` works out before it computes: a *label* for each axis, which is a number that
// stands for its subscript, and the order in which to multiply the operands.
#pragma once

#include <array>
#include <bitset>
#include <string_view>
#include <utility>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse::linalg {

/// A set of labels. A letter's label is its ASCII code. The axes of an ellipsis have the labels 0,
/// 1 and so on, from the last axis back, so that they line up as in broadcasting.
using LabelSet = std::bitset<128>;

LabelSet set_of(const Dims& labels);

struct Subscripts {
  /// Throws unless the subscripts are well formed and fit the operands.
  Subscripts(std::string_view given, const std::vector<Array>& operands);

  /// For each operand, the label of each axis.
  std::vector<Dims> inputs;
  Dims output;
  /// The length that each label stands for. An axis of length 1 broadcasts to it.
  std::array<std::int64_t, LabelSet().size()> lengths;
};

/// The pairs to multiply, as `einsum_path` returns them. For up to 8 operands the order has the
/// fewest multiplications, and for more it starts greedily.
std::vector<std::pair<int, int>> contraction_order(const Subscripts& subscripts,
                                                   const std::vector<Array>& operands);

}  // namespace ndfuse::linalg
