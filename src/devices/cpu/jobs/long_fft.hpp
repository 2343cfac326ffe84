// The FFT job's way with rows of 4 MB or more, which it splits into transforms that fit the cache.
#pragma once

#include "devices/cpu/jobs/jobs.hpp"

namespace ndfuse::devices::cpu {

/// Whether the rows outgrow the cache, and have factors that split them well.
bool suits_long_fft(const FftJob& job);

/// Runs a job for which `suits_long_fft` holds, as many short transforms.
void run_long_fft(const FftJob& job, const Team& team);

}  // namespace ndfuse::devices::cpu
