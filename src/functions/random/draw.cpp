// Makes random numbers from counters, by the elementwise ops of the Philox generator.
#include "functions/random/draw.hpp"

#include <cmath>

#include "functions/random/replay.hpp"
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
  devices::require_device(op, device_);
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

Array Draw::counters() {
  const std::uint64_t first = Replay::reserve(generator_.position_, product(shape_));
  return as_dtype(positions(device_, shape_, dense_strides(shape_)), uint64) + first;
}

Array Draw::bits() { return philox(counters(), Replay::seed_for(generator_.seed())); }

Array Draw::uniform(DType dtype) {
  // The top bits make an integer that `dtype` holds exactly, so no result rounds up to 1.
  const double step = finfo(dtype).eps / 2;
  const Array whole = as_dtype(bits() >> (64 + std::ilogb(step)), dtype == float64 ? int64 : int32);
  return as_dtype(as_dtype(whole, working_dtype(dtype)) * step, dtype);
}

Array Draw::open_uniform() {
  return (as_dtype(as_dtype(bits() >> 12, int64), float64) + 0.5) * 0x1p-52;
}

Array Draw::standard_normal() {
  return real_dtype() == float64 ? normal_float64(counters(), Replay::seed_for(generator_.seed()))
                                 : normal_float32(counters(), Replay::seed_for(generator_.seed()));
}

}  // namespace ndfuse::random
