// What the CPU's sparse jobs share: typed access to a CSR matrix, and the sharing of its rows among
// threads.
#pragma once

#include "devices/cpu/jobs/jobs.hpp"
#include "elementwise/scalar/arithmetic.hpp"

namespace ndfuse::devices::cpu {

/// The three arrays of a `Csr`, as typed pointers.
template <class T, class Index>
struct Compressed {
  explicit Compressed(const Csr& matrix) noexcept
      : starts(matrix.starts.as<const Index>()),
        indices(matrix.indices.as<Index>()),
        values(matrix.values.as<T>()) {}

  const Index* starts;
  Index* indices;
  T* values;
};

/// Calls `visit(T{}, Index{})` with the types of the matrix's values and indices. int64 values are
/// seen as unsigned, so that they wrap.
template <DType... dtypes, class Visit>
void with_types(const Csr& matrix, const Visit& visit) {
  with_type<dtypes...>(matrix.dtype == int64 ? uint64 : matrix.dtype, [&](auto value) {
    with_type<int32, int64>(matrix.index_dtype, [&](auto index) { visit(value, index); });
  });
}

// The product of `std::complex` has a slow recovery of infinities, which this one lacks.
using ops::scalar::multiply;

/// Calls `work(worker, first_row, end_row)` on runs of rows, in parallel. A run's rows and entries
/// add up to about `turn`, so that the work is even however the entries are spread.
template <class Index, class Work>
void share_rows(const Team& team, const Index* starts, std::int64_t rows, std::int64_t turn,
                const Work& work) {
  const auto row_at = [&](std::int64_t weight) {
    return std::partition_point(
               starts, starts + rows,
               [&](const Index& start) { return start + (&start - starts) < weight; }) -
           starts;
  };
  team.share_out(rows + starts[rows], turn, [&](int worker, std::int64_t begin, std::int64_t end) {
    work(worker, row_at(begin), row_at(end));
  });
}

/// The work of a job, which decides its threads. `more` counts the entries of a second matrix.
inline Workload workload_of(const SparseJob& job, std::int64_t more = 0) {
  return {(job.a.count + job.a.rows + more) * std::min<std::int64_t>(job.columns, 1 << 20),
          dear_work};
}

/// Reverse Cuthill-McKee, the one ordering that is not SuiteSparse's.
void order_by_rcm(const OrderingJob& job, ContextState& payer);

}  // namespace ndfuse::devices::cpu
