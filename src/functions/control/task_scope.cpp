// The three kinds of `TaskScope`. Each owns its state, and `select` installs that state on the
// calling thread, so that a task such as a Python coroutine can take its scopes along.
#include "ndfuse/task_scope.hpp"

#include "core/profiler.hpp"
#include "graph/deferral.hpp"

namespace ndfuse::detail {
namespace {

/// Installs `value` by calling `exchange`. Dropping the result puts the previous value back.
template <class T>
std::shared_ptr<void> exchanged(const T* (*exchange)(const T*) noexcept, const T* value) {
  return {nullptr, [exchange, previous = exchange(value)](void* /*none*/) { exchange(previous); }};
}

class OfContext final : public TaskScope {
 public:
  explicit OfContext(const Context& context) : context_(context) {}

  std::shared_ptr<void> select() const override { return std::make_shared<ContextScope>(context_); }

 private:
  Context context_;
};

class OfProfile final : public TaskScope {
 public:
  explicit OfProfile(std::string_view name) : path_(profiler::nested_scope(name)) {}

  std::shared_ptr<void> select() const override {
    return exchanged(profiler::exchange_scope, &path_);
  }
  void end() override { profiler::record_scope(path_, start_); }

 private:
  profiler::ScopePath path_;
  double start_ = profiler::now();
};

class OfDeferral final : public TaskScope {
 public:
  OfDeferral() { deferral_.open(); }

  std::shared_ptr<void> select() const override {
    return exchanged(graph::exchange_task_deferral, &deferral_);
  }
  void end() override { deferral_.close(); }

 private:
  graph::Deferral deferral_;
};

}  // namespace

std::unique_ptr<TaskScope> begin_context_scope(const Context& context) {
  return std::make_unique<OfContext>(context);
}

std::unique_ptr<TaskScope> begin_profile_scope(std::string_view name) {
  return std::make_unique<OfProfile>(name);
}

std::unique_ptr<TaskScope> begin_deferred_scope() {
  return graph::this_deferral() != nullptr ? nullptr : std::make_unique<OfDeferral>();
}

}  // namespace ndfuse::detail
