// BLAS level 1. These functions call no BLAS library: they compose elementwise ops and reductions,
// and so run as fused passes.
#include "core/interruption.hpp"
#include "functions/linalg/blas_call.hpp"
#include "ndfuse/blas.hpp"
#include "ndfuse/evaluation.hpp"

namespace ndfuse::blas {
namespace {

using linalg::BlasCall;
using linalg::require_axis;

/// The size of each element as BLAS measures it, which is `|re| + |im|` for a complex one.
Array moduli(std::string_view op, const Array& x) {
  require_axis(op, x);
  const Array values = as_dtype(x, working_dtype(x.dtype()));
  return is_complex(x.dtype()) ? abs(real(values)) + abs(imag(values)) : abs(values);
}

}  // namespace

void axpy(const Scalar& alpha, const Array& x, Writable destination) {
  const Array& y = destination;
  const BlasCall call("axpy", {alpha, x}, y);
  require_axis("axpy", y);
  call.require_shape("x", x, std::span(y.shape().data(), y.shape().size() - 1), {y.shape(-1)});
  y += alpha * as_dtype(x, call.dtype());
}

void scal(const Scalar& alpha, Writable destination) {
  const Array& x = destination;
  const BlasCall call("scal", {alpha}, x);
  require_axis("scal", x);
  x.assign(alpha * as_dtype(x, call.dtype()));
}

void rot(Writable first, Writable second, double c, const Scalar& s) {
  const Array& x = first;
  const Array& y = second;
  const BlasCall on_x("rot", {y, s}, x);
  const BlasCall on_y("rot", {x, s}, y);
  require_axis("rot", x);
  on_x.require_shape("y", y, {}, x.shape());
  const Array u = as_dtype(x, on_x.dtype());
  const Array v = as_dtype(y, on_x.dtype());
  const Scalar s_conjugate = s.imag() == 0 ? s : std::complex(s.real(), -s.imag());
  const Array new_x = as_dtype((c * u) + (s * v), x.dtype());
  const Array new_y = as_dtype((c * v) - (s_conjugate * u), y.dtype());
  // Both are stored before either is written, so that a memory limit leaves neither changed.
  eval(new_x, new_y);
  x.assign(new_x);
  const Uninterrupted whole_write;
  y.assign(new_y);
}

Array dot(const Array& x, const Array& y) {
  return invoke("dot", {x, y}, [&] { return vecdot(linalg::conjugate(x), y); });
}

Array dotc(const Array& x, const Array& y) {
  return invoke("dotc", {x, y}, [&] { return vecdot(x, y); });
}

Array nrm2(const Array& x) {
  return invoke("nrm2", {x}, [&] {
    require_axis("nrm2", x);
    return linalg::vector_norm(x, {.axis = -1});
  });
}

Array asum(const Array& x) {
  return invoke("asum", {x}, [&] {
    return as_dtype(sum(moduli("asum", x), {-1}), real_part(inexact_dtype(x.dtype())));
  });
}

Array iamax(const Array& x) {
  return invoke("iamax", {x}, [&] {
    const Array sizes = moduli("iamax", x);
    if (x.shape(-1) == 0)
      fail<ShapeError>("iamax: shape ", x.shape(), " has no elements to choose from");
    return argmax(sizes, {-1});
  });
}

}  // namespace ndfuse::blas
