// Finds the matrix of a stack that is at fault, and words the error.
#include "functions/linalg/checks.hpp"

#include "ndfuse/joining.hpp"

namespace ndfuse::linalg {
namespace {

std::int64_t first_true(const Array& mask) { return argmax(mask).item<std::int64_t>(); }

/// `to = tril(from)`. On the CPU a large matrix is split into quarters, so that only the blocks on
/// the diagonal pay for a mask, and those above it are not read.
void copy_lower(const Array& to, const Array& from) {
  constexpr std::int64_t smallest_split = 256;
  const std::int64_t n = from.shape(-1);
  if (n < smallest_split || capabilities(from).is_asynchronous) return to.assign(tril(from));
  const Slice first = slice(0, n / 2);
  const Slice second = slice(n / 2, n);
  to(ellipsis, first, second).assign(0);
  to(ellipsis, second, first).assign(from(ellipsis, second, first));
  for (const Slice& half : {first, second})
    copy_lower(to(ellipsis, half, half), from(ellipsis, half, half));
}

}  // namespace

void fail_on_matrix(std::string_view op, const Array& x, std::int64_t index,
                    std::optional<std::int64_t> pivot, const std::string& problem) {
  const Shape batch = batch_of(x);
  Dims place = batch;
  std::int64_t rest = index;
  for (std::size_t axis = batch.size(); axis-- > 0; rest /= batch[axis])
    place[axis] = rest % batch[axis];
  const std::string which = batch.empty()       ? ""
                            : batch.size() == 1 ? text("at batch index ", index, ' ')
                                                : text("at batch index ", place, ' ');
  raise(LinAlgError(text(op, ": the matrix ", which, problem), index, pivot));
}

void require_regular(std::string_view op, const Array& x, std::optional<Fault> fault) {
  if (!fault) return;
  fail_on_matrix(op, x, fault->index, fault->info - 1,
                 text("is singular: pivot ", fault->info - 1, " is zero; lstsq can fit it"));
}

void require_definite(std::string_view op, const Array& x, std::optional<Fault> fault) {
  if (!fault) return;
  fail_on_matrix(op, x, fault->index, fault->info - 1,
                 text("is not positive definite: pivot ", fault->info - 1, " is not above zero"));
}

void require_converged(std::string_view op, const Array& x, std::optional<Fault> fault) {
  if (fault) fail_on_matrix(op, x, fault->index, {}, "has a spectrum that did not converge");
}

void require_finite(std::string_view op, const Array& x) {
  if (!is_inexact(x.dtype()) || all(isfinite(x))) return;
  const std::int64_t at = first_true(!isfinite(x));
  const std::int64_t column = at % x.shape(-1);
  const std::int64_t rows = at / x.shape(-1);
  fail_on_matrix(op, x, rows / x.shape(-2), column,
                 text("is not finite at row ", rows % x.shape(-2), ", column ", column));
}

void require_nonzero_diagonal(std::string_view op, const Array& x) {
  const Array pivots = diagonal(x);
  if (all(pivots)) return;
  const std::int64_t at = first_true(pivots == 0);
  require_regular(op, x, Fault{at / pivots.shape(-1), static_cast<int>(at % pivots.shape(-1)) + 1});
}

void require_fitting(std::string_view op, const DenseJob& job, const Array& x) {
  if (x.size() == 0) return;
  const auto m = static_cast<double>(x.shape(-2));
  const auto n = static_cast<double>(x.shape(-1));
  // `greatest` estimates the largest count that the library must hold. The workspace of a blocked
  // routine is a panel of up to 64 columns, and that of eigh or svd is a few whole matrices.
  double greatest = std::max(m, 64 * n);
  if (job.vectors && job.routine == Routine::eigh) greatest = n * ((2 * n) + 70);
  if (job.routine == Routine::svd) greatest = std::max(greatest, n * (n + 200));
  if (job.vectors && job.routine == Routine::svd)
    greatest =
        std::max(greatest, n * (std::max(5 * n, is_complex(x.dtype()) ? 2 * (m + n) : 0) + 200));
  // The size of the workspace with which cuSOLVER forms Q overflows from about 2^24 rows on.
  const bool forms_q = job.routine == Routine::qr || job.routine == Routine::qr_expand;
  if (capabilities(x).workspace_spans_matrix)
    greatest = std::max(greatest, m * (forms_q ? std::max(n, 128.0) : n));
  if (greatest <= ir::largest_int) return;
  fail<ShapeError>(op, ": matrices of ", x.shape(-2), " by ", x.shape(-1),
                   " need sizes past the 32-bit integers of ", capabilities(x).lapack_name);
}

Array checked_copy(std::string_view op, const DenseJob& job, const Array& x, DType dtype) {
  require_fitting(op, job, x);
  const bool by_triangle = job.routine == Routine::cholesky || job.routine == Routine::ldl ||
                           job.routine == Routine::eigh;
  Array work = empty_columns(x, batch_of(x), x.shape(-2), x.shape(-1), dtype);
  by_triangle ? copy_lower(work, x) : work.assign(x);
  require_finite(op, work);
  return work;
}

}  // namespace ndfuse::linalg
