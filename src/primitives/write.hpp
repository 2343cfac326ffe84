// The primitives that write to an array that exists. The graph first computes whatever still needs
// the old values.
#pragma once

#include "primitives/invoke.hpp"

namespace ndfuse {

/// Writes `value`, read by `strides` over the destination's shape, which is not empty. If `value`
/// is pending and has no other name, it is computed straight into the destination.
struct Write {
  const Strides& strides;

  bool run_small(const Array& destination, const Array& value) const;
  void run(const Array& destination, Array value) const;
};

/// Writes one number, of the destination's dtype, to all its elements.
struct Fill {
  Cell value;

  void run(const Array& destination) const;
};

}  // namespace ndfuse
