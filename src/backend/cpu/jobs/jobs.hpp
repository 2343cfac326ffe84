#pragma once

#include "backend/backend.hpp"
#include "backend/job.hpp"

namespace ndfuse::backend::cpu {

void run_job(const Job& job, const Execution& execution);

}  // namespace ndfuse::backend::cpu
