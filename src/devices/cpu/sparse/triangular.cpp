// The jobs of sparse triangular substitution and incomplete LU. Each row needs those before it, so
// both run on one thread.
#include "core/poll_counter.hpp"
#include "devices/cpu/sparse/kernels.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// The work of one term, which is gathered, multiplied and subtracted, in additions.
constexpr int term_cost = 4;

/// Each row is walked from its outer end towards the diagonal, so that the walk stops on that
/// entry.
template <class T, class Index>
void substitute(const SparseSubstitutionJob& job, PollCounter polls) {
  const Compressed<T, Index> a(job.a);
  const std::int64_t n = job.a.rows;
  const std::int64_t columns = job.columns;
  const bool is_lower = job.uplo == blas::Uplo::Lower;
  const std::int64_t step = is_lower ? 1 : -1;
  T* const x = job.out.as<T>();
  for (std::int64_t row = is_lower ? 0 : n - 1; row >= 0 && row < n; row += step) {
    const std::int64_t first = is_lower ? a.starts[row] : a.starts[row + 1] - 1;
    const std::int64_t end = is_lower ? a.starts[row + 1] : a.starts[row] - 1;
    polls.throw_if_stopped_after((1 + std::abs(end - first)) * columns);
    for (std::int64_t j = 0; j < columns; ++j) {
      T rest = job.x.as<T>()[(row * columns) + j];
      std::int64_t at = first;
      for (; at != end && a.indices[at] * step < row * step; at += step)
        rest -= multiply(a.values[at], x[(a.indices[at] * columns) + j]);
      x[(row * columns) + j] = job.diag == blas::Diag::Unit ? rest : rest / a.values[at];
    }
  }
}

/// ILU(0): turns `values` into LU factors with the pattern of `a`. Returns the first row that has
/// no usable pivot, if there is one.
template <class T, class Index>
std::optional<std::int64_t> factor(Compressed<T, Index> a, std::int64_t n, T* values,
                                   PollCounter polls) {
  // The first entry from `from` on whose column is not before `column`.
  const auto find = [&](std::int64_t from, std::int64_t row, std::int64_t column) {
    return std::lower_bound(a.indices + from, a.indices + a.starts[row + 1], column) - a.indices;
  };
  for (std::int64_t row = 0; row < n; ++row) {
    const std::int64_t end = a.starts[row + 1];
    std::int64_t at = a.starts[row];
    for (; at < end && a.indices[at] < row; ++at) {
      const std::int64_t earlier = a.indices[at];
      const std::int64_t pivot = find(a.starts[earlier], earlier, earlier);
      values[at] /= values[pivot];
      polls.throw_if_stopped_after(a.starts[earlier + 1] - pivot);
      // Each side skips ahead to the other, so a dense row costs no more than a sparse one.
      for (std::int64_t own = at + 1, other = pivot + 1;
           own < end && other < a.starts[earlier + 1];) {
        if (a.indices[own] < a.indices[other]) own = find(own, row, a.indices[other]);
        else if (a.indices[other] < a.indices[own]) other = find(other, earlier, a.indices[own]);
        else values[own++] -= multiply(values[at], values[other++]);
      }
    }
    if (at == end || a.indices[at] != row || !std::isnormal(std::abs(values[at]))) return row;
  }
  return {};
}

}  // namespace

void run_job(const SparseSubstitutionJob& job, const Execution& execution) {
  const Team alone(execution, 1);
  with_types<float32, float64, complex64, complex128>(job.a, [&]<class T, class Index>(T, Index) {
    substitute<T, Index>(job, PollCounter(execution.interruption, term_cost));
  });
}

void run_job(const IncompleteLuJob& job, const Execution& execution) {
  const Team alone(execution, 1);
  with_types<float32, float64, complex64, complex128>(job.a, [&]<class T, class Index>(T, Index) {
    job.fault = factor(Compressed<T, Index>(job.a), job.a.rows, job.out.as<T>(),
                       PollCounter(execution.interruption, term_cost));
  });
}

}  // namespace ndfuse::devices::cpu
