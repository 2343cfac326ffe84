// The values whose words are not derived from their types: bytes, numbers and indices.
#include "wire.hpp"

namespace ndfuse::jni {
namespace {

// As in Call.java and NDArrayIndex.java.
enum class NumberKind : std::uint8_t { boolean, integer, real, complex, unsigned_integer };
enum class KeyKind : std::uint8_t { slice, position, new_axis, array };

constexpr std::size_t words_for(std::size_t bytes) { return (bytes + 7) / 8; }

}  // namespace

void ObjectLock::lock() {
  if (holder_ == std::this_thread::get_id())
    throw ArgumentError("a callback cannot use an object that the call around it is using");
  mutex_.lock();
  holder_ = std::this_thread::get_id();
}

void ObjectLock::unlock() noexcept {
  holder_ = std::thread::id();
  mutex_.unlock();
}

std::span<const std::byte> Wire::read_bytes() {
  const auto count = read<std::size_t>();
  return std::as_bytes(std::exchange(in_, in_.subspan(words_for(count)))).first(count);
}

void Wire::write_bytes(std::span<const std::byte> bytes) {
  write(bytes.size());
  const std::size_t start = out_.size();
  out_.resize(start + words_for(bytes.size()));
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(out_.data() + start));
}

Scalar Wire::read_scalar() {
  switch (read<NumberKind>()) {
    case NumberKind::boolean: return read<bool>();
    case NumberKind::integer: return read<std::int64_t>();
    case NumberKind::unsigned_integer: return read<std::uint64_t>();
    case NumberKind::real: return read<double>();
    default: return std::complex<double>{read<double>(), read<double>()};
  }
}

void Wire::write_scalar(const Scalar& value) {
  if (value.is_exact_integer()) {
    const bool is_huge = value.real() > 0 && static_cast<std::int64_t>(value.bits()) < 0;
    write(is_huge ? NumberKind::unsigned_integer : NumberKind::integer);
    return write(value.bits());
  }
  const bool is_complex = value.kind() == Scalar::Kind::complex;
  write(is_complex ? NumberKind::complex : NumberKind::real);
  write(value.real());
  if (is_complex) write(value.imag());
}

Key Wire::read_key() {
  using Bound = std::optional<std::int64_t>;
  switch (read<KeyKind>()) {
    case KeyKind::slice: return Slice{read<Bound>(), read<Bound>(), next()};
    case KeyKind::position: return next();
    case KeyKind::new_axis: return newaxis;
    default: return read<Array>();
  }
}

GlobalRef Wire::read_callback() {
  return global_ref(env_, env_->GetObjectArrayElement(objects_, read<jsize>()));
}

}  // namespace ndfuse::jni
