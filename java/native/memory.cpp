// Elements in and out: Java's arrays in one copy, and direct buffers in none.
#include <algorithm>
#include <cstring>

#include "jvm.hpp"
#include "ndfuse/front.hpp"
#include "ndfuse/ndfuse.hpp"

namespace ndfuse::jni {
namespace {

struct Loan : Object {
  std::shared_ptr<void> memory;
};

Shape shape_of(JNIEnv* env, jlongArray shape) {
  return words_of(env, shape, env->GetArrayLength(shape));
}

/// Java arrays of primitives of `item` bytes, which together hold an array's elements in C order.
class Pieces {
 public:
  Pieces(JNIEnv* env, jobjectArray pieces, jint item) : env_(env), pieces_(pieces), item_(item) {}

  std::int64_t bytes() const {
    std::int64_t total = 0;
    for_each([&](jarray /*piece*/, std::int64_t size) { total += size; });
    return total;
  }

  void copy(const Array& x, bool into_array) const {
    const std::shared_ptr<void> memory = borrow(x, into_array ? Access::write : Access::read);
    auto* at = static_cast<std::byte*>(memory.get());
    for_each([&](jarray piece, std::int64_t size) {
      if (size == 0) return;
      void* const elements = env_->GetPrimitiveArrayCritical(piece, nullptr);
      if (elements == nullptr) throw std::bad_alloc();
      std::memcpy(into_array ? at : elements, into_array ? elements : at, size);
      env_->ReleasePrimitiveArrayCritical(piece, elements, into_array ? JNI_ABORT : 0);
      at += size;
    });
  }

 private:
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (jsize i = 0, count = env_->GetArrayLength(pieces_); i < count; ++i) {
      auto* const piece = static_cast<jarray>(env_->GetObjectArrayElement(pieces_, i));
      visit(piece, std::int64_t{env_->GetArrayLength(piece)} * item_);
      env_->DeleteLocalRef(piece);
    }
  }

  JNIEnv* env_;
  jobjectArray pieces_;
  jint item_;
};

/// The shape is checked before anything is allocated, as it may come from a damaged stream.
void require_size(const Shape& shape, DType dtype, std::int64_t bytes) {
  const Array outline = broadcast_to(empty({}, {.dtype = dtype, .device = Device{}}), shape);
  if (outline.nbytes() == bytes) return;
  throw ShapeError("shape " + to_string(shape) + " has " + std::to_string(outline.size()) +
                   " elements, but " + std::to_string(bytes / itemsize(dtype)) + " were given");
}

jobject buffer_over(JNIEnv* env, const void* start, std::int64_t bytes) {
  jobject buffer = env->NewDirectByteBuffer(const_cast<void*>(start), bytes);
  check(env);
  return buffer;
}

Id copy_in(JNIEnv* env, jclass /*native*/, jobjectArray given, jint item, jint code,
           jlongArray lengths, Id scope) {
  return guarded(env, scope, [&] {
    const auto dtype = static_cast<DType>(code);
    const Pieces pieces(env, given, item);
    const Shape shape = shape_of(env, lengths);
    require_size(shape, dtype, pieces.bytes());
    const Array x = empty(shape, {.dtype = dtype, .device = Device{}});
    pieces.copy(x, true);
    return add_slot(x.to_device(current_context().default_device()));
  });
}

void copy_out(JNIEnv* env, jclass /*native*/, Id id, jobjectArray given, jint item, jint code,
              Id scope) {
  guarded(env, scope, [&] {
    const Array x = LockedSlot(id)->array;
    const auto dtype = static_cast<DType>(code);
    const Pieces pieces(env, given, item);
    require_size(x.shape(), dtype, pieces.bytes());
    const Array plain = x.kind() == ArrayKind::compressed ? copy(x) : x;
    const Array cast = astype(plain, dtype, {.copy = false, .device = Device{}});
    pieces.copy(asarray(cast, {.order = Order::c}), false);
  });
}

Id wrap_buffer(JNIEnv* env, jclass /*native*/, jobject buffer, jboolean is_read_only, jint code,
               jlongArray lengths, Id scope) {
  return guarded(env, scope, [&] {
    const auto dtype = static_cast<DType>(code);
    const Shape shape = shape_of(env, lengths);
    require_size(shape, dtype, env->GetDirectBufferCapacity(buffer));
    return add_slot(
        wrap(env->GetDirectBufferAddress(buffer), dtype, shape,
             {.read_only = is_read_only != JNI_FALSE, .owner = global_ref(env, buffer)}));
  });
}

/// The buffer is valid until the id that goes to `loan` is freed.
jobject lend(JNIEnv* env, jclass /*native*/, Id id, jlongArray loan, Id scope) {
  return guarded(env, scope, [&] {
    const Array x = LockedSlot(id)->array;
    if (x.device() != Device{})
      throw DeviceError("a buffer needs an array on the CPU; use toDevice");
    if (!x.is_contiguous(Order::c) && !x.is_contiguous(Order::f))
      throw ArgumentError("a buffer needs an array with no gaps; use dup");
    if (!std::in_range<jint>(x.nbytes()))
      throw ArgumentError("a buffer holds under 2 GiB; take the array in parts");
    const auto held = std::make_shared<Loan>();
    held->memory = borrow(x, x.is_read_only() ? Access::exposed_read : Access::write);
    jobject buffer = buffer_over(env, x.size() > 0 ? held->memory.get() : held.get(), x.nbytes());
    const Id own = add_slot(held);
    env->SetLongArrayRegion(loan, 0, 1, &own);
    return buffer;
  });
}

/// Sets `buffers` to the elements and to the words of `DirectAccess`. It returns an id that keeps
/// both valid, and then the words' places; or null. The array has no negative stride.
jlongArray open_window(JNIEnv* env, jclass /*native*/, Id id, jint bytes, jobjectArray buffers,
                       Id scope) {
  return guarded(env, scope, [&]() -> jlongArray {
    const Array x = LockedSlot(id)->array;
    const auto access = detail::direct_access(x);
    if (!access) return nullptr;
    Words words = {0};
    for (const void* flag : access->flags) words.push_back(reinterpret_cast<std::intptr_t>(flag));
    for (const void* count : access->counts)
      words.push_back(reinterpret_cast<std::intptr_t>(count));
    const auto [first, last] = std::ranges::minmax(std::span(words).subspan(1));
    for (std::int64_t& word : words) word -= first;
    env->SetObjectArrayElement(buffers, 0, buffer_over(env, access->first, bytes));
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* const state = reinterpret_cast<const void*>(first);
    env->SetObjectArrayElement(buffers, 1, buffer_over(env, state, last - first + 4));
    words[0] = add_slot(x);
    return java_array(env, words);
  });
}

}  // namespace

std::span<const JNINativeMethod> memory_methods() {
  static const std::array all = {
      method("copyIn", "([Ljava/lang/Object;II[JJ)J", copy_in),
      method("copyOut", "(J[Ljava/lang/Object;IIJ)V", copy_out),
      method("wrap", "(Ljava/nio/ByteBuffer;ZI[JJ)J", wrap_buffer),
      method("lend", "(J[JJ)Ljava/nio/ByteBuffer;", lend),
      method("openWindow", "(JI[Ljava/nio/ByteBuffer;J)[J", open_window)};
  return all;
}

}  // namespace ndfuse::jni
