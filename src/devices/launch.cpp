// The steps around each pass and job. While no setting such as `profiling` or `verbose` is on, the
// logging and profiling cost one load.
#include "devices/launch.hpp"

#include "core/log.hpp"

namespace ndfuse::devices {
namespace {

Summary summary_of(const Program& program) { return program.summary(); }
Summary summary_of(const Job& job) {
  return std::visit([](const auto& typed) { return typed.summary(); }, job);
}

constexpr std::int64_t most_brief_elements = 8192;

bool is_brief(const Program& program) {
  return product(program.extents) <= most_brief_elements &&
         std::ranges::none_of(program.inputs, &Binding::blocks);
}
bool is_brief(const Job& job) {
  const auto is_small = []<class Typed>(const Typed& typed) {
    if constexpr (requires { typed.elements(); }) return typed.elements() <= most_brief_elements;
    else return false;
  };
  return std::visit(is_small, job);
}

/// Gives finished work to the profiler, and with `verbose` on, logs it.
void report(Summary work, double start, const Execution& execution, const LaunchOptions& options) {
  const profiler::ScopePath running = profiler::this_scope();
  const ProfilePass pass = {profiler::span_since(start, running ? running : options.scope),
                            std::move(work.ops),
                            work.loop,
                            work.reduced,
                            work.dtype,
                            options.device,
                            work.bytes_read,
                            work.bytes_written};
  profiler::record(execution.governor, pass);
  if (execution.choices == nullptr) return;
  log(LogLevel::trace, text("pass ", pass.ops, ": ", pass.dtype, ' ', pass.shape,
                            pass.reduced.empty() ? "" : text(" reducing ", pass.reduced), " on ",
                            backend_of(options.device).name, execution.choices->empty() ? "" : ": ",
                            *execution.choices));
}

}  // namespace

ContextState& governor_for(ContextState& owner) {
  ContextState& selected = this_context();
  return selected.parent ? selected : owner;
}

template <class Work>
void launch(const Work& work, ContextState& owner, const LaunchOptions& options) {
  if (!is_brief(work)) announce_long_work();
  ContextState& governor = governor_for(owner);
  Interruption interruption(governor);
  const bool is_watched = anyone_watches() && governor.is_watched();
  if (is_watched) interruption.throw_if_cancelled();
  std::string choices;
  const Execution execution = {owner, governor, options.in_place ? nullptr : &interruption,
                               is_watched && governor.is_on(Setting::verbose) ? &choices : nullptr};
  const double start = is_watched ? profiler::now() : 0;
  Backend& backend = backend_of(options.device);
  backend.run(work, execution);
  if (options.touches_exposed || (is_watched && governor.waits_for_each_pass())) backend.wait();
  if (is_watched) report(summary_of(work), start, execution, options);
}

template void launch(const Program&, ContextState&, const LaunchOptions&);
template void launch(const Job&, ContextState&, const LaunchOptions&);

}  // namespace ndfuse::devices
