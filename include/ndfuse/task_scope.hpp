// Internal: scopes that belong to a task rather than to a thread, for language bindings.

#pragma once

#include <memory>
#include <string_view>

#include "ndfuse/context.hpp"

// `ContextScope`, `ProfileScope` and `Deferred` belong to a thread, which does not suit tasks that
// share threads, as Python's do with `await`. A binding activates a task's scopes on whichever
// thread makes the task's next call.
namespace ndfuse::detail {

/// A context, profile or deferred scope that can be activated on any thread.
class NDFUSE_API TaskScope {
 public:
  TaskScope() = default;
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;
  virtual ~TaskScope() = default;

  /// Activates the scope on this thread until the result is released there. The scope must live
  /// that long.
  virtual std::shared_ptr<void> select() const = 0;
  /// Does the work that is due when the scope's block ends. It may still be selected afterwards.
  virtual void end() {}
};

/// Begins a scope that selects `context`, inside the scopes that are active on this thread.
NDFUSE_API std::unique_ptr<TaskScope> begin_context_scope(const Context& context);
/// Begins a profile scope called `name`, inside the scopes that are active on this thread.
NDFUSE_API std::unique_ptr<TaskScope> begin_profile_scope(std::string_view name);
/// Begins a deferred scope. Returns null inside another, since only the outermost has any effect.
NDFUSE_API std::unique_ptr<TaskScope> begin_deferred_scope();

}  // namespace ndfuse::detail
