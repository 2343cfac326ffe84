#pragma once

#include "ir/backend.hpp"
#include "ir/dense_job.hpp"

namespace ndfuse::devices::cpu {

/// ndfuse's own kernels are those of `backend`'s instruction set.
void run_dense(const DenseJob& job, const Backend& backend, const Execution& execution);

}  // namespace ndfuse::devices::cpu
