// The C functions for sparse solvers, and for the factors of dense and sparse matrices.
#include "capi/call.hpp"
#include "capi/handles.hpp"
#include "ndfuse/factors.hpp"
#include "ndfuse/sparse_direct.hpp"
#include "ndfuse/sparse_iterative.hpp"

using namespace ndfuse;
using namespace ndfuse::capi;

// NOLINTNEXTLINE(readability-identifier-naming)
struct ndf_factors {
  std::variant<linalg::Factorization, sparse::Factorization> value;
};

namespace {

linalg::SolveOptions solving(ndf_transpose trans) {
  return {choice<blas::Transpose>("ndf_transpose", trans, NDF_NO_TRANS, NDF_CONJ_TRANS)};
}

sparse::Factorization sparse_factors(const ndf_factors* factors) {
  const auto* const own = std::get_if<sparse::Factorization>(&value_of(factors));
  if (own == nullptr) fail<ArgumentError>("only the factors of a sparse array take new values");
  return *own;
}

sparse::IterativeOptions iterating(const ndf_iterative_options& given, const SparseArray& a) {
  sparse::IterativeOptions own = {.atol = given.atol};
  if (given.x0 != nullptr) own.x0 = array_of(given.x0);
  if (given.rtol != 0) own.rtol = std::max(given.rtol, 0.0);
  if (given.maxiter != 0) own.maxiter = given.maxiter;
  if (given.restart != 0) own.restart = given.restart;
  if (choice("ndf_preconditioner", given.preconditioner, 0, NDF_ILU0) != 0)
    own.M = given.preconditioner == NDF_JACOBI ? sparse::jacobi(a) : sparse::ilu0(a);
  return own;
}

}  // namespace

ndf_status ndf_sparse_solve(const ndf_sparse* a, const ndf_array* b, ndf_array** out) {
  return make(out, [&] { return sparse::solve(value_of(a), array_of(b)); });
}

ndf_status ndf_sparse_lstsq(const ndf_sparse* a, const ndf_array* b, ndf_array** solution,
                            ndf_array** residuals, ndf_array** rank) {
  return make_each({solution, residuals, rank}, [&] {
    const sparse::LstsqResult fit = sparse::lstsq(value_of(a), array_of(b));
    return std::array{fit.solution, fit.residuals, fit.rank};
  });
}

ndf_status ndf_sparse_iterate(ndf_iteration method, const ndf_sparse* a, const ndf_array* b,
                              const ndf_iterative_options* options, ndf_array** solution,
                              ndf_iterative_info* info) {
  return make(solution, [&] {
    constexpr std::array solvers = {sparse::cg, sparse::bicgstab, sparse::gmres};
    // Refuse a bad `info` before the work, not after it.
    struct_size_of(info);
    const sparse::IterativeResult found =
        solvers[choice("ndf_iteration", method, NDF_CG, NDF_GMRES)](
            value_of(a), array_of(b), iterating(fields_of(options), value_of(a)));
    write_fields(info, {0, found.iterations, found.residual, found.converged});
    return found.solution;
  });
}

void ndf_factors_free(ndf_factors* factors) { delete factors; }

ndf_status ndf_linalg_factorize(ndf_factoring method, const ndf_array* a, ndf_factors** out) {
  return make(out, [&]() -> linalg::Factorization {
    choice("ndf_factoring", method, NDF_LU, NDF_LDL);
    if (method == NDF_LU) return linalg::LU(array_of(a));
    if (method == NDF_CHOLESKY) return linalg::Cholesky(array_of(a));
    if (method == NDF_QR) return linalg::QR(array_of(a));
    return linalg::LDL(array_of(a));
  });
}

ndf_status ndf_sparse_factorize(ndf_factoring method, const ndf_sparse* a, ndf_factors** out) {
  return make(out, [&] {
    switch (choice("ndf_factoring of a sparse array", method, 0, NDF_QR)) {
      case NDF_LU: return sparse::lu(value_of(a));
      case NDF_CHOLESKY: return sparse::cholesky(value_of(a));
      case NDF_QR: return sparse::qr(value_of(a));
      default: return sparse::factorize(value_of(a));
    }
  });
}

ndf_status ndf_factors_solve(const ndf_factors* factors, const ndf_array* b, ndf_transpose trans,
                             ndf_array** out) {
  return make(out, [&] {
    return std::visit([&](const auto& own) { return own.solve(array_of(b), solving(trans)); },
                      value_of(factors));
  });
}

ndf_status ndf_factors_slogdet(const ndf_factors* factors, ndf_array** sign,
                               ndf_array** logabsdet) {
  return make_each({sign, logabsdet}, [&] {
    const linalg::SlogdetResult found =
        std::visit([](const auto& own) { return own.slogdet(); }, value_of(factors));
    return std::array{found.sign, found.logabsdet};
  });
}

ndf_status ndf_factors_condition_estimate(const ndf_factors* factors, ndf_array** out) {
  return make(out, [&] {
    return std::visit([](const auto& own) { return own.condition_estimate(); }, value_of(factors));
  });
}

ndf_status ndf_factors_refactor(ndf_factors* factors, const ndf_sparse* a) {
  return run([&] { sparse_factors(factors).refactor(value_of(a)); });
}

ndf_status ndf_factors_solve_batch(const ndf_factors* factors, const ndf_array* data,
                                   const ndf_array* b, ndf_transpose trans, ndf_array** out) {
  return make(out, [&] {
    return sparse_factors(factors).solve_batch(array_of(data), array_of(b), solving(trans));
  });
}
