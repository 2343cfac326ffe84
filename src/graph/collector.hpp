// A front whose arrays are freed by a garbage collector has that run before a limit refuses.
#pragma once

#include <atomic>

namespace ndfuse::graph {

/// `free_memory` calls it first, without the graph lock.
inline constinit std::atomic<void (*)() noexcept> collect_garbage = nullptr;

}  // namespace ndfuse::graph
