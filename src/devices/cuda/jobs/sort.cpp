// Runs a `SortJob` by the steps of kernels/sorts.hpp.
#include <bit>

#include "devices/cuda/jobs/jobs.hpp"
#include "devices/cuda/jobs/steps.hpp"

namespace ndfuse::devices::cuda {
namespace {

using kernels::block_threads;

/// Each pass moves the elements and positions from one buffer to another, starting so that the last
/// pass writes the results.
void radix_sort(Gpu& gpu, const SortJob& job, const Region& values, const Region& positions,
                const Execution& execution) {
  const std::int64_t passes = is_half(job.dtype) ? 4 : itemsize(job.dtype);
  const std::int64_t size = job.rows * job.length;
  const std::int64_t bytes = size * itemsize(job.dtype);
  const std::int64_t tiles = ceil_div(job.length, kernels::radix_tile);
  const std::int64_t row_counts = tiles * kernels::radix_digits;
  const Scratch counts(gpu, execution, job.rows * row_counts * itemsize(int64));
  const Scratch odd_values(gpu, execution, passes > 1 ? bytes : 0);
  const Scratch even_values(gpu, execution, passes > 2 && values.data == nullptr ? bytes : 0);
  const Scratch odd_positions(gpu, execution,
                              passes > 1 && positions.data != nullptr ? size * itemsize(int64) : 0);
  Region from = job.in;
  Region from_positions;
  for (std::int64_t pass = 0; pass < passes; ++pass) {
    const std::int64_t left = passes - 1 - pass;
    const Region even = left == 0 || values.data != nullptr ? values : even_values;
    const Region to = left % 2 == 0 ? even : odd_values;
    const Region to_positions = left % 2 == 0 ? positions : odd_positions;
    const std::initializer_list<std::int64_t> numbers = {job.length, 8 * pass, job.descending};
    run_step(gpu, typed("count_digits", job.dtype), job.rows * tiles * block_threads,
             {{counts}, {from}, numbers});
    queue_job(gpu, ScanJob{int64, false, job.rows, row_counts, 1, counts, counts}, execution);
    run_step(gpu, typed("move_by_digit", job.dtype), job.rows * tiles * block_threads,
             {{to, to_positions}, {from, from_positions, counts}, numbers});
    from = to;
    from_positions = to_positions;
  }
}

}  // namespace

void queue_sort(Gpu& gpu, const SortJob& job, const Region& values, const Region& positions,
                const Execution& execution) {
  if (job.length > kernels::short_sort_tile)
    return radix_sort(gpu, job, values, positions, execution);
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(job.length - 1)));
  run_step(gpu, typed("sort_short_rows", job.dtype),
           ceil_div(job.rows, kernels::short_sort_tile >> bits) * block_threads,
           {{values, positions}, {job.in}, {job.rows, job.length, bits, job.descending}});
}

void queue_job(Gpu& gpu, const SortJob& job, const Execution& execution) {
  queue_sort(gpu, job, job.gives_positions ? Region() : job.out,
             job.gives_positions ? job.out : Region(), execution);
}

}  // namespace ndfuse::devices::cuda
