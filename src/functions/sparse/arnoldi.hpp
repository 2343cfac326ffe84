// Drives ARPACK over operators on arrays, which may be on any device. The basis stays on the host.
#pragma once

#include "functions/sparse/pattern.hpp"
#include "ndfuse/sparse_eigen.hpp"

namespace ndfuse::sparse {

using VectorFunction = std::function<Array(const Array&)>;

/// The eigenproblem of `after(before(x))`. Either may be empty, and then stands for the identity.
struct Iteration {
  std::string_view op;
  VectorFunction before, after;
  /// Whether it is real and self-adjoint, in the inner product of `mass` if there is one. `before`
  /// is then the product with `mass` if `is_shifted`, and otherwise `after` solves with `mass`.
  bool is_symmetric;
  VectorFunction mass;
  bool is_shifted;
  /// It is float64 or complex128, and gives the size and the device.
  Array start;
  Which which;
};

/// At least `options.k` eigenvalues of the operator, which is under `n - 1`, and their vectors.
linalg::EigResult iterate(const Iteration& iteration, const EigsOptions& options);

}  // namespace ndfuse::sparse
