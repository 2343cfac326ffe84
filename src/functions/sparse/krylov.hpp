// The orthonormal basis of a Krylov space, for `gmres`.
#pragma once

#include <complex>
#include <vector>

#include "functions/sparse/pattern.hpp"
#include "ndfuse/sparse_iterative.hpp"

namespace ndfuse::sparse {

using Number = std::complex<double>;

/// Orthonormal vectors, each from the one before by Arnoldi's method.
class KrylovBasis {
 public:
  /// Starts with `first`, which has norm 1, and makes room for `most` vectors.
  KrylovBasis(const Array& first, std::int64_t most);

  Array last() const { return rows_(count_ - 1); }
  /// Takes `image`, the operator applied to `last()`, and returns its component along each vector,
  /// followed by the norm of the remainder. The remainder becomes the next vector if there is room.
  /// If it is only rounding error, its norm is given as 0 and no vector is added.
  std::vector<Number> extend(const Array& image);
  /// The weighted sum of the first `weights.size()` vectors.
  Array combination(const Array& weights) const;

 private:
  Array rows_;
  std::int64_t count_ = 1;
};

/// The 2-norm, with no scaling: the squares of `x` must not overflow or underflow.
double norm_of(const Array& x);

}  // namespace ndfuse::sparse
