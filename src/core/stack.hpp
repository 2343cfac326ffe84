// The call stack as text, with which a leak report shows where an array was made.
#pragma once

#include <atomic>
#include <string>

namespace ndfuse {

/// This thread's call stack, one frame a line, from the application's call into ndfuse outward.
std::string describe_stack();

/// Set by `Environment::set_stack_describer`. Its text, unless empty, replaces the native stack.
inline constinit std::atomic<std::string (*)()> stack_describer = nullptr;

}  // namespace ndfuse
