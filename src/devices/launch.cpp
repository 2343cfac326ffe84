#include "devices/launch.hpp"

#include "core/log.hpp"
#include "core/text.hpp"
#include "devices/backends.hpp"
#include "devices/cpu/dense/dense.hpp"
#include "devices/cpu/jobs/jobs.hpp"
#include "devices/cpu/sparse/sparse.hpp"
#include "devices/cuda/backend.hpp"

namespace ndfuse::devices {
namespace {

using ir::DenseJob;
using ir::Execution;
using ir::Job;
using ir::Program;
using ir::SparseJob;

void run_on_device(const Program& program, const Execution& execution) {
  if (program.device == Device{}) return cpu_backend().run(program, execution);
  devices::cuda::run(program, execution);
}

void run_on_device(const Job& job, const Execution& execution) {
  if (job.device == Device{}) return devices::cpu::run_job(job, execution);
  devices::cuda::run_job(job, execution);
}

void run_on_device(const DenseJob& job, const Execution& execution) {
  if (job.device == Device{}) return devices::cpu::run_dense(job, cpu_backend(), execution);
  devices::cuda::run_dense(job, execution);
}

void run_on_device(const SparseJob& job, const Execution& execution) {
  if (job.device == Device{}) return devices::cpu::run_sparse(job, execution);
  devices::cuda::run_sparse(job, execution);
}

ProfilePass describe(const Program& program, ProfileSpan span) {
  return {std::move(span),
          ir::describe_ops(program),
          program.extents,
          program.reduced.extents,
          program.steps[program.stores.back().step].dtype,
          program.device,
          program.bytes_read(),
          program.bytes_written()};
}

ProfilePass describe(const Job& job, ProfileSpan span) {
  const Shape loop = {job.outer, job.length, job.inner};
  return {
      std::move(span), text(job.name()), select(loop, long_axes(loop, {0, 1, 2})), {},
      job.dtype,       job.device,       job.first.bytes + job.second.bytes,       job.out.bytes};
}

ProfilePass describe(const DenseJob& job, ProfileSpan span) {
  const auto bytes = [&](const ir::Matrices& x) {
    return x.rows * x.cols * x.item * (x.batch_stride == 0 ? 1 : job.batch);
  };
  const Shape shape = job.batch == 1 ? Shape{job.out.rows, job.out.cols}
                                     : Shape{job.batch, job.out.rows, job.out.cols};
  return {std::move(span),
          text(job.name()),
          shape,
          job.a.data != nullptr ? Shape{job.a.cols} : Shape{},
          job.dtype,
          job.device,
          job.a.data != nullptr ? bytes(job.a) + bytes(job.b) : bytes(job.out),
          bytes(job.out) + bytes(job.values) + bytes(job.left) + bytes(job.right)};
}

ProfilePass describe(const SparseJob& job, ProfileSpan span) {
  const auto bytes = [](const ir::Csr& x) {
    return x.starts.bytes + x.indices.bytes + x.values.bytes;
  };
  return {std::move(span),
          text(job.name()),
          {job.a.rows, job.a.cols},
          {},
          job.a.dtype,
          job.device,
          bytes(job.a) + bytes(job.b) + job.x.bytes,
          bytes(job.c) + job.out.bytes};
}

template <class Work>
void run(const Work& work, ContextState& owner, const PassOptions& options) {
  arrays_until_check = 0;
  ContextState& governor = governor_for(owner);
  Interruption interruption(governor);
  Execution execution = {.payer = owner,
                         .governor = governor,
                         .interruption = options.in_place ? nullptr : &interruption};
  if (!anyone_watches() || !governor.is_watched()) return run_on_device(work, execution);

  interruption.throw_if_cancelled();
  std::string choices;
  const bool verbose = governor.is_on(Setting::verbose);
  if (verbose) execution.choices = &choices;
  const double start = profiler::now();
  run_on_device(work, execution);
  const profiler::ScopePath running = profiler::this_scope();
  const ProfilePass pass =
      describe(work, profiler::span_since(start, running ? running : options.scope));
  profiler::record(governor, pass);
  if (!verbose) return;
  log(LogLevel::trace,
      text("pass ", pass.ops, ": ", pass.dtype, ' ', pass.shape,
           pass.reduced.empty() ? "" : text(" reducing ", pass.reduced), " on ",
           pass.device == Device{} ? text(cpu_backend().name()) : text(pass.device),
           choices.empty() ? "" : ": ", choices));
}

}  // namespace

ContextState& governor_for(ContextState& owner) {
  ContextState& selected = this_context();
  return selected.parent ? selected : owner;
}

void run_pass(const Program& program, ContextState& owner, const PassOptions& options) {
  run(program, owner, options);
}

void run_job(const Job& job) { run(job, this_context(), {.in_place = job.writes_in_place()}); }

void run_job(const DenseJob& job) { run(job, this_context(), {.in_place = job.in_place}); }

void run_job(const SparseJob& job) { run(job, this_context(), {}); }

}  // namespace ndfuse::devices
