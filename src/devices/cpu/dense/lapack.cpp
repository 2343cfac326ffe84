// Runs a dense job of one matrix as a call of one of LAPACKE's `_work` forms, which neither
// allocate nor transpose.
#include <lapacke.h>

#include "devices/cpu/dense/openblas.hpp"
#include "devices/cpu/dense/routines.hpp"

namespace ndfuse::devices::cpu {
namespace {

static_assert(sizeof(lapack_int) == 4);

constexpr int order = LAPACK_COL_MAJOR;

/// A routine's workspaces. If `elements` is -1, the call is a query: the routine only writes the
/// length that it wants to `work`.
struct Work : LapackWork {
  Address work;
  Address real_work;
  Address integer_work;
};

int eigh(const DenseJob& job, const Work& w) {
  const Matrices& a = job.out;
  const char wanted = job.vectors ? 'V' : 'N';
  if (is_complex(job.dtype)) {
    return NDFUSE_BY_PRECISION(job.dtype, LAPACKE_cheevd_work, LAPACKE_zheevd_work, order, wanted,
                               'L', a.rows, a.first(), a.leading(), job.values.first(), w.work,
                               w.elements, w.real_work, w.reals, w.integer_work, w.integers);
  }
  return NDFUSE_BY_PRECISION(job.dtype, LAPACKE_ssyevd_work, LAPACKE_dsyevd_work, order, wanted,
                             'L', a.rows, a.first(), a.leading(), job.values.first(), w.work,
                             w.elements, w.integer_work, w.integers);
}

int eig(const DenseJob& job, const Work& w) {
  const Matrices& a = job.out;
  const char wanted = job.vectors ? 'V' : 'N';
  if (is_complex(job.dtype)) {
    return NDFUSE_BY_PRECISION(job.dtype, LAPACKE_cgeev_work, LAPACKE_zgeev_work, order, 'N',
                               wanted, a.rows, a.first(), a.leading(), job.values.first(), nullptr,
                               1, job.right.first(), job.right.leading(), w.work, w.elements,
                               w.real_work);
  }
  return NDFUSE_BY_PRECISION(job.dtype, LAPACKE_sgeev_work, LAPACKE_dgeev_work, order, 'N', wanted,
                             a.rows, a.first(), a.leading(), job.values.first(),
                             Address{job.values.at(a.rows, 0)}, nullptr, 1, job.right.first(),
                             job.right.leading(), w.work, w.elements);
}

int svd(const DenseJob& job, const Work& w) {
  const Matrices& a = job.out;
  const Matrices& u = job.left;
  const Matrices& vh = job.right;
  const char wanted = !job.vectors ? 'N' : u.cols > a.cols ? 'A' : 'S';
  if (is_complex(job.dtype)) {
    return NDFUSE_BY_PRECISION(job.dtype, LAPACKE_cgesdd_work, LAPACKE_zgesdd_work, order, wanted,
                               a.rows, a.cols, a.first(), a.leading(), job.values.first(),
                               u.first(), u.leading(), vh.first(), vh.leading(), w.work, w.elements,
                               w.real_work, w.integer_work);
  }
  return NDFUSE_BY_PRECISION(job.dtype, LAPACKE_sgesdd_work, LAPACKE_dgesdd_work, order, wanted,
                             a.rows, a.cols, a.first(), a.leading(), job.values.first(), u.first(),
                             u.leading(), vh.first(), vh.leading(), w.work, w.elements,
                             w.integer_work);
}

int call(const DenseJob& job, const Work& w) {
  const DType dtype = job.dtype;
  const Matrices& a = job.a;
  const Matrices& x = job.out;
  switch (job.routine) {
    case Routine::lu:
      return NDFUSE_BY_DTYPE(dtype, LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work,
                             LAPACKE_zgetrf_work, order, x.rows, x.cols, x.first(), x.leading(),
                             job.values.first());
    case Routine::cholesky:
      return NDFUSE_BY_DTYPE(dtype, LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work,
                             LAPACKE_zpotrf_work, order, 'L', x.rows, x.first(), x.leading());
    case Routine::ldl:
      return NDFUSE_BY_DTYPE(dtype, LAPACKE_ssytrf_work, LAPACKE_dsytrf_work, LAPACKE_chetrf_work,
                             LAPACKE_zhetrf_work, order, 'L', x.rows, x.first(), x.leading(),
                             job.values.first(), w.work, w.elements);
    case Routine::qr:
      return NDFUSE_BY_DTYPE(dtype, LAPACKE_sgeqrf_work, LAPACKE_dgeqrf_work, LAPACKE_cgeqrf_work,
                             LAPACKE_zgeqrf_work, order, x.rows, x.cols, x.first(), x.leading(),
                             job.values.first(), w.work, w.elements);
    case Routine::eigh: return eigh(job, w);
    case Routine::eig: return eig(job, w);
    case Routine::svd: return svd(job, w);
    case Routine::lu_solve:
      return NDFUSE_BY_DTYPE(dtype, LAPACKE_sgetrs_work, LAPACKE_dgetrs_work, LAPACKE_cgetrs_work,
                             LAPACKE_zgetrs_work, order, "NTC"[static_cast<int>(job.trans)], x.rows,
                             x.cols, a.first(), a.leading(), job.b.first(), x.first(), x.leading());
    case Routine::ldl_solve:
      return NDFUSE_BY_DTYPE(dtype, LAPACKE_ssytrs_work, LAPACKE_dsytrs_work, LAPACKE_chetrs_work,
                             LAPACKE_zhetrs_work, order, 'L', x.rows, x.cols, a.first(),
                             a.leading(), job.b.first(), x.first(), x.leading());
    case Routine::qr_expand:
      return NDFUSE_BY_DTYPE(dtype, LAPACKE_sorgqr_work, LAPACKE_dorgqr_work, LAPACKE_cungqr_work,
                             LAPACKE_zungqr_work, order, x.rows, x.cols, job.b.rows, x.first(),
                             x.leading(), job.b.first(), w.work, w.elements);
    default:
      return NDFUSE_BY_DTYPE(dtype, LAPACKE_sormqr_work, LAPACKE_dormqr_work, LAPACKE_cunmqr_work,
                             LAPACKE_zunmqr_work, order, 'L', is_complex(dtype) ? 'C' : 'T', x.rows,
                             x.cols, job.b.rows, a.first(), a.leading(), job.b.first(), x.first(),
                             x.leading(), w.work, w.elements);
  }
}

}  // namespace

LapackWork lapack_work(const DenseJob& job) {
  const std::int64_t m = job.out.rows;
  const std::int64_t n = job.out.cols;
  LapackWork lengths;
  // No query gives all of these lengths, so they are as each routine's documentation says.
  switch (job.routine) {
    case Routine::lu:
    case Routine::cholesky:
    case Routine::lu_solve:
    case Routine::ldl_solve: return lengths;
    case Routine::eigh:
      lengths = {0, job.vectors ? 1 + (5 * n) + (2 * n * n) : n, 3 + (5 * n)};
      break;
    case Routine::eig: lengths.reals = 2 * n; break;
    case Routine::svd:
      lengths = {0, job.vectors ? n * std::max((5 * n) + 7, (2 * (m + n)) + 1) : 7 * n, 8 * n};
      break;
    default: break;
  }
  if (!is_complex(job.dtype)) lengths.reals = 0;
  std::array<Cell, 3> answers;
  call(job, {{-1, lengths.reals, lengths.integers}, {&answers[0]}, {&answers[1]}, {&answers[2]}});
  // A float32 answer may have been rounded down.
  const double wanted = ops::to_scalar(answers[0].bytes, job.dtype).real() * (1 + 0x1p-22);
  lengths.elements = std::clamp<std::int64_t>(static_cast<std::int64_t>(wanted), 1, largest_int);
  return lengths;
}

int call_lapack(const DenseJob& job, const LapackWork& lengths, std::byte* scratch) {
  std::byte* const reals = scratch + LapackWork{lengths.elements}.bytes(job.dtype);
  std::byte* const integers = reals + LapackWork{0, lengths.reals}.bytes(job.dtype);
  return call(job, {lengths, {scratch}, {reals}, {integers}});
}

}  // namespace ndfuse::devices::cpu
