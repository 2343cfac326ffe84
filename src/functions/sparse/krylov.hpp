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
  /// `first` has norm 1. There is room for `most` of them.
  KrylovBasis(const Array& first, std::int64_t most);

  Array last() const { return rows_(count_ - 1); }
  /// Gives the parts of `image` along each vector, and then the norm of the rest. Unless that is
  /// rounding alone, in which case it is 0, the rest becomes the next vector.
  std::vector<Number> extend(const Array& image);
  /// The sum of the first vectors with these weights.
  Array combination(const Array& weights) const;

 private:
  Array rows_;
  std::int64_t count_ = 1;
};

/// Of a vector whose squares are in range.
double norm_of(const Array& x);

}  // namespace ndfuse::sparse
