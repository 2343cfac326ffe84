// Finds the results that should share a pass although nobody has asked for them yet.
#pragma once

#include "graph/planner.hpp"

namespace ndfuse::graph {

/// The *companions* of a plan: named pending arrays that it does not compute, but whose work is
/// mostly steps that it computes and does not store. After `x, v = f(x, v), g(x, v)` in a loop, `v`
/// is one of a plan for `x`. Only this thread's arrays, in the plan's own context, are considered.
std::vector<Storage*> companions_of(LockedGraph& graph, const Plan& plan, const DryRun& dry_run);

}  // namespace ndfuse::graph
