// Runs a job on a GPU. Indexing, scans, sorts and searches are sequences of the small kernels, or
// steps, in kernels/jobs.hpp. Most other jobs go to a `queue_job`, which calls NVIDIA's libraries.
#include "devices/cuda/jobs/jobs.hpp"
#include "core/tuning.hpp"
#include "devices/cuda/codegen/kernel_cache.hpp"
#include "devices/cuda/codegen/source.hpp"
#include "devices/cuda/kernels/sizes.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cuda {
namespace {

Region operand_of(const Buffer& scratch) { return {scratch.data(), scratch.device_memory()}; }

/// The visitor of `Job`, with an overload for each kind.
class Runner {
 public:
  Runner(Gpu& gpu, const Execution& execution) noexcept
      : gpu_(gpu), execution_(execution), payer_(execution.payer) {}

  void operator()(const GatherJob& job) {
    step("gather", job.dtype, job.count * job.run, {job.out, job.source, job.offsets},
         {1, job.run, 0});
  }

  void operator()(const ScatterJob& job) {
    // Sorting, below, leaves all the additions to one element to one thread. That is slow for
    // counts, which often fall in a few bins. Integer sums are exact in any order, so they can use
    // atomics.
    if (job.adds && (job.dtype == int64 || job.dtype == uint64))
      return step("add_atomically", uint64, job.count * job.run, {job.out, job.values, job.offsets},
                  {1, job.run, 0});
    const Buffer records = sorted(job.offsets, int64, 1, job.count, 0);
    step("scatter", job.dtype, job.count * job.run, {job.out, job.values, operand_of(records)},
         {job.count, job.run, job.adds});
  }

  void operator()(const MaskedSelectJob& job) {
    const Buffer scratch(payer_, job.length * itemsize(int64), gpu_);
    const Region counts = operand_of(scratch);
    step("count_true", int64, job.length, {counts, job.mask}, {});
    (*this)(ScanJob{int64, false, 1, job.length, 1, counts, counts});
    step("compress", job.dtype, job.length, {job.out, job.values, counts}, {});
  }

  /// Totals each chunk, scans the totals by recursion, and then scans within each chunk from the
  /// total before it. Here `out` may be `in`.
  void operator()(const ScanJob& job) {
    const std::int64_t chunks = ceil_div(job.length, kernels::scan_chunk);
    const std::int64_t threads = job.outer * chunks * job.inner;
    const std::array<std::int64_t, 3> numbers = {job.length, job.inner, job.multiplies};
    const Buffer scratch(payer_, chunks > 1 ? threads * itemsize(job.dtype) : 0, gpu_);
    const Region totals = operand_of(scratch);
    if (chunks > 1) {
      step("total_chunk", job.dtype, threads, {totals, job.in}, numbers);
      (*this)(ScanJob{job.dtype, job.multiplies, job.outer, chunks, job.inner, totals, totals});
    }
    step("scan_within_chunk", job.dtype, threads, {job.out, job.in, totals}, numbers);
  }

  void operator()(const SortJob& job) {
    const Buffer records = sorted(job.in, job.dtype, job.rows, job.length, job.descending);
    step(job.gives_positions ? "take_position" : "take_sorted",
         job.gives_positions ? int64 : job.dtype, job.rows * job.length,
         {job.out, job.in, operand_of(records)}, {job.length, 1, 0});
  }

  void operator()(const SearchJob& job) {
    step("search", job.dtype, job.count, {job.out, job.sorted, job.needles},
         {job.length, 1, job.after_equals});
  }

  void operator()(const SparseFactorJob& job) { job.fault = job.factors.factor(job.x, job.pivots); }
  void operator()(const SparseSolveJob& job) {
    job.factors.solve(job.x, job.out, job.columns, job.adjoint);
  }
  void operator()(const UserKernelJob& job) { job.queue(); }

  template <class Typed>
  void operator()(const Typed& job) {
    if constexpr (requires { queue_job(gpu_, job, execution_); }) queue_job(gpu_, job, execution_);
    else fail<DeviceError>(job.summary().ops, " does not run on ", gpu_.name);
  }

 private:
  void step(std::string_view function, DType dtype, std::int64_t threads,
            std::array<Region, 3> operands, std::array<std::int64_t, 3> numbers) {
    run_step(gpu_, function, dtype, threads, operands, numbers);
  }

  /// A `kernels::Record` for each of `values`, with each row sorted stably by a merge sort.
  Buffer sorted(Region values, DType dtype, std::int64_t rows, std::int64_t length,
                std::int64_t descending) {
    Buffer records(payer_, rows * length * kernels::record_bytes, gpu_);
    Buffer spare(payer_, records.bytes(), gpu_);
    step("make_record", dtype, rows * length, {operand_of(records), values},
         {length, 1, descending});
    for (std::int64_t run = 1; run < length; run *= 2) {
      step("merge_runs", int64, rows * length, {operand_of(spare), operand_of(records)},
           {length, 1, run});
      std::swap(records, spare);
    }
    return records;
  }

  Gpu& gpu_;
  const Execution& execution_;
  ContextState& payer_;
};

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
  const auto blocks = static_cast<unsigned>(
      std::min(ceil_div(threads, kernels::block_threads), tuning.most_blocks));
  launch(turn, kernels->pass, {.grid = {blocks, 1, 1}, .block = {kernels::block_threads, 1, 1}},
         arguments);
}

void Gpu::run(const Job& job, const Execution& execution) {
  std::visit(Runner(*this, execution), job);
}

}  // namespace ndfuse::devices::cuda
