// What is inside an `Array`: a handle to its storage, and a layout. Functions and primitives reach
// both through this header. It also has the checks of operands that they all share.
#pragma once

#include <string_view>
#include <utility>

#include "core/layout.hpp"
#include "graph/leaks.hpp"
#include "graph/record.hpp"
#include "ndfuse/array.hpp"

namespace ndfuse {
namespace detail {

/// What the copies of one `Array` share. A view has a state of its own, on the same storage.
struct ArrayState {
  ArrayState(graph::Handle handle, Layout&& elements, bool forbids_writes) noexcept
      : storage(std::move(handle)), layout(std::move(elements)), read_only(forbids_writes) {}
  /// All of a storage, in C order.
  ArrayState(graph::Handle handle, const Shape& shape)
      : storage(std::move(handle)), layout{shape, dense_strides(shape)}, read_only(false) {}
  ArrayState(const ArrayState&) = delete;
  ArrayState& operator=(const ArrayState&) = delete;
  ~ArrayState() {
    if (is_weak.load(std::memory_order_relaxed)) --storage->weak_handles;
  }

  graph::Handle storage;
  Layout layout;
  bool read_only;
  /// Whether it counts among its storage's `weak_handles`.
  mutable std::atomic<bool> is_weak = false;
};

/// The state of a default or moved-from `Array`, which is an empty float64 vector.
const ArrayState& default_state() noexcept;

/// The friend of `Array` through which the library reaches its private state.
struct ArrayAccess {
  static const ArrayState& state(const Array& x) noexcept {
    return x.state_ ? *x.state_ : default_state();
  }
  static bool is_only_copy(const Array& x) noexcept { return x.state_.use_count() == 1; }
  static long copies(const Array& x) noexcept { return x.state_.use_count(); }
  /// Takes the arguments of `ArrayState`.
  template <class... Arguments>
  static Array make(Arguments&&... arguments) {
    Array x;
    x.state_ = std::allocate_shared<ArrayState>(ListedAllocator<ArrayState>(),
                                                std::forward<Arguments>(arguments)...);
    return x;
  }
};

}  // namespace detail

inline const detail::ArrayState& state_of(const Array& x) noexcept {
  return detail::ArrayAccess::state(x);
}
inline graph::Storage& storage_of(const Array& x) noexcept { return *state_of(x).storage; }
inline const Layout& layout_of(const Array& x) noexcept { return state_of(x).layout; }

/// The first array of new storage, which is where leak detection starts to track it.
inline Array make_array(graph::Handle storage, Layout layout, bool read_only = false) {
  if (anyone_watches()) graph::track_if_wanted(*storage, layout.shape);
  return detail::ArrayAccess::make(std::move(storage), std::move(layout), read_only);
}

/// The same, for an array that has all of the storage in C order.
inline Array make_dense_array(graph::Handle storage, const Shape& shape) {
  if (anyone_watches()) graph::track_if_wanted(*storage, shape);
  return detail::ArrayAccess::make(std::move(storage), shape);
}

/// Moves an array out of a by-value parameter. In C++ the parameter may live until the caller's
/// statement ends, and would keep a temporary named for that long. A write in that statement, as in
/// `x += 2 * x + 1`, would then have to store the temporary, or would take it for a reader.
inline Array taken(Array& parameter) noexcept { return std::move(parameter); }

/// Evaluates `x`, and gives the address of its first element on its device. On a GPU the work may
/// only be queued. The address of a compressed array cannot be read.
inline std::byte* evaluated_data(const Array& x) {
  graph::evaluate(storage_of(x));
  return storage_of(x).address(layout_of(x).offset);
}

/// Throws unless `x` is on `device`.
void require_on(std::string_view op, const Array& x, Device device);

/// Throws if `x` is read-only.
void require_writable(std::string_view op, const Array& x);

/// Throws if `dtype` is an integer dtype that cannot hold `value`, even without its fraction.
void require_representable(std::string_view op, const Scalar& value, DType dtype);

}  // namespace ndfuse
