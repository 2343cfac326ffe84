#pragma once

#include <cstdint>
#include <string>

// What this process may use of the machine. `root` is where /proc and /sys are found.
namespace ndfuse {

/// The processors of its affinity mask, within its control groups' quotas.
int available_processors(const std::string& root = "");

/// The machine's bytes of memory, within its control groups' limits.
std::int64_t available_memory(const std::string& root = "");

}  // namespace ndfuse
