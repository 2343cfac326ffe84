// Helpers that all of dense linear algebra shares: checks of shapes, and short forms for running
// the `Dense` primitive. A *stack* is an array whose last two axes are matrices.
#pragma once

#include <optional>

#include "functions/array/common.hpp"
#include "ndfuse/linalg.hpp"
#include "primitives/dense.hpp"

namespace ndfuse::linalg {

inline void require_square(std::string_view op, const Array& x) {
  require_matrices(op, x);
  if (x.shape(-1) != x.shape(-2))
    fail<ShapeError>(op, ": the matrices of shape ", x.shape(), " are not square");
}

/// Throws unless each option is a value of its enum. `to_string` does the check.
template <class... Options>
void require_valid(Options... options) {
  (to_string(options), ...);
}

/// Whether the setting `helpers` is on. If it is off, ndfuse's own kernels replace vendors'
/// libraries wherever they can.
inline bool uses_helpers() { return this_context().is_on(Setting::helpers); }

inline Array conjugate(const Array& x) { return is_complex(x.dtype()) ? conj(x) : x; }
inline Array adjoint(const Array& x) { return conjugate(x.mT()); }
inline Array identity_like(const Array& x, std::int64_t n) {
  return eye(n, {.dtype = x.dtype(), .device = x.device()});
}

/// Runs the routine of `job` on `stacks`, unless `stacks.out` is empty. Returns the first matrix on
/// which the routine failed, if any.
inline std::optional<Fault> run(const DenseJob& job, const Stacks& stacks) {
  return invoke(Dense{job}, stacks);
}

/// A job for `routine`, with `alpha` and `beta` as numbers of the working dtype of `dtype`.
inline DenseJob scaled_job(Routine routine, DType dtype, const Scalar& alpha = 1,
                           const Scalar& beta = 0) {
  const std::string_view name = DenseJob{routine}.about().name;
  return {.routine = routine,
          .alpha = ops::to_cell(name, alpha, working_dtype(dtype)),
          .beta = ops::to_cell(name, beta, working_dtype(dtype))};
}

}  // namespace ndfuse::linalg
