#pragma once

#include <atomic>
#include <string>

namespace ndfuse {

/// This thread's calls from the last one into ndfuse outward, one a line.
std::string describe_stack();

inline constinit std::atomic<std::string (*)()> stack_describer = nullptr;

}  // namespace ndfuse
