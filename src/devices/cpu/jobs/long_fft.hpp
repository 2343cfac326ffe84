#pragma once

#include "devices/cpu/jobs/team.hpp"

namespace ndfuse::devices::cpu {

/// Whether the rows outgrow the cache, and have factors that split them well.
bool suits_long_fft(const FftJob& job);

/// Runs such a job as short transforms.
void run_long_fft(const FftJob& job, const Team& team);

}  // namespace ndfuse::devices::cpu
