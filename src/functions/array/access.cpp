// Raw memory in and out of arrays: `borrow` lends an array's memory to the application, and `wrap`
// makes an array of memory that the application owns.
#include "ndfuse/access.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/text.hpp"
#include "elementwise/kernel.hpp"
#include "ndfuse/error.hpp"
#include "ndfuse/evaluation.hpp"
#include "ndfuse/reduction.hpp"
#include "primitives/memory.hpp"

namespace ndfuse {
namespace {

/// Throws if the strides span more than 2^62 bytes. Returns whether two indices may share an
/// element, which is so if an axis's stride is within the span of the axes with smaller strides.
bool check_reach(const Shape& shape, const Strides& strides, DType dtype) {
  Dims axes = long_axes(shape, axis_range(0, shape.size()));
  const auto distance = [&](std::int64_t axis) {
    const auto stride = static_cast<std::uint64_t>(strides[axis]);
    return strides[axis] < 0 ? -stride : stride;
  };
  std::ranges::sort(axes, {}, distance);
  const auto limit = static_cast<std::uint64_t>((std::int64_t{1} << 62U) / itemsize(dtype));
  bool overlaps = false;
  std::uint64_t reach = 1;
  for (const std::int64_t axis : axes) {
    const auto steps = static_cast<std::uint64_t>(shape[axis] - 1);
    if (distance(axis) > (limit - reach) / steps) {
      fail<ShapeError>("wrap: strides ", strides, " of shape ", shape, " reach past any address");
    }
    overlaps = overlaps || distance(axis) < reach;
    reach += steps * distance(axis);
  }
  return overlaps;
}

}  // namespace

std::shared_ptr<void> borrow(const Array& x, Access access) {
  const ApiCall call("borrow", x);
  std::shared_ptr<void> memory = invoke(Lend{access}, x);
  devices::backend_of(x.device()).wait_for(storage_of(x).buffer.device_memory());
  return memory;
}

Array wrap(void* data, DType dtype, const Shape& shape, WrapOptions options) {
  const ApiCall call("wrap", dtype, shape);
  const std::int64_t size = checked_size("wrap", shape, dtype);
  Strides strides = options.strides ? *options.strides : dense_strides(shape);
  if (strides.size() != shape.size()) {
    fail<ShapeError>("wrap: strides ", strides, " do not match the rank of shape ", shape);
  }
  if (size > 0 && data == nullptr) fail<ArgumentError>("wrap: the pointer is null");
  const std::int64_t alignment = itemsize(real_part(dtype));
  if (size > 0 && reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    fail<ArgumentError>("wrap: ", dtype, " needs memory aligned to ", alignment, " bytes");
  }
  devices::require_device("wrap", options.device);
  if (size > 0) devices::backend_of(options.device).require_own(data);
  devices::wait_for_device(options.device);
  // The caller may give any stride for an axis of length 1, or for an empty array. Those are
  // replaced by the strides of C order.
  const Strides dense = dense_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (size == 0 || shape[axis] == 1) strides[axis] = dense[axis];
  }
  const bool overlaps = size > 0 && check_reach(shape, strides, dtype);
  const std::int64_t bytes = distinct_size(shape, strides) * itemsize(dtype);
  return make_array(graph::adopt(options.device, static_cast<std::byte*>(data), dtype,
                                 std::move(options.owner), bytes),
                    {shape, std::move(strides)}, options.read_only || overlaps);
}

std::shared_ptr<void> detail::borrow_as(const Array& x, Access access, DType dtype, int rank) {
  const ApiCall call(access == Access::read ? "read" : "write", x);
  const char* op = access == Access::read ? "read" : "write";
  require_on(op, x, Device{});
  if (x.dtype() != dtype) {
    fail<DTypeError>(op, ": the array is ", x.dtype(), ", not ", dtype, "; use astype");
  }
  if (x.ndim() != rank) fail<ShapeError>(op, ": shape ", x.shape(), " is not of rank ", rank);
  if (access == Access::write) require_writable(op, x);
  return borrow(x, access);
}

void detail::copy_out(const Array& x, DType dtype, void* destination) {
  const ApiCall call("to_vector", x);
  require_untraced("to_vector", x);
  evaluated_data(x);
  ops::require_castable("to_vector", x.dtype(), dtype);
  if (is_integer(dtype) && x.size() > 0 && result_type(x.dtype(), dtype) != dtype) {
    const Array least = min(x);
    const Array greatest = max(x);
    eval(least, greatest);
    require_representable("to_vector", least.item(), dtype);
    require_representable("to_vector", greatest.item(), dtype);
  }
  wrap(destination, dtype, x.shape()).assign(x.to_device(Device{}));
}

}  // namespace ndfuse
