// Runs a `ScatterJob` by the steps of kernels/scatters.hpp. If the offsets are many for the size of
// the destination, a table as large as that finds those that are equal. Otherwise a sort does.
#include <bit>

#include "devices/cuda/jobs/jobs.hpp"
#include "devices/cuda/jobs/steps.hpp"

namespace ndfuse::devices::cuda {
namespace {

SortJob sort_of(const ScatterJob& job) {
  return {int64, false, false, 1, job.count, {}, job.offsets};
}

void scatter_sorted(Gpu& gpu, const ScatterJob& job, const Execution& execution) {
  const Scratch sorted(gpu, execution, job.count * itemsize(int64));
  const Scratch order(gpu, execution, job.count * itemsize(int64));
  queue_sort(gpu, sort_of(job), sorted, order, execution);
  run_step(gpu, typed("scatter_sorted", job.dtype), job.count * job.run,
           {{job.out}, {job.values, sorted, order}, {job.count, job.run, job.adds}});
}

void store_winners(Gpu& gpu, const ScatterJob& job, const Execution& execution) {
  const std::int64_t slots = ceil_div(job.span, job.run);
  const Scratch winners(gpu, execution, slots * itemsize(uint32));
  clear(gpu, winners);
  run_step(gpu, "find_winners", job.count, {{winners}, {job.offsets}, {job.lowest, job.run}});
  run_step(gpu, typed("store_winners", job.dtype), slots * job.run,
           {{job.out}, {winners, job.values, job.offsets}, {job.lowest, job.run}});
}

/// With `is_dense`, there is a sum for each element of the destination. Otherwise there is a run of
/// sums for each offset, and equal offsets use that of the first in sorted order.
void add_in_fixed_point(Gpu& gpu, const ScatterJob& job, bool is_dense,
                        const Execution& execution) {
  const Scratch places(gpu, execution, is_dense ? 0 : job.count * itemsize(int64));
  const Scratch ranks(gpu, execution, is_dense ? 0 : job.count * itemsize(int64));
  // A complex number is a run of two reals.
  const DType dtype = real_part(job.dtype);
  const std::int64_t parts = is_complex(job.dtype) ? 2 : 1;
  const std::int64_t run = parts * job.run;
  const std::int64_t terms = job.count * run;
  const std::int64_t size = is_dense ? parts * job.span : terms;
  const std::int64_t lowest = is_dense ? parts * job.lowest : 0;
  constexpr std::int64_t sums_that_spread_atomics = std::int64_t{1} << 16U;
  const auto copies = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(
      std::clamp<std::int64_t>(std::min(sums_that_spread_atomics, terms / 8) / size, 1, 256)));
  const std::int64_t bits = 62 - std::bit_width<std::uint64_t>(job.count);
  const Scratch scales(gpu, execution, is_integer(dtype) ? 0 : size * itemsize(int32));
  const Scratch sums(gpu, execution, copies * size * (dtype == float64 ? 2 : 1) * itemsize(int64));
  if (!is_dense) {
    queue_sort(gpu, sort_of(job), places, {}, execution);
    queue_job(gpu, SearchJob{int64, false, job.count, job.count, ranks, places, job.offsets},
              execution);
  }
  const Region slots = is_dense ? job.offsets : ranks;
  const std::int64_t spacing = is_dense ? parts : run;
  clear(gpu, scales);
  clear(gpu, sums);
  if (!is_integer(dtype)) {
    run_step(gpu, typed("find_scales", dtype), terms,
             {{scales}, {job.values, slots}, {spacing, lowest, run}});
  }
  run_step(gpu, typed("add_terms", dtype), terms,
           {{sums}, {scales, job.values, slots}, {spacing, lowest, run, size, copies, bits}});
  run_step(gpu, typed("add_sums", dtype), size,
           {{job.out}, {sums, scales, places}, {parts, lowest, run, size, copies, bits}});
}

}  // namespace

void queue_job(Gpu& gpu, const ScatterJob& job, const Execution& execution) {
  const bool is_short = job.count <= kernels::short_sort_tile;
  const std::int64_t elements = job.count * job.run;
  if (job.adds && !is_short && job.count <= kernels::most_fixed_point_terms)
    return add_in_fixed_point(gpu, job, job.span <= 2 * elements, execution);
  if (!job.adds && !is_short && job.span <= 16 * elements && job.count < ir::largest_int)
    return store_winners(gpu, job, execution);
  scatter_sorted(gpu, job, execution);
}

}  // namespace ndfuse::devices::cuda
