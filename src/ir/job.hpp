// A job is any work that is no fused loop, such as a sort or a factorisation. A primitive makes one
// from stored arrays, and the device's back end runs it at once.
#pragma once

#include <functional>
#include <variant>

#include "ir/array_jobs.hpp"
#include "ir/contraction_job.hpp"
#include "ir/dense_job.hpp"
#include "ir/recurrence_job.hpp"
#include "ir/sparse_jobs.hpp"

namespace ndfuse::ir {

/// A kernel of the application's own, which `queue` launches.
struct UserKernelJob {
  Summary described;
  std::function<void()> queue;

  Summary summary() const { return described; }
};

using Job =
    std::variant<GatherJob, PickJob, ScatterJob, MaskedSelectJob, ScanJob, SortJob, SearchJob,
                 InterpolationJob, FftJob, SmallProductJob, DenseJob, ContractionJob, RecurrenceJob,
                 SparseProductJob, SparseSubstitutionJob, SparseFactorJob, SparseSolveJob,
                 SparseMatmulJob, IncompleteLuJob, OrderingJob, UserKernelJob>;

}  // namespace ndfuse::ir
