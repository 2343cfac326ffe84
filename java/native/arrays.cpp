// The calls that inner loops make most, which skip the wire: arithmetic, and single elements. They
// have ND4J's meanings.
#include "capi/substitutes.hpp"
#include "jvm.hpp"

namespace ndfuse::jni {
namespace {

// The flags of `binary`, as in Arithmetic.java.
constexpr jint is_whole = 1;
constexpr jint is_reversed = 2;
constexpr jint is_in_place = 4;

bool holds_integers(DType dtype) noexcept { return dtype >= int8 && dtype <= uint64; }
bool holds_floats(DType dtype) noexcept { return dtype > uint64; }

/// Java programs write `2.0` for an array of any type. With integers it stays an integer.
Scalar number_for(const Array& x, jlong bits, jint flags) {
  if ((flags & is_whole) != 0) return bits;
  const auto value = std::bit_cast<double>(bits);
  if (holds_integers(x.dtype()) && value == std::trunc(value) && std::abs(value) < 0x1p63)
    return static_cast<std::int64_t>(value);
  return value;
}

bool divides_integers(Op op, const Operand& a, const Operand& b) {
  const auto is_integer = [](const Operand& each) {
    return each.array() != nullptr ? holds_integers(each.array()->dtype())
                                   : each.scalar().is_exact_integer();
  };
  return op == Op::divide && is_integer(a) && is_integer(b);
}

/// A quotient of integers is rounded toward 0, as in Java.
Array combined(Op op, const Operand& a, const Operand& b) {
  if (divides_integers(op, a, b)) return floor_divide(a - fmod(a, b), b);
  return ndfuse::apply(op, std::array{a, b});
}

/// Gives `x`, the array of `id`, the values of `value`. If nothing can tell, `value` simply takes
/// its place, and so a chain of ops in place fuses like any other.
void overwrite(Id id, const Array& x, Array value) {
  if (holds_floats(value.dtype()) && !holds_floats(x.dtype())) {
    throw DTypeError("in place: the result is " + to_string(value.dtype()) + ", and the array is " +
                     to_string(x.dtype()) + "; use castTo first");
  }
  if (value.dtype() == x.dtype() && value.shape() == x.shape() && value.strides() == x.strides() &&
      detail::is_sole_handle(value)) {
    const LockedSlot slot(id);
    if (slot->array.is(x) && detail::is_worth_replacing(x, 2)) {
      slot->array = std::move(value);
      return;
    }
  }
  x.assign(std::move(value));
}

/// `other` is 0 for a number, whose bits are `bits`.
Id binary(JNIEnv* env, jclass /*native*/, jint code, Id self, Id other, jlong bits, jint flags,
          Id scope) {
  return guarded(env, scope, [&]() -> Id {
    const auto op = static_cast<Op>(code);
    Array x = (flags & is_in_place) != 0 ? LockedSlot(self)->array : operand_of(self);
    const Array y = other != 0 && other != self ? operand_of(other) : Array();
    const Operand given =
        other == 0 ? Operand(number_for(x, bits, flags)) : Operand(other == self ? x : y);
    const bool reversed = (flags & is_reversed) != 0;
    const auto result = [&] { return reversed ? combined(op, given, x) : combined(op, x, given); };
    if ((flags & is_in_place) == 0) return add_slot(result());
    if (reversed || divides_integers(op, x, given) || detail::is_worth_replacing(x, 2)) {
      Array value = result();
      overwrite(self, x, std::move(value));
    } else if (other == 0) {
      x.update(op, given.scalar());
    } else {
      x.update(op, *given.array());
    }
    return 0;
  });
}

/// It closes `value`.
void overwrite_with(JNIEnv* env, jclass /*native*/, Id self, Id value, Id scope) {
  const auto body = [&] {
    const Array x = LockedSlot(self)->array;
    Array given = LockedSlot(value)->array;
    free_slot(value);
    overwrite(self, x, std::move(given));
  };
  guarded(env, scope, body, false);
}

/// The dtype, then the shape, and then the strides.
jlongArray describe(JNIEnv* env, jclass /*native*/, Id id) {
  return guarded(env, 0, [&] {
    const Array x = LockedSlot(id)->array;
    Words words = {static_cast<std::int64_t>(x.dtype())};
    words.insert(words.end(), x.shape().begin(), x.shape().end());
    words.insert(words.end(), x.strides().begin(), x.strides().end());
    return java_array(env, words);
  });
}

// These two take the first `rank` of `i` and `j` as the position.

jdouble get_real(JNIEnv* env, jclass /*native*/, Id id, jint rank, jlong i, jlong j, Id scope) {
  const std::array indices = {i, j};
  const auto position = std::span(indices).first(rank);
  return guarded(env, scope, [&] {
    double value = 0;
    if (substitutes::detail::try_get(LockedSlot(id)->array, position, value)) return value;
    const Array x = LockedSlot(id)->array;
    return substitutes::detail::get<double>(x, position);
  });
}

void set_real(JNIEnv* env, jclass /*native*/, Id id, jint rank, jlong i, jlong j, jdouble value,
              Id scope) {
  const std::array indices = {i, j};
  const auto position = std::span(indices).first(rank);
  guarded(env, scope, [&] {
    {
      detail::Number number = {float64};
      std::memcpy(number.bytes, &value, sizeof value);
      const LockedSlot slot(id);
      if (detail::try_write(slot->array, position, number) ||
          detail::try_write(slot->array, position, Scalar(value)))
        return;
    }
    const Array x = LockedSlot(id)->array;
    substitutes::detail::set(x, position, value);
  });
}

}  // namespace

std::span<const JNINativeMethod> array_methods() {
  static const std::array all = {
      method("binary", "(IJJJIJ)J", binary), method("overwrite", "(JJJ)V", overwrite_with),
      method("describe", "(J)[J", describe), method("getReal", "(JIJJJ)D", get_real),
      method("setReal", "(JIJJDJ)V", set_real)};
  return all;
}

}  // namespace ndfuse::jni
