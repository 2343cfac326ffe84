// The state of a default `Array`, and the checks of operands that all functions share.
#include "primitives/array_state.hpp"

#include <cmath>

#include "core/fork.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {

// NOLINTBEGIN(bugprone-unhandled-exception-at-new): a few bytes, once, and never freed
const detail::ArrayState& detail::default_state() noexcept {
  // Its storage gets a context of its own, because making the root context can throw.
  static constinit Lazy<const ArrayState> state;
  return *state.get([] {
    static auto* const nobody = new ContextState;
    return new ArrayState(graph::Handle(*nobody, {}, float64, 0), {{0}, {1}}, false);
  });
}
// NOLINTEND(bugprone-unhandled-exception-at-new)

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

}  // namespace ndfuse
