// `qr`, which unpacks Q and R from the Householder factors that systems.cpp computes.
#include "functions/linalg/systems.hpp"
#include "ndfuse/joining.hpp"

namespace ndfuse::linalg {

QRResult qr(const Array& x, const QROptions& options) {
  const ApiCall call("qr", x);
  require_matrices("qr", x);
  const DType dtype = inexact_dtype(x.dtype());
  const std::int64_t m = x.shape(-2);
  const std::int64_t kept = options.mode == QRMode::complete ? m : std::min(m, x.shape(-1));
  const Packed packed = householder_factors("qr", x, working_dtype(dtype));
  return {as_dtype(expanded_q(packed, kept), dtype),
          as_dtype(triu(packed.factors(ellipsis, slice(0, kept), slice())), dtype)};
}

}  // namespace ndfuse::linalg
