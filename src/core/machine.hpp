// How much of the machine this process may use, which decides the default number of threads and the
// pool's cap. `root` is the folder in which /proc and /sys are found.
#pragma once

#include <cstdint>
#include <string>

namespace ndfuse {

/// The number of processors in the process's affinity mask, within its control groups' quotas.
int available_processors(const std::string& root = "");

/// The machine's bytes of memory, within its control groups' limits.
std::int64_t available_memory(const std::string& root = "");

}  // namespace ndfuse
