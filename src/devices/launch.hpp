#pragma once

#include "core/context.hpp"
#include "core/profiler.hpp"
#include "ir/dense_job.hpp"
#include "ir/job.hpp"
#include "ir/program.hpp"
#include "ir/sparse_job.hpp"

namespace ndfuse::devices {

struct PassOptions {
  /// Whether it writes to stored arrays, which it must not leave half changed.
  bool in_place = false;
  /// Where its result was recorded.
  profiler::ScopePath scope = nullptr;
};

/// The context whose settings hold for work that this thread does on arrays of `owner`: the one
/// that it has selected, or outside any scope, the owner.
ContextState& governor_for(ContextState& owner);

/// Every program runs through here, which is where it is logged, profiled and cancelled.
void run_pass(const ir::Program& program, ContextState& owner, const PassOptions& options);
/// The same for a job of this thread's context.
void run_job(const ir::Job& job);
void run_job(const ir::DenseJob& job);
void run_job(const ir::SparseJob& job);

}  // namespace ndfuse::devices
