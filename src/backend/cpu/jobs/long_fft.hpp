#pragma once

#include "backend/cpu/jobs/crew.hpp"
#include "backend/cpu/jobs/fft_module.hpp"

namespace ndfuse::backend::cpu {

/// Whether the rows outgrow the cache, and have factors that split them well.
bool suits_long_fft(const Job& job);

/// Runs such a job as short transforms. It is false if one of them had no plan.
bool run_long_fft(const Job& job, const Crew& crew, fft_module::Transform* transform);

}  // namespace ndfuse::backend::cpu
