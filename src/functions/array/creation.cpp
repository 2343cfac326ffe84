// The functions that make a new array: empty, filled with a constant, or copied from the
// application's values, another array or another device.
#include "ndfuse/creation.hpp"

#include <algorithm>
#include <cstring>

#include "core/text.hpp"
#include "elementwise/kernel.hpp"
#include "ndfuse/access.hpp"
#include "ndfuse/error.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse {
namespace {

/// An array of unspecified values. It has the order and device of `like`, if that is given and
/// `options` names none.
Array create(std::string_view op, const Shape& shape, DType dtype, const CreateOptions& options,
             const Array* like = nullptr) {
  const ApiCall call(op, shape, dtype);
  const Device device = options.device    ? *options.device
                        : like != nullptr ? like->device()
                                          : this_context().default_device();
  if (device != Device{}) devices::require_device(op, device);
  const std::int64_t size = checked_size(op, shape, dtype);
  if (options.order == Order::c || (like == nullptr && !options.order))
    return make_dense_array(graph::allocate(device, dtype, size), shape);
  Strides strides = like != nullptr && !options.order
                        ? dense_strides(shape, memory_order(layout_of(*like)))
                        : dense_strides(shape, options.order.value_or(Order::c));
  return invoke(Empty{device, dtype, {shape, std::move(strides)}});
}

Array create_full(std::string_view op, const Shape& shape, const Scalar& value, DType fallback,
                  const CreateOptions& options, const Array* like = nullptr) {
  const DType dtype = options.dtype.value_or(fallback);
  const ApiCall call(op, shape, dtype, value);
  const Cell cell = ops::to_cell(op, value, dtype);
  Array x = create(op, shape, dtype, options, like);
  const graph::Storage& storage = storage_of(x);
  // Memory that came zeroed from the system need not be filled with zeros.
  if (storage.size == 0 || (cell == Cell{} && storage.buffer.came_zeroed())) return x;
  if (cell == Cell{} && may_run_small(x) && storage.bytes() <= tuning.swept_bytes())
    std::memset(storage.data, 0, storage.bytes());
  else x.assign(value);
  return x;
}

/// The dtype that holds all of `values`, as NumPy picks it.
DType natural_dtype(std::span<const Scalar> values) {
  if (values.empty()) return float64;
  const auto kind = std::ranges::max(values, {}, &Scalar::kind).kind();
  if (std::ranges::all_of(values, &Scalar::is_single)) return single_dtype(kind);
  const auto all_fit = [&](DType dtype) {
    return std::ranges::all_of(values, [&](const Scalar& value) { return fits(value, dtype); });
  };
  const bool needs_unsigned = kind == Scalar::Kind::integer && !all_fit(int64) && all_fit(uint64);
  return needs_unsigned ? uint64 : default_dtype(kind);
}

/// Called where a copy cannot be avoided. Throws if the caller forbade one.
void refuse_to_share(const AsarrayOptions& options) {
  if (options.copy == false) {
    fail<ArgumentError>("asarray: these values have to be copied, and copy is false");
  }
}

}  // namespace

Array empty(const Shape& shape, const CreateOptions& options) {
  return create("empty", shape, options.dtype.value_or(float64), options);
}

Array zeros(const Shape& shape, const CreateOptions& options) {
  return create_full("zeros", shape, 0, float64, options);
}

Array ones(const Shape& shape, const CreateOptions& options) {
  return create_full("ones", shape, 1, float64, options);
}

Array full(const Shape& shape, const Scalar& fill_value, const CreateOptions& options) {
  return create_full("full", shape, fill_value, natural_dtype({&fill_value, 1}), options);
}

Array empty_like(const Array& x, const CreateOptions& options) {
  return create("empty_like", x.shape(), options.dtype.value_or(x.dtype()), options, &x);
}

Array zeros_like(const Array& x, const CreateOptions& options) {
  return create_full("zeros_like", x.shape(), 0, x.dtype(), options, &x);
}

Array ones_like(const Array& x, const CreateOptions& options) {
  return create_full("ones_like", x.shape(), 1, x.dtype(), options, &x);
}

Array full_like(const Array& x, const Scalar& fill_value, const CreateOptions& options) {
  return create_full("full_like", x.shape(), fill_value, x.dtype(), options, &x);
}

Array eye(std::int64_t n_rows, std::int64_t n_cols, const EyeOptions& options) {
  const ApiCall call("eye", n_rows, n_cols);
  Array x = create_full("eye", {n_rows, n_cols}, 0, float64, {options.dtype, options.device});
  if (options.k <= -n_rows || options.k >= n_cols) return x;
  const std::int64_t row = std::max<std::int64_t>(-options.k, 0);
  const std::int64_t col = std::max<std::int64_t>(options.k, 0);
  view_of(x, {{std::min(n_rows - row, n_cols - col)}, {n_cols + 1}, (row * n_cols) + col})
      .assign(1);
  return x;
}

Array asarray(const Array& x, const AsarrayOptions& options) {
  return invoke({"asarray", true}, {x}, [&] {
    const Device device = options.device.value_or(x.device());
    devices::require_device("asarray", device);
    const DType dtype = options.dtype.value_or(x.dtype());
    ops::require_castable("asarray", x.dtype(), dtype);
    const bool suits = dtype == x.dtype() && (!options.order || x.is_contiguous(*options.order));
    if (suits && options.copy != true && device == x.device()) return x;
    refuse_to_share(options);
    return on_device(suits && device != x.device() ? x : cast_copy(x, dtype, options.order),
                     device);
  });
}

Array asarray(const Scalar& value, const AsarrayOptions& options) {
  return asarray({&value, 1}, Shape(), options);
}

Array asarray(std::span<const Scalar> values, const Shape& shape, const AsarrayOptions& options) {
  const ApiCall call("asarray", shape);
  refuse_to_share(options);
  const DType dtype = options.dtype ? *options.dtype : natural_dtype(values);
  if (checked_size("asarray", shape, dtype) != std::ssize(values)) {
    fail<ShapeError>("asarray: ", values.size(), " values do not make shape ", shape);
  }
  Array x = create("asarray", shape, dtype, {.device = Device{}});
  std::byte* out = storage_of(x).data;
  for (const Scalar& value : values) {
    std::memcpy(out, ops::to_cell("asarray", value, dtype).bytes, itemsize(dtype));
    out += itemsize(dtype);
  }
  const Device device = options.device.value_or(this_context().default_device());
  if (device == Device{} && !options.order) return x;
  return asarray(x, {.device = device, .order = options.order});
}

Array copy(const Array& x, const CopyOptions& options) {
  const ApiCall call("copy", x);
  return cast_copy(x, x.dtype(), options.order);
}

Array detail::copy_in(const void* data, DType dtype, const Shape& shape,
                      const AsarrayOptions& options) {
  const ApiCall call("asarray", dtype, shape);
  refuse_to_share(options);
  Array x = create("asarray", shape, options.dtype.value_or(dtype),
                   {.device = Device{}, .order = options.order});
  x.assign(wrap(const_cast<void*>(data), dtype, shape, {.read_only = true}));
  return x.to_device(options.device.value_or(this_context().default_device()));
}

Array Array::to_device(Device device) const {
  const ApiCall call("to_device", *this, device);
  devices::require_device("to_device", device);
  return on_device(*this, device);
}

void detail::require_row_length(std::size_t length, std::size_t expected) {
  if (length != expected) {
    fail<ShapeError>("asarray: rows must have one length, not ", expected, " and ", length);
  }
}

}  // namespace ndfuse
