#pragma once

#include <memory>
#include <string_view>

#include "ndfuse/context.hpp"

// For fronts whose tasks share threads, such as Python's with `await`. `ContextScope`,
// `ProfileScope` and `Deferred` belong to a thread. These belong to a task, and the front puts them
// in force on whichever thread makes the task's next call.
namespace ndfuse::detail {

class NDFUSE_API TaskScope {
 public:
  TaskScope() = default;
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;
  virtual ~TaskScope() = default;

  /// Puts the scope in force on this thread until the result is dropped there. The scope must live
  /// that long.
  virtual std::shared_ptr<void> select() const = 0;
  /// Does what the end of its block calls for. It may still be selected afterwards.
  virtual void end() {}
};

// Each begins a scope inside those that are in force on this thread.
NDFUSE_API std::unique_ptr<TaskScope> begin_context_scope(const Context& context);
NDFUSE_API std::unique_ptr<TaskScope> begin_profile_scope(std::string_view name);
/// Null within another deferred scope, since only the outermost has any effect.
NDFUSE_API std::unique_ptr<TaskScope> begin_deferred_scope();

}  // namespace ndfuse::detail
