#include "random/draw.hpp"

#include <cmath>
#include <numbers>

#include "ndfuse/type_info.hpp"

namespace ndfuse::random {

Draw::Draw(std::string_view op, Generator& generator, std::initializer_list<Operand> parameters,
           const DrawOptions& options, DType fallback)
    : op_(op), generator_(generator), dtype_(options.dtype.value_or(fallback)) {
  std::optional<Device> device = options.device;
  for (const Operand& given : parameters) {
    const Array* x = given.array();
    require_real(op, x != nullptr ? x->dtype() : default_dtype(given.scalar().kind()));
    if (x == nullptr) continue;
    shape_ = broadcast(op, shape_, x->shape());
    device = device.value_or(x->device());
    require_on(op, *x, *device);
  }
  device_ = device.value_or(this_context().default_device());
  runtime::require_device(op, device_);
  if (options.size && broadcast(op, shape_, *options.size) != *options.size) {
    fail<ShapeError>(op, ": parameters of shape ", shape_, " do not broadcast to the size ",
                     *options.size);
  }
  shape_ = options.size.value_or(shape_);
  checked_size(op, shape_, uint64);
}

DType Draw::real_dtype() const {
  if (!is_real_float(dtype_)) fail<DTypeError>(op_, ": it draws real floats, not ", dtype_);
  return working_dtype(dtype_);
}

void Draw::require(const Array& holds, std::string_view rule) const {
  if (!all(holds)) fail<ArgumentError>(op_, ": ", rule);
}

Array Draw::bits() {
  const std::uint64_t first = generator_.position_.fetch_add(product(shape_));
  return philox(as_dtype(positions(device_, shape_, dense_strides(shape_)), uint64) + first,
                generator_.seed());
}

Array Draw::uniform(DType dtype) {
  const double step = finfo(dtype).eps / 2;
  const Array whole = as_dtype(bits() >> (64 + std::ilogb(step)), dtype == float64 ? int64 : int32);
  return as_dtype(as_dtype(whole, working_dtype(dtype)) * step, dtype);
}

Array Draw::open_uniform() {
  return (as_dtype(as_dtype(bits() >> 12, int64), float64) + 0.5) * 0x1p-52;
}

// Box and Muller's transform. In single precision one word has enough bits for both of its draws.
Array Draw::standard_normal() {
  Array height;
  Array turn;
  if (real_dtype() == float64) {
    height = open_uniform();
    turn = uniform(float64);
  } else {
    const Array word = bits();
    height = (as_dtype(as_dtype(word >> 24, int64), float32) + 0.5) * 0x1p-40;
    turn = as_dtype(as_dtype(word, int32) & 0xff'ffff, float32) * 0x1p-24;
  }
  return sqrt(log(height) * -2) * cos(turn * std::numbers::pi);
}

}  // namespace ndfuse::random
