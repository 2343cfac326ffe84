// Evaluates an op that was recorded in case it would fuse, and has turned out to stand alone. Over
// arrays that fit the cache, a plan and a pass would take as long as the op.
#pragma once

#include "graph/node.hpp"

namespace ndfuse::graph {

/// Whether `node`, which gives `dtype`, would be such an op if it were evaluated by itself. The
/// caller holds the graph lock.
bool could_run_alone(const Node& node, DType dtype);

/// Stores `storage` by a `Sweep` or a `MatrixReduction`, if it `may_run_alone` and that still suits
/// it. Returns whether it did. Call it without the lock.
bool try_to_run_alone(Storage& storage);

}  // namespace ndfuse::graph
