// Direct access to an array's memory, and arrays over memory that the caller owns.

#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// What the caller of `borrow` may do with the memory.
enum class Access : std::uint8_t {
  /// The caller only reads.
  read,
  /// The caller may read and write.
  write,
  /// For another library that is told only to read, but might write all the same.
  exposed_read
};

/// Computes `x` and returns the address of its first element, whatever its dtype and rank. The
/// memory stays valid while the returned pointer, or a copy of it, is alive.
///
/// With `Access::read`, the caller must not write, and sees later writes to `x`. With any other
/// access, the storage is exposed until the pointer is released: ops read it before they return,
/// rather than later. `Access::write` on a read-only array throws `ArgumentError`. A compressed
/// array lends a decoded copy, which has the strides of `x`.
///
/// For an array on a GPU, the result is a device address. `borrow` waits for the array's work to
/// finish, and releasing the pointer waits for the whole device.
NDFUSE_API std::shared_ptr<void> borrow(const Array& x, Access access);

/// Options of `wrap`.
struct WrapOptions {
  /// The strides of the memory, in elements. The default is C order.
  std::optional<Strides> strides = std::nullopt;
  /// If true, writes through the array throw `ArgumentError`. The array is also read-only if its
  /// strides may make elements overlap.
  bool read_only = false;
  /// Keeps the memory alive, and is released once no array needs it. Without an owner, the memory
  /// must outlive the arrays.
  std::shared_ptr<const void> owner = nullptr;
  /// The device that holds the memory. The default is the CPU.
  Device device = {};
};

/// Returns an array over the caller's memory, without copying. `data` points at the first element.
/// The storage is exposed: since the caller may change it, ops read it before they return. For
/// memory on a GPU, `wrap` first waits for the device. Throws `ArgumentError` if `data` is null or
/// misaligned, and `ShapeError` if the strides do not fit the shape.
NDFUSE_API Array wrap(void* data, DType dtype, const Shape& shape, WrapOptions options = {});

/// Returns an array with the dtype of `T` over the caller's memory, without copying. A pointer to
/// const gives a read-only array. Throws as the untyped `wrap` does.
template <class T>
  requires Element<std::remove_const_t<T>>
Array wrap(T* data, const Shape& shape, WrapOptions options = {}) {
  using Value = std::remove_const_t<T>;
  options.read_only = options.read_only || std::is_const_v<T>;
  return wrap(const_cast<Value*>(data), dtype_of<Value>, shape, std::move(options));
}

namespace detail {
/// `borrow`, after checking that `x` is on the CPU and has this dtype and rank.
NDFUSE_API std::shared_ptr<void> borrow_as(const Array& x, Access access, DType dtype, int rank);
/// Copies the elements, cast to `dtype`, in C order.
NDFUSE_API void copy_out(const Array& x, DType dtype, void* destination);
}  // namespace detail

/// Inline, unchecked indexing into an array on the CPU. `Array::read` and `Array::write` make one.
/// A guard keeps the memory alive. `T` is const for a guard that only reads.
template <class T, int Rank>
class Guard {
  static_assert(Rank >= 0 && Rank <= max_rank);

 public:
  /// Computes `x` and borrows its memory. Throws as `Array::read` or `Array::write` does.
  explicit Guard(const Array& x)
      : memory_(detail::borrow_as(x, std::is_const_v<T> ? Access::read : Access::write,
                                  dtype_of<std::remove_const_t<T>>, Rank)) {
    for (std::size_t axis = 0; axis != shape_.size(); ++axis) {
      shape_[axis] = x.shape()[axis];
      strides_[axis] = x.strides()[axis];
    }
  }

  /// Returns the element at these positions, one for each axis. They are not checked, and must not
  /// be negative.
  template <std::integral... Positions>
    requires(sizeof...(Positions) == Rank)
  T& operator()(Positions... positions) const noexcept {
    std::int64_t offset = 0;
    [[maybe_unused]] std::size_t axis = 0;
    ((offset += static_cast<std::int64_t>(positions) * strides_[axis++]), ...);
    return data()[offset];
  }

  /// Returns the address of the first element, which is valid only while the guard lives. For that
  /// reason, calling `data` on a temporary guard does not compile.
  T* data() const& noexcept { return static_cast<T*>(memory_.get()); }
  T* data() const&& = delete;
  /// Returns the length of `axis`, counted from 0.
  std::int64_t shape(std::size_t axis) const noexcept { return shape_[axis]; }
  /// Returns the stride of `axis`, in elements.
  std::int64_t stride(std::size_t axis) const noexcept { return strides_[axis]; }

 private:
  std::shared_ptr<void> memory_;
  std::array<std::int64_t, Rank> shape_{};
  std::array<std::int64_t, Rank> strides_{};
};

template <Element Value, int Rank>
Guard<const Value, Rank> Array::read() const {
  return Guard<const Value, Rank>(*this);
}

template <Element Value, int Rank>
Guard<Value, Rank> Array::write() const& {
  return Guard<Value, Rank>(*this);
}

template <Element Value, int Rank>
Guard<Value, Rank> Array::write() const&& {
  return kept().template write<Value, Rank>();
}

/// Returns a copy of the elements in C order, cast to `T`, from any device. Throws `RangeError` if
/// `T` is an integer type that cannot hold an element, and `DTypeError` if complex elements would
/// become real.
template <Element T>
std::vector<T> to_vector(const Array& x) {
  if constexpr (std::same_as<T, bool>) {
    std::vector<std::uint8_t> bytes(static_cast<std::size_t>(x.size()));
    detail::copy_out(x, bool_, bytes.data());
    return {bytes.begin(), bytes.end()};
  } else {
    std::vector<T> values(static_cast<std::size_t>(x.size()));
    detail::copy_out(x, dtype_of<T>, values.data());
    return values;
  }
}

}  // namespace ndfuse
