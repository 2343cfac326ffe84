// `qr`, which unpacks Q and R from the Householder factors that systems.cpp computes.
#include "functions/linalg/gradients.hpp"
#include "functions/linalg/systems.hpp"
#include "ndfuse/joining.hpp"

namespace ndfuse::linalg {

QRResult qr(const Array& x, const QROptions& options) {
  const ApiCall call("qr", x);
  require_matrices("qr", x);
  const DType dtype = inexact_dtype(x.dtype());
  const std::int64_t m = x.shape(-2);
  const std::int64_t kept = options.mode == QRMode::complete ? m : std::min(m, x.shape(-1));
  const auto factors = [&]() -> Arrays {
    const Packed packed = householder_factors("qr", x, working_dtype(dtype));
    return {expanded_q(packed, kept), triu(packed.factors(ellipsis, slice(0, kept), slice()))};
  };
  const Arrays both = autodiff::with_joint_rule({&x, 1}, factors, qr_rule);
  return {as_dtype(both[0], dtype), as_dtype(both[1], dtype)};
}

}  // namespace ndfuse::linalg
