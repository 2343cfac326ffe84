// The path for small arrays, on which recording and planning would cost more than the work.
// `invoke` takes it for operands that are *at hand*, and primitives take it through
// `record_or_run`.
#pragma once

#include <algorithm>

#include "devices/backends.hpp"
#include "primitives/autodiff/traced.hpp"

namespace ndfuse {

/// Whether this thread can read `x` directly: its elements are stored, plain and on the host, and
/// no tape has to see the op.
inline bool is_at_hand(const Array& x) {
  const graph::Storage& storage = storage_of(x);
  return !storage.pending && storage.is_plain() &&
         devices::backend_of(storage.device).kernels != nullptr && !is_traced(x);
}

inline bool is_at_hand(std::span<const Operand> operands) {
  return std::ranges::all_of(
      operands, [](const Operand& x) { return x.array() == nullptr || is_at_hand(*x.array()); });
}

/// The first element of an array that is at hand.
inline std::byte* stored_data(const Array& x) {
  graph::require_intact(storage_of(x));
  return storage_of(x).address(layout_of(x).offset);
}

/// Whether so many elements take less time to compute than to record.
inline bool is_short(std::int64_t count, DType dtype) {
  return count <= tuning.eager_elements ||
         (count <= tuning.eager_bytes && count * itemsize(dtype) <= tuning.eager_bytes);
}

/// Whether the two may share an element. Both are at hand.
bool may_overlap(const Array& a, const Array& b);

/// The result of `node`. A short loop over stored operands runs at once, as a program of its own,
/// and any other is recorded in the graph.
graph::Handle record_or_run(DType dtype, std::unique_ptr<graph::Node> node);

}  // namespace ndfuse
