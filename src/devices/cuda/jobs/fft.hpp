#pragma once

#include "devices/cuda/driver/gpu.hpp"
#include "ir/job.hpp"

namespace ndfuse::devices::cuda {

/// Queues a transform through cuFFT, whose workspace `payer` is charged for.
void run_fft(Gpu& gpu, const Job& job, ContextState& payer);
/// Drops the plans that are kept for reuse.
void trim_plans();

}  // namespace ndfuse::devices::cuda
