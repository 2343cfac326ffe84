// A GPU's code for the jobs that call NVIDIA's libraries, which `Gpu::run` (jobs.cpp) dispatches
// to. Each function queues its work on the stream of this thread's context.
#pragma once

#include "devices/cuda/driver/gpu.hpp"

namespace ndfuse::devices::cuda {

void queue_job(Gpu& gpu, const FftJob& job, const Execution& execution);
void queue_job(Gpu& gpu, const DenseJob& job, const Execution& execution);
void queue_job(Gpu& gpu, const SparseProductJob& job, const Execution& execution);
void queue_job(Gpu& gpu, const SparseSubstitutionJob& job, const Execution& execution);

/// Queues a function of kernels/jobs.hpp on `threads` threads. In its `Arguments`, `operands`
/// become `out`, `first` and `second`, and `numbers` become `length`, `inner` and `option`. Only
/// the first operand is written.
void run_step(Gpu& gpu, std::string_view function, DType dtype, std::int64_t threads,
              std::array<Region, 3> operands, std::array<std::int64_t, 3> numbers);

/// Drops the cuFFT plans that are kept for reuse.
void trim_plans();

}  // namespace ndfuse::devices::cuda
