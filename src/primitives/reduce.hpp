// The primitive behind every reduction. It is recorded in the graph, and so fuses.
#pragma once

#include "primitives/invoke.hpp"

namespace ndfuse {

/// Reduces `x` over `axes`, the product of whose lengths is more than 1. `x` is not empty, and has
/// a dtype for which the reduction has a kernel.
struct Reduce {
  ops::Reduction reduction;
  const Dims& axes;
  bool keepdims;

  std::optional<Array> run_small(const Array& x) const;
  Array run(const Array& x) const;
  Array run_traced(const Array& x) const;

  DType result_dtype(const Array& x) const {
    return ops::gives_position(reduction) ? int64 : x.dtype();
  }

  /// The loop over an operand, which follows its order in memory.
  struct Loop {
    /// The operand's axes that are longer than 1, outermost first.
    Dims kept;
    Dims reduced;
    ir::ReducedAxes order;
    /// It is dense over `kept`.
    Layout result;
  };
  Loop loop_over(const Layout& layout) const;
};

/// How many elements of `x` are not zero, if it is small enough for this thread to count at once.
std::optional<std::int64_t> count_small(const Array& x);

}  // namespace ndfuse
