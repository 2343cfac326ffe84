// The members of `Array` that describe it, transpose it or read its one element. Of these, only
// reading an element computes a pending array.
#include "core/text.hpp"
#include "elementwise/kernel.hpp"
#include "ndfuse/error.hpp"
#include "ndfuse/front.hpp"
#include "ndfuse/manipulation.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse {
namespace {

Cell only_element(const Array& x) {
  if (x.size() != 1) {
    fail<ShapeError>("only an array of one element is a single value, not one of shape ", x.shape(),
                     "; for a truth value, use any or all");
  }
  return invoke(ReadElement{}, x);
}

}  // namespace

void detail::require_kept(const Array& temporary) {
  if (!is_sole_handle(temporary)) return;
  fail<ArgumentError>("the destination, of shape ", temporary.shape(),
                      ", is a temporary copy, so a write to it would be lost; write to a view of ",
                      "the original, use set_at, or give the copy a name");
}

DType Array::dtype() const noexcept { return storage_of(*this).dtype; }
Device Array::device() const noexcept { return storage_of(*this).device; }
ArrayKind Array::kind() const noexcept {
  if (size() == 0) return ArrayKind::empty;
  return storage_of(*this).blocks ? ArrayKind::compressed : ArrayKind::dense;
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
  const ApiCall call("T", *this);
  const Layout& layout = layout_of(*this);
  Layout reversed = {{}, {}, layout.offset};
  for (std::size_t axis = layout.rank(); axis-- > 0;) {
    reversed.shape.push_back(layout.shape[axis]);
    reversed.strides.push_back(layout.strides[axis]);
  }
  return invoke(AsStrided{std::move(reversed), false}, *this);
}

View Array::mT() const& { return matrix_transpose(*this); }

Scalar Array::item() const {
  const ApiCall call("item", *this);
  return ops::to_scalar(only_element(*this).bytes, dtype());
}

void Array::cast_item(DType to, void* value) const {
  const ApiCall call("item", *this);
  ops::require_castable("item", dtype(), to);
  // A whole number is constant between its steps, so no gradient is lost with it.
  const autodiff::Untraced scope(thread_state().is_untraced || !is_inexact(to));
  const Cell element = only_element(*this);
  require_representable("item", ops::to_scalar(element.bytes, dtype()), to);
  ops::plain_kernels().cast(to, dtype())(value, element.bytes, nullptr, nullptr, 1);
}

}  // namespace ndfuse
