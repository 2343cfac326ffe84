#pragma once

#include <memory>

#include "graph/deferral.hpp"
#include "graph/evaluate.hpp"

namespace ndfuse::graph {

/// Stored, with unspecified values.
Handle allocate(Device device, DType dtype, std::int64_t size);
/// Someone else's memory, exposed for good. `owner` keeps `bytes` alive.
Handle adopt(Device device, std::byte* data, DType dtype, std::shared_ptr<const void> owner,
             std::int64_t bytes);
/// Compressed elements, which are never written.
Handle adopt(std::shared_ptr<const ir::CompressedBlocks> blocks, DType dtype, std::int64_t bytes);

/// The result of `node`. It is pending, unless fusion is off or it reads exposed memory.
Handle record(DType dtype, std::unique_ptr<Node> node);
/// The same, and always pending: for a caller that computes it before returning.
Handle record_pending(DType dtype, std::unique_ptr<Node> node);

/// Computes a node whose inputs are all stored, outside the graph.
void run_at_once(const Node& node, const Destination& destination);

/// What one thread's open `CompoundOp` has put off. Its address also tells threads apart.
struct Recorder {
  int compound_depth = 0;
  bool compound_must_finish = false;
  bool compound_reads_exposed = false;
};

inline constinit thread_local Recorder recorder;

/// Makes the ops recorded on this thread, while it is alive, count as one: they fuse with each
/// other even where each would otherwise have to finish at once.
class CompoundOp {
 public:
  CompoundOp() noexcept {
    if (state_.compound_depth++ == 0)
      state_.compound_must_finish = state_.compound_reads_exposed = false;
  }
  CompoundOp(const CompoundOp&) = delete;
  CompoundOp& operator=(const CompoundOp&) = delete;
  ~CompoundOp() { --state_.compound_depth; }

  /// Does for `result` what any of the ops would have had to do before it returned.
  void finish(Storage& result) const {
    if (state_.compound_depth > 1) return;
    if (state_.compound_must_finish) evaluate(result);
    else if (state_.compound_reads_exposed) stop_reading_exposed(result);
  }

 private:
  Recorder& state_ = recorder;
};

}  // namespace ndfuse::graph
