#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <cstdint>
#include <memory>

#include "ndfuse/task_scope.hpp"

// The `with` blocks of `Context`, `profile_scope` and `deferred`. They are kept in a context
// variable, so each belongs to a task and not to a thread, and a task that is started inside one is
// in it too, unless it is a deferred one.
namespace ndfuse::python {

enum class ScopeKind : std::uint8_t { context, profile, deferred };

inline const nanobind::sig exit_signature("def __exit__(self, *exception: object) -> None");

/// `opener` is the object of the `with` statement. With a null `scope`, the block changes nothing.
void enter_block(nanobind::handle opener, ScopeKind kind, std::unique_ptr<detail::TaskScope> scope);
void exit_block(nanobind::handle opener, ScopeKind kind);

/// The blocks that any task or thread still refers to. While there are none, calls skip all this.
inline constinit std::atomic<std::int64_t> live_blocks = 0;

void select_blocks_of_task();

/// Puts the blocks of the running task in force on this thread. It needs the GIL.
inline void follow_task() {
  if (live_blocks.load(std::memory_order_relaxed) != 0) select_blocks_of_task();
}

}  // namespace ndfuse::python
