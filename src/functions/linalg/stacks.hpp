#pragma once

#include <optional>

#include "functions/array/common.hpp"
#include "ndfuse/linalg.hpp"
#include "primitives/dense.hpp"

// Arrays as stacks of matrices, and jobs on them.
namespace ndfuse::linalg {

inline void require_matrices(std::string_view op, const Array& x) {
  if (x.ndim() < 2) fail<ShapeError>(op, ": shape ", x.shape(), " has under two axes");
}

inline void require_square(std::string_view op, const Array& x) {
  require_matrices(op, x);
  if (x.shape(-1) != x.shape(-2))
    fail<ShapeError>(op, ": the matrices of shape ", x.shape(), " are not square");
}

/// Throws unless each is one of its enumerators.
template <class... Options>
void require_valid(Options... options) {
  (to_string(options), ...);
}

inline bool uses_helpers() { return this_context().is_on(Setting::helpers); }

inline Array conjugate(const Array& x) { return is_complex(x.dtype()) ? conj(x) : x; }
inline Array adjoint(const Array& x) { return conjugate(x.mT()); }
inline Array identity_like(const Array& x, std::int64_t n) {
  return eye(n, {.dtype = x.dtype(), .device = x.device()});
}

/// Runs a job that has its routine and options, unless `out` is empty.
inline std::optional<Fault> run(const DenseJob& job, const Stacks& stacks) {
  return invoke(Dense{job}, stacks);
}

/// A job with `alpha` and `beta` as numbers of `dtype`.
inline DenseJob scaled_job(Routine routine, DType dtype, const Scalar& alpha = 1,
                           const Scalar& beta = 0) {
  const std::string_view name = DenseJob{routine}.about().name;
  return {.routine = routine,
          .alpha = ops::to_cell(name, alpha, working_dtype(dtype)),
          .beta = ops::to_cell(name, beta, working_dtype(dtype))};
}

}  // namespace ndfuse::linalg
