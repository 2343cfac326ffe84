#include "jvm.hpp"

#include <jvmti.h>

#include <ranges>

#include "wire.hpp"

namespace ndfuse::jni {
namespace {

struct Bound {
  JavaVM* machine;
  jclass native;
  jmethodID error, collect, invoke;
  jfieldID words, size, objects;
};
constinit Bound bound = {};

/// A thread of ndfuse's own is attached for good, as it lasts as long as the process. Null once the
/// JVM has ended.
JNIEnv* this_env() noexcept {
  void* env = nullptr;
  if (bound.machine->GetEnv(&env, JNI_VERSION_10) == JNI_EDETACHED)
    bound.machine->AttachCurrentThreadAsDaemon(&env, nullptr);
  return static_cast<JNIEnv*>(env);
}

void throw_new(JNIEnv* env, const char* kind, const char* message) noexcept {
  if (jclass found = env->FindClass(kind)) env->ThrowNew(found, message);
}

void throw_typed(JNIEnv* env, const Error& error) noexcept {
  try {
    Wire wire(env, {}, nullptr);
    write_error(wire, error);
    jobject made =
        env->CallStaticObjectMethod(bound.native, bound.error, java_array(env, wire.out()));
    if (env->ExceptionCheck() == JNI_FALSE) env->Throw(static_cast<jthrowable>(made));
  } catch (...) {
    throw_new(env, "java/lang/OutOfMemoryError", "there is no memory to report ndfuse's error");
  }
}

JNIEnv* new_frame() {
  JNIEnv* const env = this_env();
  if (env == nullptr) throw CancelledError("the JVM has ended");
  env->PushLocalFrame(16);
  check(env);
  return env;
}

}  // namespace

GlobalRef global_ref(JNIEnv* env, jobject object) {
  jobject global = env->NewGlobalRef(object);
  if (global == nullptr) throw std::bad_alloc();
  return {global, [](jobject held) {
            if (JNIEnv* const own = this_env()) own->DeleteGlobalRef(held);
          }};
}

void bind_to(JavaVM* machine, JNIEnv* env) {
  bound.machine = machine;
  const auto checked = [&](auto found) {
    check(env);
    return found;
  };
  bound.native =
      static_cast<jclass>(env->NewGlobalRef(checked(env->FindClass("org/ndfuse/Native"))));
  jclass call = checked(env->FindClass("org/ndfuse/Call"));
  jclass callback = checked(env->FindClass("org/ndfuse/Callback"));
  bound.error = checked(env->GetStaticMethodID(bound.native, "error", "([J)Ljava/lang/Throwable;"));
  bound.collect = checked(env->GetStaticMethodID(bound.native, "collect", "()V"));
  bound.invoke = checked(env->GetMethodID(callback, "invoke", "([J)Lorg/ndfuse/Call;"));
  bound.words = checked(env->GetFieldID(call, "words", "[J"));
  bound.size = checked(env->GetFieldID(call, "size", "I"));
  bound.objects = checked(env->GetFieldID(call, "objects", "[Ljava/lang/Object;"));
}

void check(JNIEnv* env) {
  if (env->ExceptionCheck() == JNI_FALSE) return;
  jthrowable thrown = env->ExceptionOccurred();
  env->ExceptionClear();
  throw JavaError(global_ref(env, thrown));
}

void throw_in_java(JNIEnv* env) noexcept {
  try {
    throw;
  } catch (const JavaError& error) {
    env->Throw(static_cast<jthrowable>(error.throwable.get()));
  } catch (const Closed& error) {
    throw_new(env, "java/lang/IllegalStateException", error.what());
  } catch (const Error& error) {
    throw_typed(env, error);
  } catch (const std::bad_alloc&) {
    throw_new(env, "java/lang/OutOfMemoryError", "ndfuse is out of native memory");
  } catch (const std::exception& error) {
    throw_typed(env, Error(error.what()));
  }
}

void collect_garbage() noexcept {
  JNIEnv* const env = this_env();
  if (env == nullptr) return;
  env->CallStaticVoidMethod(bound.native, bound.collect);
  // If the collection failed, the limit's own error follows.
  env->ExceptionClear();
}

void force_collection() noexcept {
  static jvmtiEnv* const tools = [] {
    void* found = nullptr;
    bound.machine->GetEnv(&found, JVMTI_VERSION_1_2);
    return static_cast<jvmtiEnv*>(found);
  }();
  if (tools != nullptr) tools->ForceGarbageCollection();
}

Words words_of(JNIEnv* env, jlongArray array, jsize count) {
  Words words(count);
  env->GetLongArrayRegion(array, 0, count, words.data());
  check(env);
  return words;
}

jlongArray java_array(JNIEnv* env, std::span<const std::int64_t> words) {
  if (!std::in_range<jsize>(words.size())) throw std::bad_alloc();
  jlongArray array = env->NewLongArray(std::ssize(words));
  check(env);
  env->SetLongArrayRegion(array, 0, std::ssize(words), words.data());
  return array;
}

Upcall::Upcall(jobject callback, const Words& arguments)
    : frame_(new_frame(), [](JNIEnv* env) { env->PopLocalFrame(nullptr); }) {
  jobject call = env()->CallObjectMethod(callback, bound.invoke, java_array(env(), arguments));
  check(env());
  auto* const words = static_cast<jlongArray>(env()->GetObjectField(call, bound.words));
  reply_ = words_of(env(), words, env()->GetIntField(call, bound.size));
  objects_ = static_cast<jobjectArray>(env()->GetObjectField(call, bound.objects));
}

void SelectedScopes::select(Id id) {
  innermost_ = object_of<OpenScope>(id);
  std::vector<const detail::TaskScope*> scopes;
  for (const OpenScope* at = innermost_.get(); at != nullptr; at = at->outer.get()) {
    if (at->own) scopes.push_back(at->own.get());
  }
  selections_.reserve(scopes.size());
  for (const detail::TaskScope* scope : std::views::reverse(scopes))
    selections_.push_back(scope->select());
}

}  // namespace ndfuse::jni
