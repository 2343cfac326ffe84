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

/// What a borrower may do. `exposed_read` is for another library that is told only to read, but
/// might write all the same.
enum class Access : std::uint8_t { read, write, exposed_read };

/// The address of an array's first element, whatever its dtype and rank. The values are computed
/// first, and the memory lives as long as the result or a copy of it.
///
/// With `Access::read` the caller must not write, and sees later writes to the array. Otherwise the
/// storage is exposed for that long: ops read it before they return.
/// A compressed array lends a decoded copy, which has its strides.
///
/// For an array on a GPU it is a device address. The array's work has finished by then, and letting
/// go of the address waits for the whole device.
NDFUSE_API std::shared_ptr<void> borrow(const Array& x, Access access);

struct WrapOptions {
  /// In elements. The default is C order.
  std::optional<Strides> strides = std::nullopt;
  bool read_only = false;
  /// Released once no array needs the memory. Without it, the memory must outlive the arrays.
  std::shared_ptr<const void> owner = nullptr;
  /// Where the memory is.
  Device device = {};
};

/// An array over the caller's memory, with no copy. `data` points at the first element, and is
/// aligned as its type needs. The storage is exposed. On a GPU, it first waits for the device.
NDFUSE_API Array wrap(void* data, DType dtype, const Shape& shape, WrapOptions options = {});

/// The same with the dtype of `T`. A pointer to const gives a read-only array.
template <class T>
  requires Element<std::remove_const_t<T>>
Array wrap(T* data, const Shape& shape, WrapOptions options = {}) {
  using Value = std::remove_const_t<T>;
  options.read_only = options.read_only || std::is_const_v<T>;
  return wrap(const_cast<Value*>(data), dtype_of<Value>, shape, std::move(options));
}

namespace detail {
NDFUSE_API std::shared_ptr<void> borrow_as(const Array& x, Access access, DType dtype, int rank);
/// Copies the elements, cast to `dtype`, in C order.
NDFUSE_API void copy_out(const Array& x, DType dtype, void* destination);
}  // namespace detail

/// Inline, unchecked indexing into a borrowed array. `Array::read` and `Array::write` make one.
template <class T, int Rank>
class Guard {
  static_assert(Rank >= 0 && Rank <= max_rank);

 public:
  explicit Guard(const Array& x)
      : memory_(detail::borrow_as(x, std::is_const_v<T> ? Access::read : Access::write,
                                  dtype_of<std::remove_const_t<T>>, Rank)) {
    for (std::size_t axis = 0; axis != shape_.size(); ++axis) {
      shape_[axis] = x.shape()[axis];
      strides_[axis] = x.strides()[axis];
    }
  }

  template <std::integral... Positions>
    requires(sizeof...(Positions) == Rank)
  T& operator()(Positions... positions) const noexcept {
    std::int64_t offset = 0;
    [[maybe_unused]] std::size_t axis = 0;
    ((offset += static_cast<std::int64_t>(positions) * strides_[axis++]), ...);
    return data()[offset];
  }

  /// The first element's address, which is good only while the guard lives. So a temporary guard
  /// does not give it.
  T* data() const& noexcept { return static_cast<T*>(memory_.get()); }
  T* data() const&& = delete;
  std::int64_t shape(std::size_t axis) const noexcept { return shape_[axis]; }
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

/// The elements, cast to `T`, in C order. One that an integer `T` cannot hold is a `RangeError`.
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
