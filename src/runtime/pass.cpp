#include "runtime/pass.hpp"

#include "backend/cuda/run.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "runtime/runtime.hpp"

namespace ndfuse::runtime {
namespace {

void run_on_device(const backend::Program& program, const backend::Execution& execution) {
  if (program.device == Device{}) return cpu_backend().run(program, execution);
  backend::cuda::run(program, execution);
}

void run_watched(const backend::Program& program, backend::Execution execution,
                 const PassOptions& options) {
  std::string choices;
  const bool verbose = execution.governor.is_on(Setting::verbose);
  if (verbose) execution.choices = &choices;
  const double start = profiler::now();
  run_on_device(program, execution);

  const profiler::ScopePath running = profiler::this_scope();
  const ProfilePass pass = {profiler::span_since(start, running ? running : options.scope),
                            backend::describe_ops(program),
                            program.extents,
                            program.fold.extents,
                            program.steps[program.stores.back().step].dtype,
                            program.device,
                            program.bytes_read(),
                            program.bytes_written()};
  profiler::record(execution.governor, pass);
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

void run_pass(const backend::Program& program, ContextState& owner, const PassOptions& options) {
  ContextState& governor = governor_for(owner);
  Interruption interruption(governor);
  const backend::Execution execution = {.payer = owner,
                                        .governor = governor,
                                        .interruption = options.in_place ? nullptr : &interruption};
  if (!anyone_watches() || !governor.is_watched()) return run_on_device(program, execution);
  interruption.throw_if_cancelled();
  run_watched(program, execution, options);
}

}  // namespace ndfuse::runtime
