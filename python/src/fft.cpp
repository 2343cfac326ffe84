#include "ndfuse/fft.hpp"

#include "define.hpp"

namespace ndfuse::python {

template <>
struct Names<fft::Norm> {
  static constexpr auto option = "norm";
  static constexpr std::array all = {"backward", "ortho", "forward"};
};

namespace {

template <class Options>
using Transform = Array (*)(const Array&, const Options&);

void bind_transform(nb::module_& module, const char* name, Transform<fft::Options> transform,
                    const char* doc) {
  define(
      module, name,
      [transform](const Array& x, std::optional<std::int64_t> n, std::int64_t axis,
                  fft::Norm norm) { return transform(x, {n, axis, norm}); },
      "x"_a, "n"_a = nb::none(), "axis"_a = -1, "norm"_a = "backward", doc);
}

void bind_transform(nb::module_& module, const char* name, Transform<fft::NdOptions> transform,
                    const char* doc) {
  define(
      module, name,
      [transform](const Array& x, const std::optional<Shape>& s, const Axes& axes, fft::Norm norm) {
        return transform(x, {s, axes, norm});
      },
      "x"_a, "s"_a = nb::none(), "axes"_a = nb::none(), "norm"_a = "backward", doc);
}

void bind_transform(nb::module_& module, const char* name, Transform<fft::ShiftOptions> shift,
                    const char* doc) {
  define(
      module, name, [shift](const Array& x, const Axes& axes) { return shift(x, {axes}); }, "x"_a,
      "axes"_a = nb::none(), doc);
}

void bind_frequencies(nb::module_& module, const char* name, decltype(&fft::fftfreq) frequencies,
                      const char* doc) {
  define(
      module, name,
      [frequencies](std::int64_t n, double d, std::optional<DType> dtype,
                    std::optional<Device> device) { return frequencies(n, {d, dtype, device}); },
      "n"_a, "d"_a = 1.0, nb::kw_only(), "dtype"_a = nb::none(), "device"_a = nb::none(), doc);
}

}  // namespace

void bind_fft(nb::module_& module) {
  bind_transform(module, "fft", fft::fft,
                 "The transform of length `n`. `norm` names the direction that is divided by it, "
                 "or is 'ortho'.");
  bind_transform(module, "ifft", fft::ifft, "The inverse of `fft`.");
  bind_transform(module, "fftn", fft::fftn, "The transform over several axes, of lengths `s`.");
  bind_transform(module, "ifftn", fft::ifftn, "The inverse of `fftn`.");
  bind_transform(module, "rfft", fft::rfft,
                 "The first `n // 2 + 1` terms of a real signal's transform.");
  bind_transform(module, "irfft", fft::irfft,
                 "The inverse of `rfft`. `n` is the signal's length, which is even by default.");
  bind_transform(module, "rfftn", fft::rfftn,
                 "A real signal's transform over several axes, of which the last is halved.");
  bind_transform(module, "irfftn", fft::irfftn, "The inverse of `rfftn`.");
  bind_transform(module, "hfft", fft::hfft, "From half of a Hermitian signal, its real spectrum.");
  bind_transform(module, "ihfft", fft::ihfft, "The inverse of `hfft`.");
  bind_transform(module, "fftshift", fft::fftshift, "Moves the zero frequency to the middle.");
  bind_transform(module, "ifftshift", fft::ifftshift, "The inverse of `fftshift`.");
  bind_frequencies(module, "fftfreq", fft::fftfreq,
                   "The frequencies of the terms of `fft`, for samples `d` apart.");
  bind_frequencies(module, "rfftfreq", fft::rfftfreq,
                   "The frequencies of the terms of `rfft`, for samples `d` apart.");
}

}  // namespace ndfuse::python
