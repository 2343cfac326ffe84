// The primitive behind every reduction. It is recorded in the graph, and so fuses.
#pragma once

#include "primitives/invoke.hpp"

namespace ndfuse {

/// Reduces `x` over `axes`, which have more than one element between them. `x` is not empty, and
/// has a dtype for which the reduction has a kernel.
struct Reduce {
  ops::Reduction reduction;
  const Dims& axes;
  bool keepdims;

  std::optional<Array> run_small(const Array& x) const;
  Array run(const Array& x) const;

  DType result_dtype(const Array& x) const {
    return ops::gives_position(reduction) ? int64 : x.dtype();
  }
  /// The result's elements lie densely, with their axes in `order`.
  Layout result_layout(const Array& x, const Dims& order) const;
};

}  // namespace ndfuse
