// Jobs as sequences of the steps in kernels/jobs.hpp.
#include "core/tuning.hpp"
#include "devices/cuda/backend.hpp"
#include "devices/cuda/codegen/kernel_cache.hpp"
#include "devices/cuda/codegen/source.hpp"
#include "devices/cuda/jobs/fft.hpp"
#include "devices/cuda/kernels/sizes.hpp"

namespace ndfuse::devices::cuda {
namespace {

using Kind = Job::Kind;
using Operand = Job::Operand;

Operand operand_of(const Buffer& scratch) { return {scratch.data(), scratch.device_memory()}; }

class Runner {
 public:
  Runner(Gpu& gpu, ContextState& payer) noexcept : gpu_(gpu), payer_(payer) {}

  void run(const Job& job) {
    const std::int64_t reversed = job.reversed ? 1 : 0;
    switch (job.kind) {
      case Kind::gather:
        return step("gather", job.dtype, job.outer * job.inner, {job.out, job.first, job.second},
                    {1, job.inner, 0});
      case Kind::search:
        return step("search", job.dtype, job.outer, {job.out, job.first, job.second},
                    {job.length, 1, reversed});
      case Kind::sort:
      case Kind::argsort: {
        const Buffer records = sorted(job.first, job.dtype, job.outer, job.length, reversed);
        return step(job.kind == Kind::sort ? "take_sorted" : "take_position",
                    job.kind == Kind::sort ? job.dtype : int64, job.outer * job.length,
                    {job.out, job.first, operand_of(records)}, {job.length, 1, 0});
      }
      case Kind::scatter:
      case Kind::scatter_add: {
        // Counts often fall in a few bins, each of which would be left to one thread below.
        if (job.kind == Kind::scatter_add && (job.dtype == int64 || job.dtype == uint64)) {
          return step("add_atomically", uint64, job.outer * job.inner,
                      {job.out, job.first, job.second}, {1, job.inner, 0});
        }
        const Buffer records = sorted(job.second, int64, 1, job.outer, 0);
        return step("scatter", job.dtype, job.outer * job.inner,
                    {job.out, job.first, operand_of(records)},
                    {job.outer, job.inner, job.kind == Kind::scatter_add ? 1 : 0});
      }
      case Kind::compress: {
        const Buffer scratch(payer_, job.length * itemsize(int64), gpu_);
        const Operand counts = operand_of(scratch);
        step("count_true", int64, job.length, {counts, job.second}, {});
        scan({.kind = Kind::cumulative_sum,
              .dtype = int64,
              .length = job.length,
              .out = counts,
              .first = counts});
        return step("compress", job.dtype, job.length, {job.out, job.first, counts}, {});
      }
      case Kind::cumulative_sum:
      case Kind::cumulative_prod: return scan(job);
      case Kind::fft:
      case Kind::real_fft: return run_fft(gpu_, job, payer_);
    }
  }

 private:
  void step(std::string_view function, DType dtype, std::int64_t threads,
            std::array<Operand, 3> operands, std::array<std::int64_t, 3> numbers) {
    run_step(gpu_, function, dtype, threads, operands, numbers);
  }

  Buffer sorted(Operand values, DType dtype, std::int64_t rows, std::int64_t length,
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

  /// `out` may be `first`.
  void scan(const Job& job) {
    const std::int64_t chunks = ceil_div(job.length, kernels::scan_chunk);
    const std::int64_t threads = job.outer * chunks * job.inner;
    const std::array<std::int64_t, 3> numbers = {job.length, job.inner,
                                                 job.kind == Kind::cumulative_prod ? 1 : 0};
    const Buffer scratch(payer_, chunks > 1 ? threads * itemsize(job.dtype) : 0, gpu_);
    const Operand totals = operand_of(scratch);
    if (chunks > 1) {
      step("total_chunk", job.dtype, threads, {totals, job.first}, numbers);
      scan({job.kind, job.dtype, job.outer, chunks, job.inner, false, totals, totals});
    }
    step("scan_within_chunk", job.dtype, threads, {job.out, job.first, totals}, numbers);
  }

  Gpu& gpu_;
  ContextState& payer_;
};

}  // namespace

void run_step(Gpu& gpu, std::string_view function, DType dtype, std::int64_t threads,
              std::array<Operand, 3> operands, std::array<std::int64_t, 3> numbers) {
  std::string_view origin;
  const std::shared_ptr<const Kernels> kernels =
      kernels_for(gpu, job_source(function, dtype), origin);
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

void run_job(const Job& job, const Execution& execution) {
  Gpu& gpu = Gpu::get(job.device.index);
  Runner(gpu, execution.payer).run(job);
  if (!job.touches_exposed && !execution.governor.waits_for_gpu()) return;
  CUstream stream = Gpu::Turn(gpu).stream();
  gpu.wait(stream);
}

}  // namespace ndfuse::devices::cuda
