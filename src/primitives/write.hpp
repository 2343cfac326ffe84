// The primitives that write to an array that exists. The graph first computes whatever still needs
// the old values.
#pragma once

#include "primitives/invoke.hpp"

namespace ndfuse {

/// Whether `value` is the very elements of `destination`, as when Python assigns the view back
/// after `x[1:] += y`. Such a write changes nothing.
inline bool is_to_itself(const Array& destination, const Array& value) {
  const Layout& to = layout_of(destination);
  const Layout& from = layout_of(value);
  return &storage_of(value) == &storage_of(destination) && from.offset == to.offset &&
         from.shape == to.shape && from.strides == to.strides;
}

/// Writes `value`, read by `strides` over the destination's shape, which is not empty. If `value`
/// is pending and has no other name, it is computed straight into the destination.
struct Write {
  const Strides& strides;

  bool run_small(const Array& destination, const Array& value) const;
  void run(const Array& destination, Array value) const;
  void run_traced(const Array& destination, Array value) const;
};

/// Writes one number, of the destination's dtype, to all its elements.
struct Fill {
  Cell value;

  bool run_small(const Array& destination) const;
  void run(const Array& destination) const;
  void run_traced(const Array& destination) const;
};

}  // namespace ndfuse
