// The primitives that compute nothing: they make an array, view it, move it between devices, or
// hand its elements to the application.
#pragma once

#include "ndfuse/access.hpp"
#include "primitives/invoke.hpp"

namespace ndfuse {

/// A stored array of unspecified values. `layout` is dense.
struct Empty {
  Device device;
  DType dtype;
  Layout&& layout;

  Array run() const {
    graph::Handle storage = graph::allocate(device, dtype, layout.size());
    return make_array(std::move(storage), std::move(layout));
  }
};

/// A view of the elements at `layout` in the storage of `x`. The offset counts from the start of
/// the storage, and nothing checks that the elements lie within it.
struct AsStrided {
  Layout&& layout;
  bool read_only;

  View run(const Array& x) const {
    if (layout.size() == 0) layout.offset = 0;
    return View(detail::ArrayAccess::make(state_of(x).storage, std::move(layout),
                                          read_only || state_of(x).read_only));
  }
};

/// A new array on another device, with the values and the order of `x`.
struct Transfer {
  Device device;

  Array run(const Array& x) const;
  Array run_traced(const Array& x) const;
};

/// The element that is `offset` elements from the first one of `x`, from any device.
struct ReadElement {
  std::int64_t offset = 0;

  Cell run(const Array& x) const;
};

/// The memory of `x`, which stays valid while the result lives. Until then the storage is exposed,
/// unless `access` is `read`. A compressed array lends a decoded copy. It does not wait for work
/// that is queued on the device.
struct Lend {
  Access access;

  std::shared_ptr<void> run(const Array& x) const;
};

// Shorthands that invoke those primitives.

/// An array of unspecified values in C order, on the device of `x`. The shape is known to be valid.
inline Array dense_on(const Array& x, const Shape& shape, DType dtype) {
  return make_dense_array(graph::allocate(storage_of(x).device, dtype, product(shape)), shape);
}

/// The same for any shape.
inline Array empty_on(const Array& x, const Shape& shape, DType dtype) {
  checked_size("empty", shape, dtype);
  return dense_on(x, shape, dtype);
}

inline View view_of(const Array& x, Layout layout, bool read_only = false) {
  return invoke(AsStrided{std::move(layout), read_only}, x);
}

inline Array on_device(const Array& x, Device device) {
  return x.device() == device ? x : invoke(Transfer{device}, x);
}

}  // namespace ndfuse
