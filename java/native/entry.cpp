// Registers the methods of Native.java, and defines those for generated calls, scopes and freeing.
#include "wire.hpp"

namespace ndfuse::jni {
namespace {

/// As in Scope.java.
enum class ScopeKind : std::uint8_t { context, deferred, profile };

void run_thunk(jint function, Wire& wire) {
  if (function < 0) object_of<Object>(wire.read<Id>())->call(wire);
  else thunks[function](wire);
}

/// The result goes after the arguments if there is room, and otherwise into a new array.
jlongArray call(JNIEnv* env, jclass /*native*/, jint function, jlongArray words, jint size,
                jobjectArray objects, jboolean has_callbacks, Id scope) {
  const auto body = [&]() -> jlongArray {
    const Words arguments = words_of(env, words, size);
    Wire wire(env, arguments, objects);
    run_thunk(function, wire);
    const Words& result = wire.out();
    if (std::ssize(result) > env->GetArrayLength(words) - size) return java_array(env, result);
    env->SetLongArrayRegion(words, size, std::ssize(result), result.data());
    return nullptr;
  };
  return guarded(env, scope, body, has_callbacks == JNI_FALSE);
}

Id open_scope(JNIEnv* env, jclass /*native*/, jint kind, Id context, jbyteArray name, Id outer) {
  return guarded(env, outer, [&] {
    const auto scope = std::make_shared<OpenScope>();
    if (outer != 0) scope->outer = object_of<OpenScope>(outer);
    std::string text(env->GetArrayLength(name), '\0');
    env->GetByteArrayRegion(name, 0, std::ssize(text), reinterpret_cast<jbyte*>(text.data()));
    switch (static_cast<ScopeKind>(kind)) {
      case ScopeKind::context:
        scope->own = detail::begin_context_scope(object_of<Box<Context>>(context)->value);
        break;
      case ScopeKind::deferred: scope->own = detail::begin_deferred_scope(); break;
      default: scope->own = detail::begin_profile_scope(text);
    }
    return add_slot(scope);
  });
}

void close_scope(JNIEnv* env, jclass /*native*/, Id id, Id outer) {
  const auto body = [&] {
    const auto scope = object_of<OpenScope>(id);
    free_slot(id);
    if (scope->own) scope->own->end();
  };
  guarded(env, outer, body, false);
}

void free_one(JNIEnv* /*env*/, jclass /*native*/, Id id) { free_slot(id); }

void free_all(JNIEnv* env, jclass /*native*/, jlongArray ids, jint count) {
  guarded(env, 0, [&] { std::ranges::for_each(words_of(env, ids, count), free_slot); });
}

jlong bytes_in_use(JNIEnv* env, jclass /*native*/) {
  return guarded(env, 0,
                 [] { return detail::bytes_in_use() + (slots_in_use() * bytes_of_a_handle); });
}

void force(JNIEnv* /*env*/, jclass /*native*/) { force_collection(); }

void register_methods(JNIEnv* env) {
  const std::array own = {method("call", "(I[JI[Ljava/lang/Object;ZJ)[J", call),
                          method("openScope", "(IJ[BJ)J", open_scope),
                          method("closeScope", "(JJ)V", close_scope),
                          method("free", "(J)V", free_one),
                          method("freeAll", "([JI)V", free_all),
                          method("bytesInUse", "()J", bytes_in_use),
                          method("forceCollection", "()V", force)};
  jclass native = env->FindClass("org/ndfuse/Native");
  check(env);
  using Methods = std::span<const JNINativeMethod>;
  for (const Methods methods : {Methods(own), array_methods(), memory_methods()}) {
    env->RegisterNatives(native, methods.data(), std::ssize(methods));
    check(env);
  }
}

}  // namespace
}  // namespace ndfuse::jni

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* machine, void* /*reserved*/) {
  using namespace ndfuse::jni;
  JNIEnv* env = nullptr;
  if (machine->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10) != JNI_OK) return JNI_ERR;
  try {
    bind_to(machine, env);
    register_methods(env);
    ndfuse::detail::set_garbage_collector(collect_garbage);
  } catch (...) {
    throw_in_java(env);
  }
  return JNI_VERSION_10;
}
