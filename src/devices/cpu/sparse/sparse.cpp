#include "devices/cpu/sparse/sparse.hpp"

#include "core/text.hpp"
#include "core/thread_lease.hpp"
#include "devices/cpu/sparse/kernels.hpp"

namespace ndfuse::devices::cpu {

void run_sparse(const SparseJob& job, const Execution& execution) {
  using Kind = SparseJob::Kind;
  const bool is_serial = job.kind == Kind::triangular_solve || job.kind >= Kind::incomplete_lu;
  const std::int64_t work =
      (job.a.count + job.a.rows + job.b.count) * std::min<std::int64_t>(job.columns, 1 << 20);
  const ThreadLease lease(execution.governor,
                          is_serial ? 1 : threads_wanted({work, 12, 1}, execution.governor));
  if (execution.choices != nullptr) *execution.choices = text("threads ", lease.count());
  const Team team = {execution, lease.count()};
  switch (job.kind) {
    case Kind::product: return run_dense_product(job, team);
    case Kind::count_product:
    case Kind::fill_product: return run_sparse_product(job, team);
    case Kind::triangular_solve: return run_triangular(job, team);
    case Kind::incomplete_lu: return run_incomplete_lu(job, team);
    case Kind::order_rcm: return run_rcm(job, execution.payer);
    default: return run_in_module(job, team);
  }
}

}  // namespace ndfuse::devices::cpu
