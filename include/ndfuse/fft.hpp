#pragma once

#include <cstdint>
#include <optional>

#include "ndfuse/array.hpp"

namespace ndfuse::fft {

/// Which direction is divided by the length; `ortho` divides both by its root.
enum class Norm : std::uint8_t { backward, ortho, forward };

struct Options {
  /// The length of the signal, to which the input is cut or padded with zeros.
  std::optional<std::int64_t> n = std::nullopt;
  std::int64_t axis = -1;
  Norm norm = Norm::backward;
};

struct NdOptions {
  /// A length of -1 is the input's own.
  std::optional<Shape> s = std::nullopt;
  /// By default all, or the last as many as `s` has.
  Axes axes = {};
  Norm norm = Norm::backward;
};

// Single precision stays single, the half floats become it, and all else is double.
NDFUSE_API Array fft(const Array& x, const Options& options = {});
NDFUSE_API Array ifft(const Array& x, const Options& options = {});
NDFUSE_API Array fftn(const Array& x, const NdOptions& options = {});
NDFUSE_API Array ifftn(const Array& x, const NdOptions& options = {});

// From a real signal to the first `n / 2 + 1` terms, and back.
NDFUSE_API Array rfft(const Array& x, const Options& options = {});
NDFUSE_API Array irfft(const Array& x, const Options& options = {});
NDFUSE_API Array rfftn(const Array& x, const NdOptions& options = {});
NDFUSE_API Array irfftn(const Array& x, const NdOptions& options = {});

// From half of a Hermitian signal to its real spectrum, and back.
NDFUSE_API Array hfft(const Array& x, const Options& options = {});
NDFUSE_API Array ihfft(const Array& x, const Options& options = {});

struct FrequencyOptions {
  /// The spacing of the samples.
  double d = 1;
  std::optional<DType> dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

/// The frequencies of the terms of `fft`, and of `rfft`.
NDFUSE_API Array fftfreq(std::int64_t n, const FrequencyOptions& options = {});
NDFUSE_API Array rfftfreq(std::int64_t n, const FrequencyOptions& options = {});

struct ShiftOptions {
  Axes axes = {};
};

/// Moves the zero frequency to the middle, and back.
NDFUSE_API Array fftshift(const Array& x, const ShiftOptions& options = {});
NDFUSE_API Array ifftshift(const Array& x, const ShiftOptions& options = {});

}  // namespace ndfuse::fft
