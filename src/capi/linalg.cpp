// The C functions for dense products and linear algebra.
#include "ndfuse/linalg.hpp"

#include "capi/call.hpp"

using namespace ndfuse;
using namespace ndfuse::capi;

namespace {

/// The members of a result that has two.
template <class Result>
std::array<Array, 2> both(const Result& result) {
  const auto& [first, second] = result;
  return {first, second};
}

/// A negative `rtol` selects the default.
linalg::RankOptions within(double rtol) {
  return rtol < 0 ? linalg::RankOptions{} : linalg::RankOptions{rtol};
}

}  // namespace

ndf_status ndf_matmul(const ndf_array* x1, const ndf_array* x2, ndf_array** out) {
  return make(out, [&] { return matmul(array_of(x1), array_of(x2)); });
}

ndf_status ndf_einsum(const char* subscripts, const ndf_array* const* operands, int32_t count,
                      ndf_array** out) {
  return make(out, [&] { return einsum(present(subscripts), arrays_of(operands, count)); });
}

ndf_status ndf_linalg_solve(const ndf_array* a, const ndf_array* b, ndf_array** out) {
  return make(out, [&] { return linalg::solve(array_of(a), array_of(b)); });
}

ndf_status ndf_linalg_solve_triangular(const ndf_array* a, const ndf_array* b, int32_t lower,
                                       int32_t unit_diagonal, ndf_array** out) {
  return make(out, [&] {
    return linalg::solve_triangular(array_of(a), array_of(b), {lower != 0, unit_diagonal != 0});
  });
}

ndf_status ndf_linalg_inv(const ndf_array* x, ndf_array** out) {
  return make(out, [&] { return linalg::inv(array_of(x)); });
}

ndf_status ndf_linalg_det(const ndf_array* x, ndf_array** out) {
  return make(out, [&] { return linalg::det(array_of(x)); });
}

ndf_status ndf_linalg_eigvalsh(const ndf_array* x, ndf_array** out) {
  return make(out, [&] { return linalg::eigvalsh(array_of(x)); });
}

ndf_status ndf_linalg_eigvals(const ndf_array* x, ndf_array** out) {
  return make(out, [&] { return linalg::eigvals(array_of(x)); });
}

ndf_status ndf_linalg_svdvals(const ndf_array* x, ndf_array** out) {
  return make(out, [&] { return linalg::svdvals(array_of(x)); });
}

ndf_status ndf_linalg_expm(const ndf_array* x, ndf_array** out) {
  return make(out, [&] { return linalg::expm(array_of(x)); });
}

ndf_status ndf_linalg_slogdet(const ndf_array* x, ndf_array** sign, ndf_array** logabsdet) {
  return make_each({sign, logabsdet}, [&] { return both(linalg::slogdet(array_of(x))); });
}

ndf_status ndf_linalg_cholesky(const ndf_array* x, int32_t upper, ndf_array** out) {
  return make(out, [&] { return linalg::cholesky(array_of(x), {upper != 0}); });
}

ndf_status ndf_linalg_qr(const ndf_array* x, int32_t complete, ndf_array** q, ndf_array** r) {
  const auto mode = complete != 0 ? linalg::QRMode::complete : linalg::QRMode::reduced;
  return make_each({q, r}, [&] { return both(linalg::qr(array_of(x), {mode})); });
}

ndf_status ndf_linalg_eigh(const ndf_array* x, ndf_array** eigenvalues, ndf_array** eigenvectors) {
  return make_each({eigenvalues, eigenvectors}, [&] { return both(linalg::eigh(array_of(x))); });
}

ndf_status ndf_linalg_eig(const ndf_array* x, ndf_array** eigenvalues, ndf_array** eigenvectors) {
  return make_each({eigenvalues, eigenvectors}, [&] { return both(linalg::eig(array_of(x))); });
}

ndf_status ndf_linalg_svd(const ndf_array* x, int32_t full_matrices, ndf_array** u, ndf_array** s,
                          ndf_array** vh) {
  return make_each({u, s, vh}, [&] {
    const linalg::SVDResult found = linalg::svd(array_of(x), {full_matrices != 0});
    return std::array{found.U, found.S, found.Vh};
  });
}

ndf_status ndf_linalg_lstsq(const ndf_array* a, const ndf_array* b, double rcond,
                            ndf_array** solution, ndf_array** residuals, ndf_array** rank,
                            ndf_array** singular_values) {
  return make_each({solution, residuals, rank, singular_values}, [&] {
    const linalg::LstsqResult fit =
        linalg::lstsq(array_of(a), array_of(b), {rcond < 0 ? none : std::optional(rcond)});
    return std::array{fit.solution, fit.residuals, fit.rank, fit.singular_values};
  });
}

ndf_status ndf_linalg_pinv(const ndf_array* x, double rtol, ndf_array** out) {
  return make(out, [&] { return linalg::pinv(array_of(x), within(rtol)); });
}

ndf_status ndf_linalg_matrix_rank(const ndf_array* x, double rtol, ndf_array** out) {
  return make(out, [&] { return linalg::matrix_rank(array_of(x), within(rtol)); });
}
