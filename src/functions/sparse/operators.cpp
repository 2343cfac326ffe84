// `LinearOperator`, through which the iterative solvers apply a matrix, and the preconditioners.
#include "functions/sparse/systems.hpp"
#include "ndfuse/products.hpp"
#include "ndfuse/sparse_iterative.hpp"
#include "primitives/autodiff/recording.hpp"

namespace ndfuse::sparse {

LinearOperator::LinearOperator(const SparseArray& matrix)
    : function_([rows = matrix.tocsr()](const Array& x) { return matmul(rows, x); }) {}

LinearOperator::LinearOperator(const Array& matrix)
    : function_([matrix](const Array& x) { return ndfuse::matmul(matrix, x); }) {}

Array LinearOperator::operator()(const Array& x) const {
  Array product = function_(view_of(x, layout_of(x), true));
  require_on("LinearOperator", product, x.device());
  if (product.shape() != x.shape())
    fail<ShapeError>("an operator gave shape ", product.shape(), " for shape ", x.shape());
  return product;
}

LinearOperator jacobi(const SparseArray& a) {
  const ApiCall call("jacobi", a.data());
  require_square("jacobi", a);
  const Array diagonal = as_dtype(a.diagonal(), working_dtype(a.dtype()));
  require_nonzero("jacobi", diagonal);
  return [diagonal](const Array& x) {
    require_right_side("jacobi", x, diagonal.size(), diagonal.device());
    return x / (x.ndim() == 1 ? diagonal : diagonal(slice(), newaxis));
  };
}

// The matrix is factored on the host, and the factors are applied on its own device.
LinearOperator ilu0(const SparseArray& a) {
  const ApiCall call("ilu0", a.data());
  require_square("ilu0", a);
  require_finite("ilu0", a);
  const SparseArray rows = a.tocsr();
  const auto factor = [&] {
    const SparseArray on_host = rows.to_device({});
    const StoredCsr matrix =
        stored_csr(pattern_of(on_host), cast_copy(on_host.data(), working_dtype(a.dtype())));
    if (const auto fault = invoke(IncompleteLu{}, matrix))
      fail_at("ilu0", *fault, "has a zero pivot");
    return on_device(matrix.values, a.device());
  };
  const Array values = autodiff::with_rule({rows.data()}, factor, [](const Array& /*result*/) {
    return autodiff::missing_rule("ilu0");
  });
  return [factors = rows.with_data(values)](const Array& x) {
    require_right_side("ilu0", x, factors.shape(0), factors.device());
    const Array between = substituted(factors, blas::Uplo::Lower, blas::Diag::Unit, x);
    return substituted(factors, blas::Uplo::Upper, blas::Diag::NonUnit, between);
  };
}

}  // namespace ndfuse::sparse
