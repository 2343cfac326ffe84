#pragma once

#include <string_view>
#include <utility>

#include "core/layout.hpp"
#include "graph/leaks.hpp"
#include "graph/record.hpp"
#include "ndfuse/array.hpp"

namespace ndfuse {
namespace detail {

struct ArrayState {
  ArrayState(graph::Handle handle, Layout&& elements, bool forbids_writes) noexcept
      : storage(std::move(handle)), layout(std::move(elements)), read_only(forbids_writes) {}

  graph::Handle storage;
  Layout layout;
  bool read_only;
};

const ArrayState& default_state() noexcept;

struct ArrayAccess {
  static const ArrayState& state(const Array& x) noexcept {
    return x.state_ ? *x.state_ : default_state();
  }
  static bool is_only_copy(const Array& x) noexcept { return x.state_.use_count() == 1; }
  static Array make(graph::Handle storage, Layout&& layout, bool read_only) {
    Array x;
    x.state_ = std::make_shared<ArrayState>(std::move(storage), std::move(layout), read_only);
    return x;
  }
};

}  // namespace detail

inline const detail::ArrayState& state_of(const Array& x) noexcept {
  return detail::ArrayAccess::state(x);
}
inline graph::Storage& storage_of(const Array& x) noexcept { return *state_of(x).storage; }
inline const Layout& layout_of(const Array& x) noexcept { return state_of(x).layout; }

/// The first array of new storage.
inline Array make_array(graph::Handle storage, Layout layout, bool read_only = false) {
  if (anyone_watches()) graph::track_if_wanted(*storage, layout.shape);
  return detail::ArrayAccess::make(std::move(storage), std::move(layout), read_only);
}

/// Empties a parameter, which would otherwise keep a temporary named until the caller's statement
/// ends. A write in that statement would then have to store it, or would seem to have a reader.
inline Array taken(Array& parameter) noexcept { return std::move(parameter); }

/// The address of the first element, on its device, once it is computed or queued to be. That of a
/// compressed array cannot be read.
inline std::byte* evaluated_data(const Array& x) {
  graph::evaluate(storage_of(x));
  return storage_of(x).address(layout_of(x).offset);
}

/// Throws unless `x` is on `device`.
void require_on(std::string_view op, const Array& x, Device device);

void require_writable(std::string_view op, const Array& x);

/// Throws if `dtype` is an integer one that cannot hold `value`, even without its fraction.
void require_representable(std::string_view op, const Scalar& value, DType dtype);

}  // namespace ndfuse
