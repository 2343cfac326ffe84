// The checks of a linear system, and the public triangular solves, `solve_triangular` and `trsm`.
#include "functions/sparse/systems.hpp"

#include "functions/linalg/stacks.hpp"
#include "functions/sparse/gradients.hpp"
#include "ndfuse/type_info.hpp"

namespace ndfuse::sparse {

void require_square(std::string_view op, const SparseArray& a) {
  if (a.shape(0) != a.shape(1)) fail<ShapeError>(op, ": shape ", a.shape(), " is not square");
}

void require_right_side(std::string_view op, const Array& b, std::int64_t rows, Device device) {
  require_on(op, b, device);
  if (b.ndim() == 0 || b.ndim() > 2 || b.shape(0) != rows)
    fail<ShapeError>(op, ": shape ", b.shape(), " is not that of a vector or matrix of ", rows,
                     " rows");
}

void fail_at(std::string_view op, std::int64_t column, std::string_view problem) {
  raise(LinAlgError(text(op, ": the matrix ", problem, " at column ", column), 0, column));
}

void require_finite(std::string_view op, const SparseArray& a) {
  if (all(isfinite(a.data()))) return;
  const auto at = argmax(!isfinite(a.data())).item<std::int64_t>();
  fail_at(op, a.col()(at).item<std::int64_t>(), text("is not finite in row ", a.row()(at).item()));
}

void require_nonzero(std::string_view op, const Array& diagonal) {
  if (!all(diagonal))
    fail_at(op, argmax(diagonal == 0).item<std::int64_t>(), "has a zero on its diagonal");
}

Hermitian how_hermitian(const SparseArray& a, double roundings) {
  const SparseArray values = a.with_data(as_dtype(a.data(), working_dtype(a.dtype())));
  const SparseArray adjoint = values.T().with_data(linalg::conjugate(values.data()));
  const SparseArray gap = values - adjoint;
  if (!any(gap.data())) return Hermitian::exactly;
  if (!is_inexact(a.dtype())) return Hermitian::no;
  // An entry may be what is left of larger terms, which are of the size of its diagonal entries.
  const Array roots = ndfuse::sqrt(ndfuse::abs(values.diagonal()));
  const Array sizes = (abs(values) + abs(adjoint)).data() +
                      (gathered(roots, gap.row()) * gathered(roots, gap.col()));
  const Array is_rounding =
      ndfuse::abs(gap.data()) <= roundings * finfo(values.dtype()).eps * sizes;
  return all(is_rounding) ? Hermitian::nearly : Hermitian::no;
}

Array substituted(const SparseArray& rows, blas::Uplo uplo, blas::Diag diag, const Array& b) {
  const DType dtype = result_type(rows.dtype(), b.dtype());
  if (rows.nnz() == 0 || b.size() == 0) return cast_copy(b, dtype);
  if (is_traced(rows.data()) || is_traced(b)) {
    const auto solve = [outline = outline_of(rows), data = autodiff::Saved(rows.data()), uplo,
                        diag](const Array& right, bool adjoint) {
      if (!adjoint) return substituted(outline.with_data(*data), uplo, diag, right);
      return substituted(outline.T().with_data(linalg::conjugate(*data)).tocsr(), ir::flipped(uplo),
                         diag, right);
    };
    const Array depth =
        uplo == blas::Uplo::Lower ? rows.row() - rows.col() : rows.col() - rows.row();
    const Array read = where(depth >= (diag == blas::Diag::Unit ? 1 : 0), rows.data(), 0);
    const Array x = autodiff::solve_system(system_on(rows, solve), read,
                                           b.ndim() == 1 ? b(slice(), newaxis) : b, false);
    return b.ndim() == 1 ? x(slice(), 0) : x;
  }
  const StoredCsr a = stored_csr(pattern_of(rows), as_dtype(rows.data(), dtype));
  return invoke(SparseSubstitution{uplo, diag, pattern_of(rows).analyses()}, a, as_dtype(b, dtype));
}

namespace {

Array solved(std::string_view op, const SparseArray& a, const Array& b,
             const blas::TrmvOptions& options) {
  return invoke(op, {a.data(), b}, [&] {
    linalg::require_valid(options.uplo, options.trans, options.diag);
    require_square(op, a);
    require_right_side(op, b, a.shape(0), a.device());
    const bool is_unit = options.diag == blas::Diag::Unit;
    if (!all(isfinite(a.data())))
      require_finite(op, options.uplo == blas::Uplo::Lower ? tril(a, {is_unit ? -1 : 0})
                                                           : triu(a, {is_unit ? 1 : 0}));
    if (!is_unit) require_nonzero(op, a.diagonal());
    const DType dtype = result_type(inexact_dtype(a.dtype()), inexact_dtype(b.dtype()));
    const bool turns = options.trans != blas::Transpose::NoTrans;
    const SparseArray rows = (turns ? a.T() : a).tocsr();
    Array values = as_dtype(rows.data(), working_dtype(dtype));
    if (options.trans == blas::Transpose::ConjTrans) values = linalg::conjugate(values);
    return as_dtype(
        substituted(rows.with_data(values), turns ? ir::flipped(options.uplo) : options.uplo,
                    options.diag, as_dtype(b, values.dtype())),
        dtype);
  });
}

}  // namespace

Array solve_triangular(const SparseArray& a, const Array& b,
                       const SolveTriangularOptions& options) {
  return solved("solve_triangular", a, b,
                {.uplo = options.lower ? blas::Uplo::Lower : blas::Uplo::Upper,
                 .diag = options.unit_diagonal ? blas::Diag::Unit : blas::Diag::NonUnit});
}

void trsm(const SparseArray& a, Writable destination, const blas::TrmvOptions& options) {
  const Array& b = destination;
  if (b.dtype() != inexact_dtype(b.dtype()))
    fail<DTypeError>("trsm: the destination must be of floats or complex numbers, not ", b.dtype());
  b.assign(solved("trsm", a, b, options));
}

}  // namespace ndfuse::sparse
