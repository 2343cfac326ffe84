#include "core/text.hpp"
#include "core/thread_lease.hpp"
#include "devices/cpu/jobs/team.hpp"

namespace ndfuse::devices::cpu {

void run_job(const Job& job, const Execution& execution) {
  using Kind = Job::Kind;
  const bool is_dear = job.kind >= Kind::sort;
  const bool by_rows = job.kind >= Kind::cumulative_sum && job.kind != Kind::search;
  const std::int64_t elements = job.outer * job.inner * (job.kind == Kind::search ? 1 : job.length);
  const ThreadLease lease(execution.governor, threads_wanted({elements, is_dear ? 12 : 4,
                                                              by_rows ? job.outer * job.inner : 1},
                                                             execution.governor));
  if (execution.choices != nullptr) *execution.choices = text("threads ", lease.count());
  const Team team = {execution, lease.count()};
  if (job.kind >= Kind::fft) return run_fft(job, team);
  if (job.kind >= Kind::sort) return run_sorting(job, team);
  if (job.kind >= Kind::cumulative_sum) return run_scan(job, team);
  run_indexing(job, team);
}

}  // namespace ndfuse::devices::cpu
