// Runs a job on a GPU: gathers, masks and searches here, and the others in files of their own.
#include "devices/cuda/jobs/jobs.hpp"

#include "devices/cuda/jobs/steps.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cuda {
namespace {

/// The most bytes, up to 16, that one access can move, given all the addresses and distances.
std::int64_t widest_word(std::initializer_list<std::int64_t> multiples) {
  std::uint64_t all = 16;
  for (const std::int64_t multiple : multiples) all |= multiple;
  return static_cast<std::int64_t>(all & -all);
}

/// A complex number need only be aligned as its parts are, so it moves as its own type.
std::string moving(std::string_view name, DType dtype) {
  return is_complex(dtype) ? typed(name, dtype) : cuda::moving(name, itemsize(dtype));
}

void queue_job(Gpu& gpu, const GatherJob& job, const Execution& /*execution*/) {
  run_step(gpu, moving("gather", job.dtype), job.count * job.run,
           {{job.out}, {job.source, job.offsets}, {job.run}});
}

void queue_job(Gpu& gpu, const PickJob& job, const Execution& /*execution*/) {
  const std::int64_t item = itemsize(job.dtype);
  const auto& [a, b, c] = job.axes;
  const std::int64_t word =
      widest_word({reinterpret_cast<std::int64_t>(job.source.data), job.run * item, a.stride * item,
                   b.stride * item, c.stride * item});
  const auto words = [&](std::int64_t elements) { return elements * item / word; };
  job.strayed = gpu.read_flag([&](const Region& flag) {
    run_step(gpu, cuda::moving("pick", word), job.count * words(job.run),
             {{job.out, flag},
              {job.source, a.indices, b.indices, c.indices},
              {words(job.run), a.extent, words(a.stride), b.extent, words(b.stride), c.extent,
               words(c.stride)}});
  });
}

void queue_job(Gpu& gpu, const MaskedSelectJob& job, const Execution& execution) {
  const std::int64_t pieces = ceil_div(job.length, kernels::mask_piece);
  const std::int64_t threads = pieces * kernels::warp_threads;
  const Scratch counts(gpu, execution, pieces * itemsize(int64));
  run_step(gpu, "count_true", threads, {{counts}, {job.mask}, {job.length}});
  cuda::queue_job(gpu, ScanJob{int64, false, 1, pieces, 1, counts, counts}, execution);
  run_step(gpu, moving("compress", job.dtype), threads,
           {{job.out}, {job.values, job.mask, counts}, {job.length}});
}

void queue_job(Gpu& gpu, const InterpolationJob& job, const Execution& /*execution*/) {
  run_step(gpu, "interpolate", job.count, {{job.out}, {job.values, job.knots}, {job.length}});
}

}  // namespace

void queue_job(Gpu& gpu, const SearchJob& job, const Execution& /*execution*/) {
  run_step(gpu, typed("search", job.dtype), job.count,
           {{job.out}, {job.sorted, job.needles}, {job.length, job.after_equals}});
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
