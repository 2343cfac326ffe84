#pragma once

#include <mutex>

namespace ndfuse {

/// Has `fork` take `mutex`, so that a child never inherits it locked, and run `in_child` there.
/// Call it during static initialisation. No code may hold two such mutexes at once.
bool hold_across_fork(std::mutex& mutex, void (*in_child)() = nullptr) noexcept;

}  // namespace ndfuse
