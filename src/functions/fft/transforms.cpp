// The Fourier transforms. Each is a sequence of one-dimensional `Fft` jobs, one for each axis,
// which is moved last for its job. A GPU takes the last two or three axes in one job. The jobs do
// not scale, so that is done here.
#include <cmath>

#include "functions/array/common.hpp"
#include "functions/array/complex_parts.hpp"
#include "ndfuse/fft.hpp"
#include "ndfuse/joining.hpp"
#include "primitives/along_axis.hpp"

namespace ndfuse::fft {
namespace {

enum class Kind : std::uint8_t { complex, real };

/// `x` as `dtype` in C order, with its rows cut or padded with zeros to `length`. With `own`, the
/// result is always a copy, which the job may destroy.
Array fitted(const Array& x, DType dtype, std::int64_t length, bool own) {
  // cuFFT needs rows to be aligned for complex numbers, even if they are real.
  const bool aligned = layout_of(x).offset == 0 && !storage_of(x).is_exposed();
  const bool suits = aligned && x.dtype() == dtype && x.shape(-1) == length && x.is_contiguous();
  return suits && !own ? x : resized_rows(x, dtype, length);
}

/// Makes the spectra in `rows` those of real signals of `length`, as cuFFT relies on. The first
/// term of a row, and the last if `length` is even, must be its own conjugate when mirrored along
/// the `planes` axes before the last. That drops just what would become the signal's imaginary
/// part.
void make_hermitian(const Array& rows, std::int64_t length, std::size_t planes) {
  const std::int64_t half = rows.shape(-1);
  const Array ends = rows(ellipsis, slice(0, none, length % 2 == 0 ? half - 1 : half));
  if (planes == 0) return ends.assign(real(ends));
  const Dims axes = axis_range(rows.ndim() - 1 - planes, rows.ndim() - 1);
  const Array mirror = roll(flip(ends, {axes}), Dims::filled(planes, 1), {axes});
  ends.assign((ends * 0.5) + (conj(mirror) * 0.5));
}

/// The unscaled transform of `length` points along one axis, and along the `planes` axes before it.
Array along_axis(Kind kind, bool inverse, const Array& x, std::int64_t axis, std::int64_t length,
                 std::size_t planes = 0) {
  const DType dtype = result_type(working_dtype(x.dtype()), complex64);
  const bool to_real = kind == Kind::real && inverse;
  const bool from_real = kind == Kind::real && !inverse;
  const Array rows = fitted(moveaxis(x, axis, -1), from_real ? real_part(dtype) : dtype,
                            to_real ? (length / 2) + 1 : length, to_real);
  if (to_real) make_hermitian(rows, length, planes);
  return moveaxis(invoke(Fft{kind == Kind::real, inverse, length, planes}, rows), -1, axis);
}

/// Whether one job can transform all the `axes`: they are the last, and only the very last changes
/// its length.
bool suits_one_job(const Array& x, const Dims& axes, const Shape& lengths) {
  if (axes.size() < 2 || std::ssize(axes) > capabilities(x).fft_axes || is_traced(x)) return false;
  return axes == axis_range(x.ndim() - axes.size(), x.ndim()) &&
         std::equal(lengths.begin(), lengths.end() - 1, x.shape().end() - axes.size()) &&
         std::ranges::min(lengths) > 1;
}

/// `unscaled(x) / divisor`. The result is right even where the sums over `axes` would overflow
/// before they are divided, as huge inputs are scaled down first. The division turns no infinity
/// into NaN.
template <class Transform>
Array divided(const Transform& unscaled, const Array& x, const Dims& axes, double divisor) {
  // Dividing afterwards takes fewer passes, and is right if all the sums are finite. A GPU does not
  // try it, since reading that answer would mean waiting for the device.
  if (!capabilities(x).is_asynchronous) {
    const Array sums = unscaled(x);
    if (isfinite(sum(sums)))
      return is_complex(sums.dtype()) ? sums * (1 / divisor) : sums / divisor;
  }
  const Array values = as_dtype(x, working_dtype(x.dtype()));
  const auto is_huge = [](const Array& part) { return isfinite(part) & (abs(part) > 0x1p64); };
  const Array has_huge =
      any(is_complex(x.dtype()) ? is_huge(real(values)) | is_huge(imag(values)) : is_huge(values),
          {axes, true});
  const Array factor = as_dtype(where(has_huge, 0x1p-60, 1.0), real_part(values.dtype()));
  const Array sums = unscaled(times_real(values, factor));
  return is_complex(sums.dtype()) ? times_real(sums, (1 / divisor) / factor)
                                  : sums / (divisor * factor);
}

Array transform(std::string_view op, Kind kind, bool inverse, const Array& x,
                const NdOptions& options) {
  return invoke(op, {x}, [&] {
    const auto rank = static_cast<std::int64_t>(x.shape().size());
    Dims listed;
    for (std::int64_t axis = options.s ? -std::ssize(*options.s) : -rank; axis < 0; ++axis)
      listed.push_back(axis);
    const Dims axes = normalize_axes(op, options.axes.listed().value_or(listed), rank);
    if (options.s && options.s->size() != axes.size())
      fail<ShapeError>(op, ": lengths ", *options.s, " do not match axes ", axes);
    if (kind == Kind::real && axes.empty()) fail<AxisError>(op, ": at least one axis is needed");
    if (kind == Kind::real && !inverse) require_real(op, x.dtype());

    Shape lengths = select(x.shape(), axes);
    if (kind == Kind::real && inverse && !options.s) lengths.back() = 2 * (lengths.back() - 1);
    double count = 1;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (options.s && (*options.s)[i] != -1) lengths[i] = (*options.s)[i];
      if (lengths[i] < 1) fail<ShapeError>(op, ": a transform cannot have length ", lengths[i]);
      count *= static_cast<double>(lengths[i]);
    }

    const auto unscaled = [&](Array result) {
      if (axes.empty()) return cast_copy(result, result_type(working_dtype(x.dtype()), complex64));
      if (suits_one_job(x, axes, lengths))
        return along_axis(kind, inverse, result, axes.back(), lengths.back(), axes.size() - 1);
      // Only the last of `axes` has a real transform, so it comes first in a forward transform and
      // last in an inverse one.
      for (std::size_t step = 0; step < axes.size(); ++step) {
        const std::size_t i = inverse ? step : axes.size() - 1 - step;
        result = along_axis(i + 1 == axes.size() ? kind : Kind::complex, inverse, result, axes[i],
                            lengths[i]);
      }
      return result;
    };
    if (options.norm == (inverse ? Norm::forward : Norm::backward) || count == 1 || x.size() == 0)
      return unscaled(x);
    return divided(unscaled, x, axes, options.norm == Norm::ortho ? std::sqrt(count) : count);
  });
}

Array transform(std::string_view op, Kind kind, bool inverse, const Array& x,
                const Options& options) {
  if (options.n && *options.n < 1)
    fail<ShapeError>(op, ": a transform cannot have length ", *options.n);
  const NdOptions general = {options.n ? std::optional(Shape{*options.n}) : none, options.axis,
                             options.norm};
  return transform(op, kind, inverse, x, general);
}

/// Swaps the forward and backward norms, for a transform that is computed by one in the other
/// direction.
Options mirrored(Options options) {
  if (options.norm != Norm::ortho)
    options.norm = options.norm == Norm::forward ? Norm::backward : Norm::forward;
  return options;
}

}  // namespace

Array fft(const Array& x, const Options& options) {
  return transform("fft", Kind::complex, false, x, options);
}
Array ifft(const Array& x, const Options& options) {
  return transform("ifft", Kind::complex, true, x, options);
}
Array fftn(const Array& x, const NdOptions& options) {
  return transform("fftn", Kind::complex, false, x, options);
}
Array ifftn(const Array& x, const NdOptions& options) {
  return transform("ifftn", Kind::complex, true, x, options);
}
Array rfft(const Array& x, const Options& options) {
  return transform("rfft", Kind::real, false, x, options);
}
Array irfft(const Array& x, const Options& options) {
  return transform("irfft", Kind::real, true, x, options);
}
Array rfftn(const Array& x, const NdOptions& options) {
  return transform("rfftn", Kind::real, false, x, options);
}
Array irfftn(const Array& x, const NdOptions& options) {
  return transform("irfftn", Kind::real, true, x, options);
}

Array hfft(const Array& x, const Options& options) {
  return invoke("hfft", {x},
                [&] { return transform("hfft", Kind::real, true, conj(x), mirrored(options)); });
}

Array ihfft(const Array& x, const Options& options) {
  return invoke("ihfft", {x},
                [&] { return conj(transform("ihfft", Kind::real, false, x, mirrored(options))); });
}

}  // namespace ndfuse::fft
