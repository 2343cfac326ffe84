// The helpers that go with a Fourier transform: the frequency of each term, and the shifts that put
// frequency 0 in the middle. They run no transform.
#include "functions/array/common.hpp"
#include "ndfuse/fft.hpp"
#include "ndfuse/joining.hpp"

namespace ndfuse::fft {
namespace {

Array frequencies(std::string_view op, bool half, std::int64_t n, const FrequencyOptions& options) {
  return invoke(op, {n, options.d}, [&] {
    const DType dtype = options.dtype.value_or(float64);
    if (!is_real_float(dtype)) fail<DTypeError>(op, ": frequencies are real floats, not ", dtype);
    if (n < 1) fail<ShapeError>(op, ": a transform cannot have length ", n);
    const Array k = arange(half ? (n / 2) + 1 : n, {.device = options.device});
    return as_dtype(
        (half ? k : where(k > (n - 1) / 2, k - n, k)) / (static_cast<double>(n) * options.d),
        dtype);
  });
}

Array shifted(std::string_view op, std::int64_t direction, const Array& x,
              const ShiftOptions& options) {
  return invoke(op, {x}, [&] {
    const Dims axes = normalize_axes(op, options.axes, x.shape().size());
    Dims shift = select(x.shape(), axes);
    for (std::int64_t& length : shift) length = direction * (length / 2);
    return roll(x, shift, {axes});
  });
}

}  // namespace

Array fftfreq(std::int64_t n, const FrequencyOptions& options) {
  return frequencies("fftfreq", false, n, options);
}
Array rfftfreq(std::int64_t n, const FrequencyOptions& options) {
  return frequencies("rfftfreq", true, n, options);
}
Array fftshift(const Array& x, const ShiftOptions& options) {
  return shifted("fftshift", 1, x, options);
}
Array ifftshift(const Array& x, const ShiftOptions& options) {
  return shifted("ifftshift", -1, x, options);
}

}  // namespace ndfuse::fft
