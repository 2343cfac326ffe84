#pragma once

#include "ir/backend.hpp"
#include "ir/dense_job.hpp"
#include "ir/job.hpp"
#include "ir/sparse_job.hpp"

namespace ndfuse::devices::cuda {

/// Queues a program on its GPU, on the stream of this thread's context. It waits for it only if
/// others can touch its memory, or a switch calls for that.
void run(const Program& program, const Execution& execution);
void run_job(const Job& job, const Execution& execution);
void run_dense(const DenseJob& job, const Execution& execution);
void run_sparse(const SparseJob& job, const Execution& execution);

class Gpu;
/// Queues one of the steps in kernels/jobs.hpp. It writes the first operand.
void run_step(Gpu& gpu, std::string_view function, DType dtype, std::int64_t threads,
              std::array<Job::Operand, 3> operands, std::array<std::int64_t, 3> numbers);

}  // namespace ndfuse::devices::cuda
