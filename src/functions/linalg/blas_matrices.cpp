// BLAS levels 2 and 3, as `Dense` jobs. A vector is treated as a matrix of one column. BLAS is
// column-major, so for a row-major destination the whole equation is transposed.
#include "functions/linalg/blas_call.hpp"
#include "functions/linalg/checks.hpp"
#include "functions/linalg/gradients.hpp"
#include "functions/linalg/multiply.hpp"
#include "ndfuse/blas.hpp"

namespace ndfuse::blas {
namespace {

using namespace linalg;
using ir::flipped;

Array column(std::string_view op, const Array& x) {
  require_axis(op, x);
  return x(ellipsis, newaxis);
}

bool is_column_major(const Array& x) { return Stack(x).first().is_column_major(); }

DenseJob job_in_place(const BlasCall& call, Routine routine, const Scalar& alpha,
                      const Scalar& beta = 0) {
  DenseJob job = scaled_job(routine, call.dtype(), alpha, beta);
  job.in_place = true;
  return job;
}

Stack operand(const BlasCall& call, const Array& x, Transpose trans = Transpose::NoTrans) {
  require_matrices(call.op(), x);
  return Stack(call.input(x)).with(trans);
}

/// `c = alpha * a @ b + beta * c`, by the vendor's gemm if it suits, and otherwise by `multiplied`.
void general(const BlasCall& call, const Stack& a, const Stack& b, const Array& c,
             const Scalar& alpha, const Scalar& beta) {
  require_matrices(call.op(), c);
  const std::int64_t depth = a.array.shape(-1);
  call.require_shape("the left factor", a.array, batch_of(c), {c.shape(-2), depth});
  call.require_shape("the right factor", b.array, batch_of(c), {depth, c.shape(-1)});
  if (depth > 0 && !call.is_traced() && suits_gemm(a, b)) {
    return call.write(c, [&](const Array& out) {
      run_gemm(job_in_place(call, Routine::gemm, alpha, beta), a, b, out);
    });
  }
  Array result = alpha * multiplied(a.values(), b.values());
  // As in BLAS, `c` is not read if `beta` is 0, so a NaN in it has no effect.
  if (beta.real() != 0 || beta.imag() != 0) result = result + (beta * as_dtype(c, call.dtype()));
  c.assign(std::move(result));
}

void rank_one(std::string_view op, Transpose trans, const Array& x, const Array& y, const Array& a,
              const Scalar& alpha) {
  const BlasCall call(op, {x, y, alpha}, a);
  general(call, operand(call, column(op, x)), operand(call, column(op, y), trans), a, alpha, 1);
}

/// symm or hemm: the product of `b` and a symmetric or Hermitian `a`, of which one triangle is
/// read.
void symmetric(std::string_view op, Routine routine, const Array& a, const Array& b, const Array& c,
               const SymmOptions& options) {
  const BlasCall call(op, {a, b, options.alpha, options.beta}, c);
  require_valid(options.side, options.uplo);
  require_matrices(op, c);
  const std::int64_t n = c.shape(options.side == Side::Left ? -2 : -1);
  call.require_shape("a", a, batch_of(c), {n, n});
  call.require_shape("the other factor", b, batch_of(c), {c.shape(-2), c.shape(-1)});
  if (call.is_traced()) {
    const Stack whole = operand(call, mirrored(a, options.uplo, routine == Routine::hemm));
    const bool is_left = options.side == Side::Left;
    return general(call, is_left ? whole : operand(call, b), is_left ? operand(call, b) : whole, c,
                   options.alpha, options.beta);
  }
  DenseJob job = job_in_place(call, is_complex(call.dtype()) ? routine : Routine::symm,
                              options.alpha, options.beta);
  job.side = options.side;
  job.uplo = options.uplo;
  Stack square = operand(call, a);
  Stack other = operand(call, b);
  const auto transpose_square = [&] {
    square = square.transposed();
    job.uplo = flipped(job.uplo);
  };
  call.write(c, [&](Array out) {
    if (!is_column_major(out)) {
      out = out.mT();
      other = other.transposed();
      job.side = job.side == Side::Left ? Side::Right : Side::Left;
      transpose_square();
    }
    if (job.routine == Routine::symm && !is_column_major(square.array)) transpose_square();
    run(job, {square.column_major(), other.column_major(), out});
  });
}

/// syrk or herk: updates one triangle of `c` with the product of `a` and its transpose or adjoint.
void rank_k(std::string_view op, Routine routine, const Array& a, const Array& c,
            const SyrkOptions& options) {
  const BlasCall call(op, {a, options.alpha, options.beta}, c);
  require_valid(options.uplo, options.trans);
  require_square(op, c);
  if (routine == Routine::herk && (options.alpha.imag() != 0 || options.beta.imag() != 0))
    fail<ArgumentError>(op, ": alpha and beta must be real");
  Stack factor = operand(call, a, options.trans);
  call.require_shape("op(a)", factor.array, batch_of(c), {c.shape(-1), factor.array.shape(-1)});
  if (call.is_traced()) {
    const Array updated = copy(c);
    general(call, factor,
            factor.with(routine == Routine::herk ? Transpose::ConjTrans : Transpose::Trans),
            updated, options.alpha, options.beta);
    const Array is_written = triangle_of(ones_like(c, {bool_}), options.uplo);
    return c.assign(
        where(is_written, mirrored(updated, options.uplo, routine == Routine::herk), c));
  }
  // A job takes no empty operand, but `c` must still be scaled by `beta`.
  if (a.size() == 0) factor = zeros({c.shape(-1), 1}, {call.dtype(), c.device()});
  DenseJob job = job_in_place(call, is_complex(call.dtype()) ? routine : Routine::syrk,
                              options.alpha, options.beta);
  job.uplo = options.uplo;
  const bool hermitian = job.routine == Routine::herk;
  call.write(c, [&](Array out) {
    if (!is_column_major(out)) {
      out = out.mT();
      job.uplo = flipped(job.uplo);
      factor.conjugated = factor.conjugated != hermitian;
    }
    const Transpose taken = hermitian ? Transpose::ConjTrans : Transpose::Trans;
    if (factor.first().transposition() != taken) factor = factor.column_major();
    run(job, {.a = factor.for_blas(), .out = out});
  });
}

void triangular(std::string_view op, Routine routine, const Array& a, const Array& b,
                const TrmmOptions& options) {
  const BlasCall call(op, {a, options.alpha}, b);
  require_valid(options.side, options.uplo, options.trans, options.diag);
  require_matrices(op, b);
  const std::int64_t n = b.shape(options.side == Side::Left ? -2 : -1);
  call.require_shape("a", a, batch_of(b), {n, n});
  if (routine == Routine::trsm && options.diag == Diag::NonUnit) require_nonzero_diagonal(op, a);
  DenseJob job = job_in_place(call, routine, options.alpha);
  job.side = options.side;
  job.uplo = options.trans == Transpose::NoTrans ? options.uplo : flipped(options.uplo);
  job.diag = options.diag;
  const Stack triangle = operand(call, a, options.trans);
  if (call.is_traced()) {
    const auto turned = [&](const Array& x) { return options.side == Side::Left ? x : x.mT(); };
    const Array matrix = turned(triangle_of(triangle.values(), job.uplo, options.diag));
    const bool lower = (job.uplo == Uplo::Lower) == (options.side == Side::Left);
    return b.assign(options.alpha * turned(routine == Routine::trmm
                                               ? matmul(matrix, turned(b))
                                               : solve_triangular(matrix, turned(b), {lower})));
  }
  call.write(b, [&](const Array& out) { run_triangular(job, triangle, out); });
}

SymmOptions of_matrices(const SymvOptions& options) {
  return {options.alpha, options.beta, Side::Left, options.uplo};
}

TrmmOptions of_matrices(const TrmvOptions& options) {
  return {1, Side::Left, options.uplo, options.trans, options.diag};
}

}  // namespace

void gemv(const Array& a, const Array& x, Writable y, const GemvOptions& options) {
  const BlasCall call("gemv", {a, x, options.alpha, options.beta}, y);
  require_valid(options.trans);
  general(call, operand(call, a, options.trans), operand(call, column("gemv", x)),
          column("gemv", y), options.alpha, options.beta);
}

void gemm(const Array& a, const Array& b, Writable c, const GemmOptions& options) {
  const BlasCall call("gemm", {a, b, options.alpha, options.beta}, c);
  require_valid(options.trans_a, options.trans_b);
  general(call, operand(call, a, options.trans_a), operand(call, b, options.trans_b), c,
          options.alpha, options.beta);
}

void ger(const Array& x, const Array& y, Writable a, const GerOptions& options) {
  rank_one("ger", Transpose::Trans, x, y, a, options.alpha);
}
void gerc(const Array& x, const Array& y, Writable a, const GerOptions& options) {
  rank_one("gerc", Transpose::ConjTrans, x, y, a, options.alpha);
}

void symv(const Array& a, const Array& x, Writable y, const SymvOptions& options) {
  symmetric("symv", Routine::symm, a, column("symv", x), column("symv", y), of_matrices(options));
}
void hemv(const Array& a, const Array& x, Writable y, const SymvOptions& options) {
  symmetric("hemv", Routine::hemm, a, column("hemv", x), column("hemv", y), of_matrices(options));
}
void symm(const Array& a, const Array& b, Writable c, const SymmOptions& options) {
  symmetric("symm", Routine::symm, a, b, c, options);
}
void hemm(const Array& a, const Array& b, Writable c, const SymmOptions& options) {
  symmetric("hemm", Routine::hemm, a, b, c, options);
}

void syrk(const Array& a, Writable c, const SyrkOptions& options) {
  rank_k("syrk", Routine::syrk, a, c, options);
}
void herk(const Array& a, Writable c, const SyrkOptions& options) {
  rank_k("herk", Routine::herk, a, c, options);
}

void trmv(const Array& a, Writable x, const TrmvOptions& options) {
  triangular("trmv", Routine::trmm, a, column("trmv", x), of_matrices(options));
}
void trsv(const Array& a, Writable x, const TrmvOptions& options) {
  triangular("trsv", Routine::trsm, a, column("trsv", x), of_matrices(options));
}
void trmm(const Array& a, Writable b, const TrmmOptions& options) {
  triangular("trmm", Routine::trmm, a, b, options);
}
void trsm(const Array& a, Writable b, const TrmmOptions& options) {
  triangular("trsm", Routine::trsm, a, b, options);
}

}  // namespace ndfuse::blas
