// `arange` and `linspace`. Each is a formula of the elements' positions, which stays pending.
#include <cmath>

#include "core/text.hpp"
#include "elementwise/kernel.hpp"
#include "graph/locked_graph.hpp"
#include "ndfuse/creation.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/error.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/promotion.hpp"

namespace ndfuse {
namespace {

__extension__ using Wide = __int128;

/// Whether `value` is 2^64, which no dtype holds. It is the stop of a range that ends with the
/// greatest uint64.
bool is_two_to_the_64(const Scalar& value) {
  return value.kind() == Scalar::Kind::integer && !value.is_exact_integer() &&
         value.real() == 0x1p64;
}

Wide widened(const Scalar& value) {
  if (is_two_to_the_64(value)) return Wide{1} << 64U;
  return value.real() < 0 ? Wide{static_cast<std::int64_t>(value.bits())} : Wide{value.bits()};
}

/// Without this, what is computed from a range would pass for a broadcast of nothing, and so would
/// be computed again by each of its readers rather than stored.
void count_as_source(const graph::Storage& positions) {
  const graph::LockedGraph graph(positions);
  if (positions.pending) positions.node->source_size = positions.size;
}

/// A new array of `count` elements, computed from their positions.
template <class Formula>
Array tabulate(std::string_view op, std::int64_t count, DType dtype, std::optional<Device> device,
               Formula formula) {
  checked_size(op, {count}, dtype);
  const Device place = device.value_or(this_context().default_device());
  if (place != Device{}) devices::require_device(op, place);
  return compound([&] {
    const Array places = positions(place, {count}, {1});
    count_as_source(storage_of(places));
    return as_dtype(formula(places), dtype);
  });
}

/// The dtype of the bounds, which is at least that of `least`. Bounds that are all `float` keep it.
DType natural_dtype(std::span<const Operand> bounds, DType least) {
  const DType common = common_dtype(bounds);
  return is_inexact(common) ? common : result_type(common, least);
}

std::int64_t checked_count(double count, const Scalar& start, const Scalar& stop,
                           const Scalar& step) {
  if (!(count < 0x1p63)) {
    fail<ShapeError>("arange: from ", start, " to ", stop, " by ", step, " is too many elements");
  }
  return count > 0 ? static_cast<std::int64_t>(count) : 0;
}

/// `arange` of integers, whose length is worked out exactly, in 128 bits.
Array integer_range(const Scalar& start, const Scalar& stop, const Scalar& step, DType dtype,
                    std::optional<Device> device) {
  const Wide stride = widened(step);
  const Wide distance = (widened(stop) - widened(start)) * (stride > 0 ? 1 : -1);
  const Wide exact = distance > 0 ? ((distance - 1) / (stride > 0 ? stride : -stride)) + 1 : 0;
  checked_count(static_cast<double>(exact), start, stop, step);
  const auto count = static_cast<std::int64_t>(exact);
  const Wide last = widened(start) + ((exact - 1) * stride);
  const Scalar end =
      last < 0 ? Scalar(static_cast<std::int64_t>(last)) : static_cast<std::uint64_t>(last);
  // `to_cell` throws if `dtype` cannot hold the value.
  if (count > 0) {
    ops::to_cell("arange", start, dtype);
    ops::to_cell("arange", end, dtype);
  }
  // Arithmetic modulo 2^64 serves int64 and uint64 alike.
  if (dtype == int64 && is_short(count, dtype)) {
    if (Array x = empty({count}, {.dtype = dtype, .device = device}); may_run_small(x)) {
      auto* const elements = reinterpret_cast<std::uint64_t*>(stored_data(x));
      for (std::int64_t i = 0; i < count; ++i) elements[i] = start.bits() + (i * step.bits());
      return x;
    }
  }
  return tabulate("arange", count, dtype, device, [&](const Array& index) {
    Array wrapped =
        (index * static_cast<std::int64_t>(step.bits())) + static_cast<std::int64_t>(start.bits());
    if (fits(start, int64) && fits(end, int64)) return wrapped;
    return is_integer(dtype) ? wrapped : (astype(index, float64) * step.real()) + start.real();
  });
}

}  // namespace

Array arange(const Scalar& start, const Scalar& stop, const Scalar& step,
             const ArangeOptions& options) {
  const ApiCall call("arange", start, stop, step);
  const DType natural = natural_dtype(std::array<Operand, 3>{start, stop, step}, int64);
  if (is_complex(natural)) fail<DTypeError>("arange: start, stop and step must be real");
  if (step.real() == 0) fail<ArgumentError>("arange: step cannot be 0");
  const DType dtype = options.dtype.value_or(natural);
  if (start.is_exact_integer() && (stop.is_exact_integer() || is_two_to_the_64(stop)) &&
      step.is_exact_integer()) {
    return integer_range(start, stop, step, dtype, options.device);
  }
  const double distance = stop.real() - start.real();
  const double steps = distance / step.real();
  if (std::isnan(steps)) {
    fail<ArgumentError>("arange: from ", start, " to ", stop, " by ", step, " has no length");
  }
  // If the step is so large that `steps` rounds to +0, the range still has its first element.
  const bool starts = distance != 0 && !std::signbit(steps);
  const std::int64_t count =
      checked_count(starts ? std::max(std::ceil(steps), 1.0) : 0, start, stop, step);
  if (count > 0) ops::to_cell("arange", start, dtype);
  // As in NumPy, the step is the one that the first two elements really have.
  const double delta = count > 1 ? (start.real() + step.real()) - start.real() : 0;
  if (count > 1 && is_integer(natural) && is_integer(dtype))
    fail<RangeError>("arange: from ", start, " to ", stop, " by ", step, " is out of range for ",
                     dtype);
  return tabulate("arange", count, dtype, options.device, [&](const Array& index) {
    return (astype(index, float64) * delta) + start.real();
  });
}

Array arange(const Scalar& stop, const ArangeOptions& options) {
  return arange(0, stop, 1, options);
}

Array linspace(const Scalar& start, const Scalar& stop, std::int64_t num,
               const LinspaceOptions& options) {
  const ApiCall call("linspace", start, stop, num);
  if (num < 0) fail<ArgumentError>("linspace: num cannot be negative: ", num);
  const DType natural = natural_dtype(std::array<Operand, 2>{start, stop}, float64);
  const DType dtype = options.dtype.value_or(natural);
  ops::require_castable("linspace", natural, dtype);
  const std::complex first(start.real(), start.imag());
  const std::complex last(stop.real(), stop.imag());
  const auto intervals =
      static_cast<double>(std::max<std::int64_t>(options.endpoint ? num - 1 : num, 1));
  const auto weak = [&](std::complex<double> z) {
    return is_complex(natural) ? Scalar(z) : z.real();
  };
  return tabulate("linspace", num, dtype, options.device, [&](const Array& index) {
    const Array steps = astype(index, float64);
    const std::complex step = (last - first) / intervals;
    Array values;
    if (step != 0.0 && std::isfinite(std::abs(step))) {
      values = (steps * weak(step)) + weak(first);
    } else {
      // The step underflows or the distance overflows, so weigh the ends instead.
      const Array part = steps / intervals;
      values = first == last ? (steps * 0) + weak(first)
                             : ((1 - part) * weak(first)) + (part * weak(last));
    }
    if (options.endpoint && num > 1) values = where(index == num - 1, weak(last), values);
    return is_integer(dtype) ? floor(values) : values;
  });
}

}  // namespace ndfuse
