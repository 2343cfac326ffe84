// Arnoldi's step, as dense products with the matrix whose rows are the basis.
#include "functions/sparse/krylov.hpp"

#include <cmath>

#include "functions/linalg/stacks.hpp"
#include "ndfuse/access.hpp"
#include "ndfuse/type_info.hpp"

namespace ndfuse::sparse {

double norm_of(const Array& x) { return std::sqrt(vecdot(x, x).item().real()); }

KrylovBasis::KrylovBasis(const Array& first, std::int64_t most)
    : rows_(empty_on(first, {most, first.size()}, first.dtype())) {
  rows_(0).assign(first);
}

std::vector<Number> KrylovBasis::extend(const Array& image) {
  const Array known = rows_(slice(0, count_));
  Array rest = image;
  Array parts = zeros({count_}, {image.dtype(), image.device()});
  // Classical Gram-Schmidt is two products. One round can lose orthogonality, but two keep it.
  for (int round = 0; round < 2; ++round) {
    const Array along = linalg::conjugate(ndfuse::matmul(known, linalg::conjugate(rest)));
    rest = rest - ndfuse::matmul(along, known);
    parts = parts + along;
  }
  std::vector<Number> column = to_vector<Number>(parts);
  const auto length = linalg::vector_norm(rest).item<double>();
  double whole = length;
  for (const Number part : column) whole = std::hypot(whole, std::abs(part));
  const bool is_exhausted = length <= finfo(image.dtype()).eps * whole;
  column.emplace_back(is_exhausted ? 0 : length);
  if (!is_exhausted && count_ < rows_.shape(0)) rows_(count_++).assign(rest / length);
  return column;
}

Array KrylovBasis::combination(const Array& weights) const {
  const Array own = is_complex(rows_.dtype()) ? weights : ndfuse::real(weights);
  return ndfuse::matmul(on_device(as_dtype(own, rows_.dtype()), rows_.device()),
                        rows_(slice(0, weights.size())));
}

}  // namespace ndfuse::sparse
