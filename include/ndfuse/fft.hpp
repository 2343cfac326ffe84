// Discrete Fourier transforms, as in `numpy.fft`. Each returns a new array. On the CPU they need
// the FFTW module, and throw `DeviceError` without it.

#pragma once

#include <cstdint>
#include <optional>

#include "ndfuse/array.hpp"

namespace ndfuse::fft {

/// How a transform of length `n` is scaled.
enum class Norm : std::uint8_t {
  /// The inverse transform is divided by `n`, and the forward one is not scaled.
  backward,
  /// Both directions are divided by `sqrt(n)`.
  ortho,
  /// The forward transform is divided by `n`, and the inverse one is not scaled.
  forward
};

/// Options of the transforms along one axis.
struct Options {
  /// The length of the signal; the input is cut or padded with zeros to match. A length below 1
  /// throws `ShapeError`. The default is the input's length `m`, or `2 * (m - 1)` for `irfft` and
  /// `hfft`.
  std::optional<std::int64_t> n = std::nullopt;
  /// The axis to transform. A negative axis counts from the last.
  std::int64_t axis = -1;
  /// How the result is scaled.
  Norm norm = Norm::backward;
};

/// Options of the transforms over several axes.
struct NdOptions {
  /// The length of the signal along each of `axes`; the input is cut or padded with zeros to match.
  /// A length of -1 means the input's own. A list that does not match `axes` throws `ShapeError`.
  std::optional<Shape> s = std::nullopt;
  /// The axes to transform. The default is all of them, or if `s` is given, the last `s.size()`.
  Axes axes = {};
  /// How the result is scaled.
  Norm norm = Norm::backward;
};

/// Returns the discrete Fourier transform along one axis. Single-precision and 16-bit floats give
/// complex64, and all other dtypes give complex128.
NDFUSE_API Array fft(const Array& x, const Options& options = {});
/// Returns the inverse discrete Fourier transform along one axis. Single-precision and 16-bit
/// floats give complex64, and all other dtypes give complex128.
NDFUSE_API Array ifft(const Array& x, const Options& options = {});
/// Returns the discrete Fourier transform over several axes. Single-precision and 16-bit floats
/// give complex64, and all other dtypes give complex128.
NDFUSE_API Array fftn(const Array& x, const NdOptions& options = {});
/// Returns the inverse discrete Fourier transform over several axes. Single-precision and 16-bit
/// floats give complex64, and all other dtypes give complex128.
NDFUSE_API Array ifftn(const Array& x, const NdOptions& options = {});

/// Returns the first `n / 2 + 1` terms of the Fourier transform of a real signal of length `n`,
/// with the dtype that `fft` gives. Complex input throws `DTypeError`.
NDFUSE_API Array rfft(const Array& x, const Options& options = {});
/// Returns the real signal whose `rfft` is `x`. For `m` terms its length is `2 * (m - 1)`, so pass
/// `n` to recover a signal of odd length.
NDFUSE_API Array irfft(const Array& x, const Options& options = {});
/// Returns the Fourier transform of a real signal over several axes. The last of them keeps only
/// its first `n / 2 + 1` terms. Complex input throws `DTypeError`.
NDFUSE_API Array rfftn(const Array& x, const NdOptions& options = {});
/// Returns the real signal whose `rfftn` is `x`. For `m` terms along the last transformed axis, its
/// length there is `2 * (m - 1)`, so pass `s` to recover an odd length.
NDFUSE_API Array irfftn(const Array& x, const NdOptions& options = {});

/// Returns the real spectrum of a Hermitian signal, of which `x` is the first half.
NDFUSE_API Array hfft(const Array& x, const Options& options = {});
/// Returns the first `n / 2 + 1` terms of the Hermitian signal whose real spectrum is `x`: the
/// inverse of `hfft`. Complex input throws `DTypeError`.
NDFUSE_API Array ihfft(const Array& x, const Options& options = {});

/// Options of `fftfreq` and `rfftfreq`.
struct FrequencyOptions {
  /// The spacing of the samples. If it is in seconds, the frequencies are in hertz.
  double d = 1;
  /// The dtype of the result, by default float64. Any but a real float throws `DTypeError`.
  std::optional<DType> dtype = std::nullopt;
  /// The device of the result. The default is the context's default device.
  std::optional<Device> device = std::nullopt;
};

/// Returns the frequency of each term of an `fft` of length `n`: for 4, it is 0, 0.25, -0.5, -0.25.
/// Throws `ShapeError` if `n` is below 1.
NDFUSE_API Array fftfreq(std::int64_t n, const FrequencyOptions& options = {});
/// Returns the frequencies of the `n / 2 + 1` terms of an `rfft` of length `n`: for 4, they are 0,
/// 0.25, 0.5. Throws `ShapeError` if `n` is below 1.
NDFUSE_API Array rfftfreq(std::int64_t n, const FrequencyOptions& options = {});

/// Options of `fftshift` and `ifftshift`.
struct ShiftOptions {
  /// The axes to shift. The default is all of them.
  Axes axes = {};
};

/// Returns a copy of a spectrum with the zero frequency moved to the middle.
NDFUSE_API Array fftshift(const Array& x, const ShiftOptions& options = {});
/// Returns a copy of a spectrum with the zero frequency moved from the middle back to the start:
/// the inverse of `fftshift`.
NDFUSE_API Array ifftshift(const Array& x, const ShiftOptions& options = {});

}  // namespace ndfuse::fft
