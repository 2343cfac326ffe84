// The jobs that multiply a sparse matrix by a dense or a sparse one. One thread makes each row of a
// product, in the order of its entries, so no result depends on the threads.
#include "devices/cpu/dense/routines.hpp"
#include "devices/cpu/sparse/kernels.hpp"

namespace ndfuse::devices::cpu {
namespace {

template <class T, class Index>
void multiply_vector(Compressed<T, Index> a, const T* x, T* out, std::int64_t first,
                     std::int64_t last) {
  // Single precision would lose digits in a long row.
  using Sum = decltype(T{} * std::conditional_t<std::is_floating_point_v<T>, double, T>{});
  for (std::int64_t row = first, at = a.starts[first]; row < last; ++row) {
    // The processor's own prefetching stops at each page.
    __builtin_prefetch(a.values + at + 256);
    __builtin_prefetch(a.indices + at + 256);
    Sum sum = {};
    for (const std::int64_t end = a.starts[row + 1]; at < end; ++at)
      sum += multiply(a.values[at], x[a.indices[at]]);
    out[row] = static_cast<T>(sum);
  }
}

template <class T, class Index>
void multiply_matrix(Compressed<T, Index> a, const T* x, T* out, std::int64_t columns,
                     std::int64_t first, std::int64_t last) {
  for (std::int64_t row = first; row < last; ++row) {
    T* __restrict const sums = out + (row * columns);
    std::fill_n(sums, columns, T{});
    for (std::int64_t at = a.starts[row]; at < a.starts[row + 1]; ++at) {
      const T factor = a.values[at];
      const T* const other = x + (a.indices[at] * columns);
      for (std::int64_t j = 0; j < columns; ++j) sums[j] += multiply(factor, other[j]);
    }
  }
}

/// Makes rows of `a @ b` by Gustavson's algorithm. `seen` and `sums` have an element for each
/// column of `b`: the last row that had a term there, and that row's sum.
template <class T, class Index>
struct RowProduct {
  Compressed<T, Index> a;
  Compressed<T, Index> b;
  Index* seen;
  T* sums;

  /// Calls `visit(column, is_new, product)` for each term of a row.
  template <class Visit>
  void for_each_term(std::int64_t row, const Visit& visit) const {
    for (std::int64_t i = a.starts[row]; i < a.starts[row + 1]; ++i) {
      for (std::int64_t j = b.starts[a.indices[i]]; j < b.starts[a.indices[i] + 1]; ++j) {
        const Index column = b.indices[j];
        visit(column, std::exchange(seen[column], row) != row, multiply(a.values[i], b.values[j]));
      }
    }
  }

  std::int64_t count(std::int64_t row) const {
    std::int64_t found = 0;
    for_each_term(row, [&](Index /*column*/, bool is_new, T /*term*/) { found += is_new ? 1 : 0; });
    return found;
  }

  void fill(std::int64_t row, Compressed<T, Index> c) const {
    Index* const first = c.indices + c.starts[row];
    Index* last = first;
    for_each_term(row, [&](Index column, bool is_new, T term) {
      if (is_new) *last++ = column;
      sums[column] = is_new ? term : sums[column] + term;
    });
    std::sort(first, last);
    std::transform(first, last, c.values + c.starts[row],
                   [&](Index column) { return sums[column]; });
  }
};

}  // namespace

void run_job(const SparseProductJob& job, const Execution& execution) {
  const Team team(execution, workload_of(job));
  with_types<uint64, float32, float64, complex64, complex128>(
      job.a, [&]<class T, class Index>(T, Index) {
        const Compressed<T, Index> a(job.a);
        const std::int64_t turn = ceil_div(Team::turn_for(job.columns), 4);
        share_rows(team, a.starts, job.a.rows, turn,
                   [&](int /*worker*/, std::int64_t first, std::int64_t last) {
                     if (job.columns == 1)
                       return multiply_vector(a, job.x.as<T>(), job.out.as<T>(), first, last);
                     multiply_matrix(a, job.x.as<T>(), job.out.as<T>(), job.columns, first, last);
                   });
      });
}

void run_job(const SparseMatmulJob& job, const Execution& execution) {
  const Team team(execution, workload_of(job, job.b.count));
  with_types<uint64, float32, float64, complex64, complex128>(
      job.a, [&]<class T, class Index>(T, Index) {
        const Scratch seen(team.execution.payer, team.threads, job.b.cols * sizeof(Index));
        const Scratch sums(team.execution.payer, team.threads, job.b.cols * sizeof(T));
        for (int worker = 0; worker < team.threads; ++worker)
          std::fill_n(reinterpret_cast<Index*>(seen.of(worker)), job.b.cols, -1);
        const Compressed<T, Index> a(job.a);
        const std::int64_t turn = Team::turn_for(8 * ceil_div(job.b.count, job.b.rows));
        share_rows(team, a.starts, job.a.rows, turn,
                   [&](int worker, std::int64_t first, std::int64_t last) {
                     const RowProduct<T, Index> product = {
                         a, Compressed<T, Index>(job.b), reinterpret_cast<Index*>(seen.of(worker)),
                         reinterpret_cast<T*>(sums.of(worker))};
                     for (std::int64_t row = first; row < last; ++row) {
                       if (job.only_counts()) job.out.as<std::int64_t>()[row] = product.count(row);
                       else product.fill(row, Compressed<T, Index>(job.c));
                     }
                   });
      });
}

}  // namespace ndfuse::devices::cpu
