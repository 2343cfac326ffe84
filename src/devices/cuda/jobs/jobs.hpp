// A GPU's code for each job, which `Gpu::run` (jobs.cpp) dispatches to. Each function queues its
// work on the stream of this thread's context.
#pragma once

#include "devices/cuda/driver/gpu.hpp"

namespace ndfuse::devices::cuda {

void queue_job(Gpu& gpu, const ScanJob& job, const Execution& execution);
void queue_job(Gpu& gpu, const SortJob& job, const Execution& execution);
void queue_job(Gpu& gpu, const SearchJob& job, const Execution& execution);
void queue_job(Gpu& gpu, const ScatterJob& job, const Execution& execution);
void queue_job(Gpu& gpu, const FftJob& job, const Execution& execution);
void queue_job(Gpu& gpu, const DenseJob& job, const Execution& execution);
void queue_job(Gpu& gpu, const SparseProductJob& job, const Execution& execution);
void queue_job(Gpu& gpu, const SparseSubstitutionJob& job, const Execution& execution);

/// Sorts as `job` says, but writes the sorted elements to `values` and their order to `positions`.
/// Either may be empty.
void queue_sort(Gpu& gpu, const SortJob& job, const Region& values, const Region& positions,
                const Execution& execution);

/// Drops the cuFFT plans that are kept for reuse.
void trim_plans();

}  // namespace ndfuse::devices::cuda
