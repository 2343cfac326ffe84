#include <cmath>
#include <cstring>

#include "core/fork.hpp"
#include "core/text.hpp"
#include "elementwise/kernel.hpp"
#include "graph/evaluate.hpp"
#include "ndfuse/error.hpp"
#include "ndfuse/manipulation.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/invoke.hpp"

namespace ndfuse {
namespace {

Cell only_element(const Array& x) {
  if (x.size() != 1) {
    fail<ShapeError>("only an array of one element is a single value, not one of shape ", x.shape(),
                     "; for a truth value, use any or all");
  }
  return element_at(x);
}

}  // namespace

// NOLINTBEGIN(bugprone-unhandled-exception-at-new): a few bytes, once, and never freed
const detail::ArrayState& detail::default_state() noexcept {
  // Not the root context, whose making can throw.
  static constinit Lazy<const ArrayState> state;
  return *state.get([] {
    static auto* const nobody = new ContextState;
    return new ArrayState(graph::Handle(*nobody, {}, float64, 0), {{0}, {1}}, false);
  });
}
// NOLINTEND(bugprone-unhandled-exception-at-new)

std::byte* evaluated_data(const Array& x) {
  graph::evaluate(storage_of(x));
  return storage_of(x).address(layout_of(x).offset);
}

Array expanded(const Array& x) { return is_compressed(x) ? cast_copy(x, x.dtype()) : x; }

Cell element_at(const Array& x, std::int64_t offset) {
  if (is_compressed(x))
    return element_at(expanded(view_of(x, {{}, {}, layout_of(x).offset + offset})));
  graph::evaluate(storage_of(x));
  const devices::Place place = storage_of(x).place(layout_of(x).offset + offset);
  Cell cell;
  if (place.device == Device{}) std::memcpy(cell.bytes, place.address, itemsize(x.dtype()));
  else devices::transfer({.device = {}, .address = cell.bytes}, place, itemsize(x.dtype()));
  return cell;
}

void require_on(std::string_view op, const Array& x, Device device) {
  if (x.device() != device) {
    fail<DeviceError>(op, ": an array is on ", x.device(), ", not ", device,
                      "; move it with to_device");
  }
}

void require_writable(std::string_view op, const Array& x) {
  if (x.is_read_only()) {
    fail<ArgumentError>(op, ": the array of shape ", x.shape(), " is read-only; write to a copy");
  }
}

void require_representable(std::string_view op, const Scalar& value, DType dtype) {
  if (!is_integer(dtype)) return;
  const double bound = std::ldexp(1, (8 * static_cast<int>(itemsize(dtype))) - is_signed(dtype));
  const double whole = std::trunc(value.real());
  if (value.is_exact_integer() ? fits(value, dtype)
                               : whole < bound && whole >= (is_signed(dtype) ? -bound : 0)) {
    return;
  }
  fail<RangeError>(op, ": ", value, " is out of range for ", dtype,
                   "; ask for a wider type, or use astype to wrap or saturate");
}

void detail::require_kept(const Array& temporary) {
  const graph::Storage& storage = storage_of(temporary);
  if (!ArrayAccess::is_only_copy(temporary) || storage.handles > 1 || storage.is_exposed()) return;
  fail<ArgumentError>("the destination, of shape ", temporary.shape(),
                      ", is a temporary copy, so a write to it would be lost; write to a view of ",
                      "the original, use set_at, or give the copy a name");
}

DType Array::dtype() const noexcept { return storage_of(*this).dtype; }
Device Array::device() const noexcept { return storage_of(*this).device; }
ArrayKind Array::kind() const noexcept {
  if (size() == 0) return ArrayKind::empty;
  return is_compressed(*this) ? ArrayKind::compressed : ArrayKind::dense;
}
int Array::ndim() const noexcept { return static_cast<int>(layout_of(*this).rank()); }
std::int64_t Array::size() const noexcept { return layout_of(*this).size(); }
const Shape& Array::shape() const& noexcept { return layout_of(*this).shape; }
const Strides& Array::strides() const& noexcept { return layout_of(*this).strides; }
bool Array::is_read_only() const noexcept { return state_of(*this).read_only; }
bool Array::is_pending() const noexcept { return storage_of(*this).pending; }

std::int64_t Array::shape(std::int64_t axis) const& {
  return shape()[normalize_axis("shape", axis, shape().size())];
}

bool Array::is_contiguous(Order order) const noexcept {
  return ndfuse::is_contiguous(layout_of(*this), order);
}

View Array::T() const& {
  Dims reversed;
  for (int axis = ndim(); axis-- > 0;) reversed.push_back(axis);
  return permute_dims(*this, reversed);
}

View Array::mT() const& { return matrix_transpose(*this); }

Scalar Array::item() const {
  const ApiCall call("item", *this);
  return ops::to_scalar(only_element(*this).bytes, dtype());
}

void Array::cast_item(DType to, void* value) const {
  const ApiCall call("item", *this);
  ops::require_castable("item", dtype(), to);
  const Cell element = only_element(*this);
  require_representable("item", ops::to_scalar(element.bytes, dtype()), to);
  ops::plain_kernels().cast(to, dtype())(value, element.bytes, nullptr, nullptr, 1);
}

}  // namespace ndfuse
