// Deferred scopes. Exposed storage can change without ndfuse's knowledge, so an op must have read
// it by the time that it returns. A deferred scope puts that moment off until the scope ends, so
// that such ops can fuse.
#pragma once

#include <atomic>

#include "graph/storage.hpp"

namespace ndfuse::graph {

/// One deferred scope.
class Deferral {
 public:
  void open() noexcept;
  /// Computes what was left pending on exposed storage in this scope. Even if that throws, no
  /// pending array is left to see a later change of that storage.
  void close();
  bool is_open() const noexcept { return open_; }

 private:
  std::atomic<bool> open_ = false;
};

/// Calls of these two nest, and the outermost pair opens and closes this thread's own scope.
void begin_deferred() noexcept;
void end_deferred();

/// Puts this thread in a scope that belongs to a task, which may move between threads, or with null
/// takes it out. Returns the task's scope that the thread was in before.
const Deferral* exchange_task_deferral(const Deferral* scope) noexcept;

/// The open scope that this thread is in, or null.
const Deferral* this_deferral() noexcept;
/// Whether any thread has a scope open, in which case pending nodes may read exposed storage.
bool anyone_defers() noexcept;

/// Has `result` stop reading exposed storage, by computing it or, if that would take far more
/// memory, by giving it snapshots.
void stop_reading_exposed(Storage& result);

}  // namespace ndfuse::graph
