#pragma once

#include <array>
#include <bitset>
#include <string_view>
#include <utility>
#include <vector>

#include "ndfuse/array.hpp"

// What `einsum` works out before it computes.
namespace ndfuse::linalg {

/// A letter's label is its code. Those of an ellipsis's axes count from 0, from its last.
using LabelSet = std::bitset<128>;

LabelSet set_of(const Dims& labels);

struct Subscripts {
  /// Throws unless they are well formed and fit the operands.
  Subscripts(std::string_view given, const std::vector<Array>& operands);

  /// For each operand, the label of each axis.
  std::vector<Dims> inputs;
  Dims output;
  /// Of each label. An axis of length 1 broadcasts to it.
  std::array<std::int64_t, LabelSet().size()> lengths;
};

/// The order of least multiplications for a few operands, and for more a greedy one. See
/// `einsum_path`.
std::vector<std::pair<int, int>> contraction_order(const Subscripts& subscripts,
                                                   const std::vector<Array>& operands);

}  // namespace ndfuse::linalg
