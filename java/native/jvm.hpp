// The library's side of the JVM: what it calls there, and how exceptions cross in both directions.
#pragma once

#include <jni.h>

#include <span>
#include <vector>

#include "ndfuse/error.hpp"
#include "ndfuse/task_scope.hpp"
#include "slots.hpp"

namespace ndfuse::jni {

using Words = std::vector<std::int64_t>;

/// Keeps a Java object alive. Any thread may drop it.
using GlobalRef = std::shared_ptr<_jobject>;
GlobalRef global_ref(JNIEnv* env, jobject object);

/// A Java exception on its way through C++.
struct JavaError : std::exception {
  explicit JavaError(GlobalRef thrown) noexcept : throwable(std::move(thrown)) {}
  const char* what() const noexcept override { return "a Java callback threw an exception"; }

  GlobalRef throwable;
};

/// Finds the classes and methods that the library uses.
void bind_to(JavaVM* machine, JNIEnv* env);
/// Throws a `JavaError` if a JNI function has left an exception.
void check(JNIEnv* env);
/// Has Java throw the C++ exception that is being handled.
void throw_in_java(JNIEnv* env) noexcept;

/// Has Java collect its garbage, and frees what that held.
void collect_garbage() noexcept;
/// Runs the JVM's collector even if `System.gc` is disabled.
void force_collection() noexcept;

Words words_of(JNIEnv* env, jlongArray array, jsize count);
jlongArray java_array(JNIEnv* env, std::span<const std::int64_t> words);

/// One call of a Java callback. Its reply, and the objects that the reply names, last as long as
/// this does.
class Upcall {
 public:
  Upcall(jobject callback, const Words& arguments);

  JNIEnv* env() const noexcept { return frame_.get(); }
  const Words& reply() const noexcept { return reply_; }
  jobjectArray objects() const noexcept { return objects_; }

 private:
  std::unique_ptr<JNIEnv, void (*)(JNIEnv*)> frame_;
  Words reply_;
  jobjectArray objects_ = nullptr;
};

/// A context, deferred or profile scope that Java has open, within `outer`. A virtual thread may
/// move between calls, so each call selects its scopes anew.
struct OpenScope : Object {
  std::shared_ptr<OpenScope> outer;
  /// Null for a deferred scope inside another.
  std::unique_ptr<detail::TaskScope> own;
};

/// Has this thread work in the scope `id` and those around it. An id of 0 stands for none.
class SelectedScopes {
 public:
  explicit SelectedScopes(Id id) {
    if (id != 0) select(id);
  }
  SelectedScopes(const SelectedScopes&) = delete;
  SelectedScopes& operator=(const SelectedScopes&) = delete;
  ~SelectedScopes() {
    while (!selections_.empty()) selections_.pop_back();
  }

 private:
  void select(Id id);

  std::shared_ptr<OpenScope> innermost_;
  std::vector<std::shared_ptr<void>> selections_;
};

/// Runs the `body` of a native method. A call that a limit refused has changed nothing, so it is
/// tried again once the garbage is gone, unless that would repeat the application's callbacks.
template <class Body>
auto guarded(JNIEnv* env, Id scope, const Body& body, bool may_repeat = true) noexcept {
  try {
    const SelectedScopes selected(scope);
    try {
      return body();
    } catch (const MemoryLimitError&) {
      if (!may_repeat) throw;
    }
    collect_garbage();
    return body();
  } catch (...) {
    throw_in_java(env);
  }
  return decltype(body())();
}

/// Each file of native methods lists its own.
std::span<const JNINativeMethod> array_methods();
std::span<const JNINativeMethod> memory_methods();

template <class Function>
JNINativeMethod method(const char* name, const char* signature, Function* function) {
  return {const_cast<char*>(name), const_cast<char*>(signature), reinterpret_cast<void*>(function)};
}

}  // namespace ndfuse::jni
