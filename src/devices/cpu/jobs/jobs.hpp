#pragma once

#include "ir/backend.hpp"
#include "ir/job.hpp"

namespace ndfuse::devices::cpu {

void run_job(const Job& job, const Execution& execution);

}  // namespace ndfuse::devices::cpu
