// Lets a pass write its result over an input that nothing else can reach, as `softmax(matmul(a,
// b))` does over the product.
#pragma once

#include "graph/planner.hpp"

namespace ndfuse::graph {

/// Whether `store` might overwrite an element before the program has loaded it. A load through the
/// very view that is stored is safe, since each point reads its element before it writes it.
bool clobbers_a_load(const Program& program, const Binding& store);

/// If the plan's one output can take the buffer of one of its sources, aims the store there, and
/// returns that source. Call it under the graph lock. Such a pass cannot be cancelled, so a long
/// one gets a buffer of its own unless it has to be `frugal`.
Storage* aim_at_spent_source(Plan& plan, bool frugal);

}  // namespace ndfuse::graph
