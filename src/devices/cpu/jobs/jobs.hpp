#pragma once

#include "ir/backend.hpp"
#include "ir/job.hpp"

namespace ndfuse::backend::cpu {

void run_job(const Job& job, const Execution& execution);

}  // namespace ndfuse::backend::cpu
