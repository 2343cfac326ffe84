// Runs a job on a GPU. Indexing, scans, sorts and searches are sequences of the small kernels, or
// steps, in kernels/jobs.hpp. The `queue_job` of most other jobs calls NVIDIA's libraries.
#include "devices/cuda/jobs/jobs.hpp"

#include "core/tuning.hpp"
#include "devices/cuda/codegen/kernel_cache.hpp"
#include "devices/cuda/codegen/source.hpp"
#include "devices/cuda/kernels/sizes.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cuda {
namespace {

Region region_of(const Buffer& scratch) { return {scratch.data(), scratch.device_memory()}; }

/// A `kernels::Record` for each of `values`, with each row sorted stably by a merge sort.
Buffer sorted(Gpu& gpu, const Execution& execution, Region values, DType dtype, std::int64_t rows,
              std::int64_t length, std::int64_t descending) {
  Buffer records(execution.payer, rows * length * kernels::record_bytes, gpu);
  Buffer spare(execution.payer, records.bytes(), gpu);
  run_step(gpu, "make_record", dtype, rows * length, {region_of(records), values},
           {length, 1, descending});
  for (std::int64_t run = 1; run < length; run *= 2) {
    run_step(gpu, "merge_runs", int64, rows * length, {region_of(spare), region_of(records)},
             {length, 1, run});
    std::swap(records, spare);
  }
  return records;
}

/// Totals each chunk, scans the totals by recursion, and then scans within each chunk from the
/// total before it. Here `out` may be `in`.
void queue_job(Gpu& gpu, const ScanJob& job, const Execution& execution) {
  const std::int64_t chunks = ceil_div(job.length, kernels::scan_chunk);
  const std::int64_t threads = job.outer * chunks * job.inner;
  const std::array<std::int64_t, 3> numbers = {job.length, job.inner, job.multiplies};
  const Buffer scratch(execution.payer, chunks > 1 ? threads * itemsize(job.dtype) : 0, gpu);
  const Region totals = region_of(scratch);
  if (chunks > 1) {
    run_step(gpu, "total_chunk", job.dtype, threads, {totals, job.in}, numbers);
    queue_job(gpu, ScanJob{job.dtype, job.multiplies, job.outer, chunks, job.inner, totals, totals},
              execution);
  }
  run_step(gpu, "scan_within_chunk", job.dtype, threads, {job.out, job.in, totals}, numbers);
}

void queue_job(Gpu& gpu, const GatherJob& job, const Execution& /*execution*/) {
  run_step(gpu, "gather", job.dtype, job.count * job.run, {job.out, job.source, job.offsets},
           {1, job.run, 0});
}

void queue_job(Gpu& gpu, const ScatterJob& job, const Execution& execution) {
  // Sorting, below, leaves all the additions to one element to one thread. That is slow for
  // counts, which often fall in a few bins. Integer sums are exact in any order, so they can use
  // atomics.
  if (job.adds && (job.dtype == int64 || job.dtype == uint64))
    return run_step(gpu, "add_atomically", uint64, job.count * job.run,
                    {job.out, job.values, job.offsets}, {1, job.run, 0});
  const Buffer records = sorted(gpu, execution, job.offsets, int64, 1, job.count, 0);
  run_step(gpu, "scatter", job.dtype, job.count * job.run,
           {job.out, job.values, region_of(records)}, {job.count, job.run, job.adds});
}

void queue_job(Gpu& gpu, const MaskedSelectJob& job, const Execution& execution) {
  const Buffer scratch(execution.payer, job.length * itemsize(int64), gpu);
  const Region counts = region_of(scratch);
  run_step(gpu, "count_true", int64, job.length, {counts, job.mask}, {});
  queue_job(gpu, ScanJob{int64, false, 1, job.length, 1, counts, counts}, execution);
  run_step(gpu, "compress", job.dtype, job.length, {job.out, job.values, counts}, {});
}

void queue_job(Gpu& gpu, const SortJob& job, const Execution& execution) {
  const Buffer records =
      sorted(gpu, execution, job.in, job.dtype, job.rows, job.length, job.descending);
  run_step(gpu, job.gives_positions ? "take_position" : "take_sorted",
           job.gives_positions ? int64 : job.dtype, job.rows * job.length,
           {job.out, job.in, region_of(records)}, {job.length, 1, 0});
}

void queue_job(Gpu& gpu, const SearchJob& job, const Execution& /*execution*/) {
  run_step(gpu, "search", job.dtype, job.count, {job.out, job.sorted, job.needles},
           {job.length, 1, job.after_equals});
}

void queue_job(Gpu& gpu, const ir::InterpolationJob& job, const Execution& /*execution*/) {
  run_step(gpu, "interpolate", float64, job.count, {job.out, job.values, job.knots},
           {job.length, 1, 0});
}

}  // namespace

void run_step(Gpu& gpu, std::string_view function, DType dtype, std::int64_t threads,
              std::array<Region, 3> operands, std::array<std::int64_t, 3> numbers) {
  std::string_view origin;
  const std::shared_ptr<const Kernels> kernels =
      kernels_for(gpu, {.job_source = job_source(function, dtype)}, origin);
  std::array<void*, 7> arguments = {&threads};
  Gpu::Turn turn(gpu);
  for (std::size_t i = 0; i < 3; ++i) {
    turn.will_read(operands[i].memory);
    arguments[1 + i] = static_cast<void*>(&operands[i].data);
    arguments[4 + i] = &numbers[i];
  }
  turn.will_write(operands[0].memory);
  const auto blocks = std::min(ceil_div(threads, kernels::block_threads), tuning.most_blocks);
  launch(turn, kernels->pass,
         {{static_cast<unsigned>(blocks), 1, 1}, {kernels::block_threads, 1, 1}}, arguments);
}

void Gpu::run(const Job& job, const Execution& execution) {
  std::visit(
      [&]<class Typed>(const Typed& own) {
        if constexpr (requires { queue_job(*this, own, execution); })
          queue_job(*this, own, execution);
        else if constexpr (requires { own.queue(); }) own.queue();
        else if constexpr (std::same_as<Typed, SparseFactorJob>)
          own.fault = own.factors.factor(own.x, own.pivots);
        else if constexpr (std::same_as<Typed, SparseSolveJob>)
          own.factors.solve(own.x, own.out, own.columns, own.adjoint);
        else fail<DeviceError>(own.summary().ops, " does not run on ", name);
      },
      job);
}

}  // namespace ndfuse::devices::cuda
