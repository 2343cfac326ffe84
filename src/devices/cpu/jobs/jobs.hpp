// The CPU's code for each kind of job. Each function leases the threads that its job is worth.
#pragma once

#include "core/team.hpp"
#include "ir/job.hpp"

namespace ndfuse::devices::cpu {

struct Kernels;

void run_job(const GatherJob& job, const Execution& execution);
void run_job(const ScatterJob& job, const Execution& execution);
void run_job(const MaskedSelectJob& job, const Execution& execution);
void run_job(const ScanJob& job, const Execution& execution);
void run_job(const SortJob& job, const Execution& execution);
void run_job(const SearchJob& job, const Execution& execution);
void run_job(const ir::InterpolationJob& job, const Execution& execution);
void run_job(const FftJob& job, const Execution& execution);
void run_job(const DenseJob& job, const Kernels& kernels, const Execution& execution);
void run_job(const ir::ContractionJob& job, const Kernels& kernels, const Execution& execution);
void run_job(const ir::RecurrenceJob& job, const Kernels& kernels, const Execution& execution);
void run_job(const SparseProductJob& job, const Execution& execution);
void run_job(const SparseSubstitutionJob& job, const Execution& execution);
void run_job(const SparseFactorJob& job, const Execution& execution);
void run_job(const SparseSolveJob& job, const Execution& execution);
void run_job(const SparseMatmulJob& job, const Execution& execution);
void run_job(const IncompleteLuJob& job, const Execution& execution);
void run_job(const OrderingJob& job, const Execution& execution);
inline void run_job(const UserKernelJob& job, const Execution& /*execution*/) { job.queue(); }

/// The work of one element, in additions, from which a job's threads are chosen. An element is
/// cheap if it is only moved or added, and dear if it is compared or multiplied several times.
inline constexpr int cheap_work = 4;
inline constexpr int dear_work = 12;

/// Calls `visit(T{})` with the type of `dtype`, which must be among `choices`.
template <DType... choices, class Visit>
void with_type(DType dtype, const Visit& visit) {
  ((dtype == choices ? visit(Native<choices>{}) : void()), ...);
}

}  // namespace ndfuse::devices::cpu
