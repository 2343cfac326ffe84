// The entrance to the graph. Primitives come here to make storage: allocated, adopted from outside,
// or pending on a node.
#pragma once

#include <memory>

#include "graph/deferral.hpp"
#include "graph/evaluate.hpp"

namespace ndfuse::graph {

/// New stored storage of `size` elements with unspecified values, which this thread's context pays
/// for.
Handle allocate(Device device, DType dtype, std::int64_t size);
/// Storage over someone else's memory, which stays exposed for good. `owner`, if there is one,
/// keeps `bytes` of memory alive.
Handle adopt(Device device, std::byte* data, DType dtype, std::shared_ptr<const void> owner,
             std::int64_t bytes);
/// Storage over compressed elements, which are never written. `blocks` keeps `bytes` alive.
Handle adopt(std::shared_ptr<const ir::CompressedBlocks> blocks, DType dtype, std::int64_t bytes);

/// Adds `node` to the graph, and gives its result. That is pending, unless fusion is off or the
/// node reads exposed storage outside a deferred scope: see `stop_reading_exposed`. Inside a
/// `CompoundOp` it is always pending.
Handle record(DType dtype, std::unique_ptr<Node> node);
/// Like `record`, but the result is always pending: for a caller that computes it before returning.
/// Both may first evaluate other storage, to keep pending work within the bounds of bounds.hpp.
Handle record_pending(DType dtype, std::unique_ptr<Node> node);

/// Computes a node whose inputs are all stored, as a program of its own that bypasses the graph and
/// the planner. The pass cannot be cancelled.
void run_at_once(const Node& node, const Destination& destination);

/// Makes the ops recorded on this thread, while it is alive, count as one. They fuse with each
/// other even where each would otherwise have to finish at once, because fusion is off or it reads
/// exposed storage. These nest, and only the outermost has any effect.
class CompoundOp : Noncopyable {
 public:
  CompoundOp() noexcept {
    if (state_.compound_depth++ == 0)
      state_.compound_must_finish = state_.compound_reads_exposed = false;
  }
  ~CompoundOp() { --state_.compound_depth; }

  /// Does for `result` what the ops put off: evaluates it, or has it stop reading exposed storage.
  void finish(Storage& result) const {
    if (state_.compound_depth > 1) return;
    if (state_.compound_must_finish) evaluate(result);
    else if (state_.compound_reads_exposed) stop_reading_exposed(result);
  }

 private:
  ThreadState& state_ = thread_state();
};

}  // namespace ndfuse::graph
