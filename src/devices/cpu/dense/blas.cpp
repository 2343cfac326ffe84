// Runs a dense job of one matrix as a call of CBLAS: of level 2 where the result is a vector, and
// otherwise of level 3.
#include <cblas.h>

#include "devices/cpu/dense/openblas.hpp"
#include "devices/cpu/dense/routines.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// Converts to `alpha` or `beta` as CBLAS takes it: by value if real, and by address if complex.
struct Number {
  const Cell& cell;

  operator const void*() const noexcept { return cell.bytes; }
  operator float() const noexcept { return *reinterpret_cast<const float*>(cell.bytes); }
  operator double() const noexcept { return *reinterpret_cast<const double*>(cell.bytes); }
};

constexpr CBLAS_ORDER by_columns = CblasColMajor;

CBLAS_TRANSPOSE trans_of(const Matrices& x) {
  constexpr std::array all = {CblasNoTrans, CblasTrans, CblasConjTrans};
  return all[static_cast<std::size_t>(x.transposition())];
}
CBLAS_UPLO option(Uplo uplo) { return uplo == Uplo::Lower ? CblasLower : CblasUpper; }
CBLAS_SIDE option(Side side) { return side == Side::Left ? CblasLeft : CblasRight; }
CBLAS_DIAG option(Diag diag) { return diag == Diag::Unit ? CblasUnit : CblasNonUnit; }

std::int64_t step_of(const Matrices& column) { return column.rows == 1 ? 1 : column.row_stride; }

bool suits_gemv(const Matrices& a, const Matrices& x) {
  return x.cols == 1 && !x.conjugated && a.suits_blas();
}

void gemv(const DenseJob& job, const Matrices& a, const Matrices& x, const Matrices& y) {
  const Matrices stored = a.transposition() == Transpose::NoTrans ? a : a.transposed();
  NDFUSE_BY_DTYPE(job.dtype, cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv, by_columns,
                  trans_of(a), stored.rows, stored.cols, Number{job.alpha}, a.first(), a.leading(),
                  x.first(), step_of(x), Number{job.beta}, y.first(), step_of(y));
}

void gemm(const DenseJob& job) {
  const Matrices& a = job.a;
  const Matrices& b = job.b;
  const Matrices& c = job.out;
  if (suits_gemv(a, b)) return gemv(job, a, b, c);
  if (suits_gemv(b.transposed(), a.transposed()))
    return gemv(job, b.transposed(), a.transposed(), c.transposed());
  NDFUSE_BY_DTYPE(job.dtype, cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm, by_columns,
                  trans_of(a), trans_of(b), c.rows, c.cols, a.cols, Number{job.alpha}, a.first(),
                  a.leading(), b.first(), b.leading(), Number{job.beta}, c.first(), c.leading());
}

void symm(const DenseJob& job) {
  const Matrices& a = job.a;
  const Matrices& b = job.b;
  const Matrices& c = job.out;
  const Number alpha = {job.alpha};
  const Number beta = {job.beta};
  const bool hermitian = job.routine == Routine::hemm;
  if (c.cols == 1 && job.side == Side::Left && hermitian == is_complex(job.dtype)) {
    NDFUSE_BY_DTYPE(job.dtype, cblas_ssymv, cblas_dsymv, cblas_chemv, cblas_zhemv, by_columns,
                    option(job.uplo), a.rows, alpha, a.first(), a.leading(), b.first(), 1, beta,
                    c.first(), 1);
  } else if (hermitian) {
    NDFUSE_BY_PRECISION(job.dtype, cblas_chemm, cblas_zhemm, by_columns, option(job.side),
                        option(job.uplo), c.rows, c.cols, alpha, a.first(), a.leading(), b.first(),
                        b.leading(), beta, c.first(), c.leading());
  } else {
    NDFUSE_BY_DTYPE(job.dtype, cblas_ssymm, cblas_dsymm, cblas_csymm, cblas_zsymm, by_columns,
                    option(job.side), option(job.uplo), c.rows, c.cols, alpha, a.first(),
                    a.leading(), b.first(), b.leading(), beta, c.first(), c.leading());
  }
}

void syrk(const DenseJob& job) {
  const Matrices& a = job.a;
  const Matrices& c = job.out;
  if (job.routine == Routine::herk) {
    NDFUSE_BY_PRECISION(job.dtype, cblas_cherk, cblas_zherk, by_columns, option(job.uplo),
                        trans_of(a), a.rows, a.cols, Number{job.alpha}, a.first(), a.leading(),
                        Number{job.beta}, c.first(), c.leading());
  } else {
    NDFUSE_BY_DTYPE(job.dtype, cblas_ssyrk, cblas_dsyrk, cblas_csyrk, cblas_zsyrk, by_columns,
                    option(job.uplo), trans_of(a), a.rows, a.cols, Number{job.alpha}, a.first(),
                    a.leading(), Number{job.beta}, c.first(), c.leading());
  }
}

void triangular(const DenseJob& job) {
  const Matrices& a = job.a;
  const Matrices& b = job.out;
  const CBLAS_UPLO uplo = option(job.stored_uplo());
  const CBLAS_DIAG diag = option(job.diag);
  const bool on_vector =
      b.cols == 1 && job.side == Side::Left && job.alpha == ops::to_cell("trmm", 1, job.dtype);
  if (on_vector && job.routine == Routine::trmm) {
    NDFUSE_BY_DTYPE(job.dtype, cblas_strmv, cblas_dtrmv, cblas_ctrmv, cblas_ztrmv, by_columns, uplo,
                    trans_of(a), diag, a.rows, a.first(), a.leading(), b.first(), 1);
  } else if (on_vector) {
    NDFUSE_BY_DTYPE(job.dtype, cblas_strsv, cblas_dtrsv, cblas_ctrsv, cblas_ztrsv, by_columns, uplo,
                    trans_of(a), diag, a.rows, a.first(), a.leading(), b.first(), 1);
  } else if (job.routine == Routine::trmm) {
    NDFUSE_BY_DTYPE(job.dtype, cblas_strmm, cblas_dtrmm, cblas_ctrmm, cblas_ztrmm, by_columns,
                    option(job.side), uplo, trans_of(a), diag, b.rows, b.cols, Number{job.alpha},
                    a.first(), a.leading(), b.first(), b.leading());
  } else {
    NDFUSE_BY_DTYPE(job.dtype, cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm, by_columns,
                    option(job.side), uplo, trans_of(a), diag, b.rows, b.cols, Number{job.alpha},
                    a.first(), a.leading(), b.first(), b.leading());
  }
}

}  // namespace

void call_blas(const DenseJob& job) {
  if (job.routine == Routine::gemm) return gemm(job);
  if (job.routine == Routine::symm || job.routine == Routine::hemm) return symm(job);
  if (job.routine == Routine::syrk || job.routine == Routine::herk) return syrk(job);
  triangular(job);
}

}  // namespace ndfuse::devices::cpu
