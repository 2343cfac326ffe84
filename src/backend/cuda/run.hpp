#pragma once

#include "backend/backend.hpp"
#include "backend/job.hpp"

namespace ndfuse::backend::cuda {

/// Queues a program on its GPU, on the stream of this thread's context. It waits for it only if
/// others can touch its memory, or a switch calls for that.
void run(const Program& program, const Execution& execution);
void run_job(const Job& job, const Execution& execution);

}  // namespace ndfuse::backend::cuda
