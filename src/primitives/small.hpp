// The path for small arrays, on which recording and planning would cost more than the work.
// `invoke` takes it for operands that are *runs*, and primitives take it through `record_or_run`.
#pragma once

#include <algorithm>

#include "devices/backends.hpp"
#include "primitives/array_state.hpp"

namespace ndfuse {

/// Whether `x` is a run, which this thread can read directly: its elements are stored, plain and on
/// the host, and are either contiguous in C order or a vector with any stride.
inline bool is_run(const Array& x) {
  const graph::Storage& storage = storage_of(x);
  return !storage.pending && storage.is_plain() &&
         devices::backend_of(storage.device).kernels != nullptr &&
         (layout_of(x).rank() <= 1 || is_contiguous(layout_of(x)));
}

inline bool is_run(std::span<const Operand> operands) {
  return std::ranges::all_of(
      operands, [](const Operand& x) { return x.array() == nullptr || is_run(*x.array()); });
}

/// The result of `node`. A short loop over stored operands runs at once, as a program of its own,
/// and any other is recorded in the graph.
graph::Handle record_or_run(DType dtype, std::unique_ptr<graph::Node> node);

}  // namespace ndfuse
