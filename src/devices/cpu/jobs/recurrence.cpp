// Runs a recurrence as generated code that keeps the state in registers. Such code takes a *strip*
// of a few vectors down a block of steps, and then goes on to the next strip. A body that cannot be
// generated runs as one pass for each step.
#include <cstring>

#include "devices/cpu/jobs/jobs.hpp"
#include "devices/cpu/tiles/pass.hpp"
#include "devices/cpu/tiles/schedule.hpp"

namespace ndfuse::devices::cpu {
namespace {

using ir::RecurrenceJob;

/// The registers that the state may take.
constexpr int most_variables = 8;

void run_as_passes(const RecurrenceJob& job, const Kernels& kernels, const Execution& execution) {
  Program step = job.body;
  for (std::int64_t done = 0; done < job.length; ++done) {
    if (execution.interruption->poll()) execution.interruption->throw_if_stopped();
    run_pass(step, kernels, execution);
    for (std::size_t i = 0; i < step.inputs.size(); ++i)
      step.inputs[i].data += job.input_advances[i];
    for (std::size_t i = 0; i < step.stores.size(); ++i)
      step.stores[i].data += job.store_advances[i];
    for (const auto [input, store] : job.carries)
      std::swap(step.inputs[input].data, step.stores[store].data);
  }
  for (const auto [input, store] : job.carries) {
    const Binding& last = job.body.stores[store];
    std::memmove(last.data, step.inputs[input].data, product(step.extents) * itemsize(last.dtype));
  }
}

/// A body of one axis as a chain, with where each port starts and how it moves from step to step.
struct Recurrence {
  Chain chain;
  std::vector<Rows> places = {};
  std::int64_t width = 1;
};

/// Nothing if the body needs a kernel, or has an operand that is neither dense nor repeated.
std::optional<Recurrence> as_chain(const RecurrenceJob& job, Target target, int vector_bytes) {
  Program body = job.body;
  body.collapse_kept_axes();
  if (body.extents.size() > 1 || job.carries.size() > most_variables) return {};
  Recurrence made = {{.target = target, .vector_bytes = vector_bytes}, {}, product(body.extents)};
  Chain& chain = made.chain;
  for (Step step : body.steps) {
    if (step.args[0] >= 0) {
      if (!has_emitter(step, body.operand_dtype(step))) return {};
      chain.program.values.push_back({step});
      continue;
    }
    const Binding& input = job.body.inputs[step.input];
    const Strides& strides = body.inputs[step.input].strides;
    const std::int64_t stride = strides.empty() ? 0 : strides[0];
    if (step.kind == Step::Kind::position || input.blocks != nullptr || stride < 0 || stride > 1)
      return {};
    const auto carry = std::ranges::find(job.carries, step.input, &RecurrenceJob::Carry::input);
    const auto port = static_cast<int>(chain.ports.size());
    if (carry != job.carries.end()) {
      if (is_complex(step.dtype) || itemsize(step.dtype) < 4) return {};
      chain.carries.push_back({port, body.stores[carry->store].step});
    }
    const bool is_constant = step.kind == Step::Kind::constant;
    chain.ports.push_back(
        {step.dtype, carry != job.carries.end() || stride == 1 ? 1 : 0, is_constant});
    made.places.push_back({is_constant ? const_cast<std::byte*>(input.constant.bytes) : input.data,
                           job.input_advances[step.input]});
    chain.program.values.push_back(
        {{.kind = Step::Kind::load, .dtype = step.dtype, .input = port}});
  }
  for (int store = 0; store < std::ssize(body.stores); ++store) {
    if (std::ranges::count(job.carries, store, &RecurrenceJob::Carry::store) != 0) continue;
    chain.program.outputs.push_back({body.stores[store].step, {}, true});
    chain.ports.push_back({body.stores[store].dtype});
    made.places.push_back({body.stores[store].data, job.store_advances[store]});
  }
  return made;
}

/// Generated code for some of the columns, and the size of its strips.
struct Part {
  std::int64_t begin, end;
  std::shared_ptr<const GeneratedLoop> code;
};

class StripRunner {
 public:
  /// The most steps in one call, and the rows of scratch that each port has for a narrow part.
  static constexpr std::int64_t block = 256;

  StripRunner(const Recurrence& recurrence, const Kernels& kernels, std::byte* frame)
      : recurrence_(recurrence), ports_(recurrence.chain.ports), kernels_(kernels), frame_(frame) {}

  void run(const Part& part, Range steps) const {
    for (std::size_t port = 0; port < ports_.size(); ++port) bind(port, rows_of(port, steps.begin));
    part.code->run(frame_, steps.count, part.begin, part.end);
  }

  /// For the last columns, which fill no vector. They go through `scratch`, where the idle lanes
  /// repeat the first column, so as to take no slower path than it does.
  void run_narrow(const Part& part, Range steps, std::byte* scratch) const {
    const std::int64_t lanes = recurrence_.chain.lanes();
    const auto staged = [&](std::size_t port) {
      const std::int64_t item = itemsize(ports_[port].dtype);
      return Patch{scratch + (port * block * row_bytes),
                   rows_of(port, 0).stride != 0 ? lanes * item : 0, item};
    };
    const auto copy = [&](std::size_t port, bool is_out, std::int64_t columns, bool repeats) {
      const Patch own = staged(port);
      const Rows rows = rows_of(port, steps.begin);
      const Patch given = {rows.data + (part.begin * own.col_stride), rows.stride,
                           repeats ? 0 : own.col_stride};
      kernels_.copy(own.col_stride)(is_out ? given : own, is_out ? own : given,
                                    rows.stride != 0 ? steps.count : 1, columns);
    };
    const auto inputs = static_cast<std::size_t>(recurrence_.chain.input_count());
    for (std::size_t port = 0; port < ports_.size(); ++port) {
      if (ports_[port].step == 0) {
        bind(port, rows_of(port, steps.begin));
        continue;
      }
      bind(port, {staged(port).data, staged(port).row_stride});
      if (port >= inputs) continue;
      copy(port, false, lanes, true);
      copy(port, false, part.end - part.begin, false);
    }
    part.code->run(frame_, steps.count, 0, lanes);
    for (std::size_t port = inputs; port < ports_.size(); ++port)
      copy(port, true, part.end - part.begin, false);
    for (const Chain::Carry& carry : recurrence_.chain.carries)
      copy(carry.port, true, part.end - part.begin, false);
  }

  /// The most that one vector of complex numbers takes.
  static constexpr std::int64_t row_bytes = 128;

 private:
  Rows rows_of(std::size_t port, std::int64_t step) const {
    const Rows first = recurrence_.places[port];
    return {first.data + (step * first.stride), first.stride};
  }

  void bind(std::size_t port, Rows rows) const {
    const void* const given = ports_[port].is_scalar ? static_cast<void*>(rows.data) : &rows;
    std::memcpy(frame_ + (port * port_bytes), given, port_bytes);
  }

  const Recurrence& recurrence_;
  const std::vector<Port>& ports_;
  const Kernels& kernels_;
  std::byte* frame_;
};

/// The columns in pieces for threads to take: whole strips, the vectors left over, and the rest.
std::vector<Part> parts_of(const Recurrence& recurrence, const Kernels& kernels) {
  constexpr std::int64_t most_strips = 32;
  Chain chain = recurrence.chain;
  const int lanes = chain.lanes();
  std::vector<Part> parts;
  std::int64_t done = 0;
  const auto add = [&](std::int64_t vectors, std::int64_t end) {
    if (done == end) return;
    chain.strip_vectors = static_cast<int>(vectors);
    const auto code = loop_for(chain, kernels);
    while (done < end) {
      const std::int64_t next = std::min(done + (most_strips * vectors * lanes), end);
      parts.push_back({std::exchange(done, next), next, code});
    }
  };
  const std::int64_t copies =
      std::min<std::int64_t>(4, most_variables / std::max<std::size_t>(chain.carries.size(), 1));
  const std::int64_t vectors = recurrence.width / lanes;
  add(copies, vectors / copies * copies * lanes);
  add(vectors % copies, vectors * lanes);
  add(1, recurrence.width);
  return parts;
}

bool run_generated(const RecurrenceJob& job, const Kernels& kernels, const Execution& execution) {
  if (kernels.target == Target::baseline || !may_generate_code() ||
      !execution.governor.is_on(Setting::codegen))
    return false;
  const auto recurrence = as_chain(job, kernels.target, kernels.target == Target::avx512 ? 64 : 32);
  if (!recurrence) return false;
  const std::vector<Part> parts = parts_of(*recurrence, kernels);
  std::int64_t frame_bytes = 0;
  for (const Part& part : parts) {
    if (!part.code) return false;
    frame_bytes = std::max(frame_bytes, round_up(part.code->frame_bytes, cache_line));
  }
  const int lanes = recurrence->chain.lanes();
  const Team leased(execution, Workload{job.length * recurrence->width, job.body.cost()});
  const Team team(leased, recurrence->width / lanes < 64 ? 1 : std::ssize(parts));
  const std::int64_t staged_bytes =
      recurrence->width % lanes != 0
          ? std::ssize(recurrence->places) * StripRunner::block * StripRunner::row_bytes
          : 0;
  const Buffer memory(execution.payer, std::max((team.threads * frame_bytes) + staged_bytes,
                                                Buffer::smallest_aligned));
  team.share_out(std::ssize(parts), 1, [&](int worker, std::int64_t index, std::int64_t /*end*/) {
    const Part& part = parts[index];
    const StripRunner runner(*recurrence, kernels, memory.data() + (worker * frame_bytes));
    // Each step of a block is a stream in memory for each port, and the processor follows few.
    const auto few = std::max<std::int64_t>(1, 8 / std::ssize(recurrence->places));
    const std::int64_t block = part.end - part.begin > 8 * lanes ? few : StripRunner::block;
    for (std::int64_t first = 0; first < job.length; first += block) {
      if (first % 4096 == 0 && team.should_stop()) return;
      const Range steps = {first, std::min(block, job.length - first)};
      if (part.end - part.begin >= lanes) runner.run(part, steps);
      else runner.run_narrow(part, steps, memory.data() + (team.threads * frame_bytes));
    }
  });
  for (const auto [input, store] : job.carries) {
    const Binding& last = job.body.stores[store];
    std::memcpy(last.data, job.body.inputs[input].data, recurrence->width * itemsize(last.dtype));
  }
  if (execution.choices != nullptr) *execution.choices += ", one generated loop";
  return true;
}

}  // namespace

void run_job(const RecurrenceJob& job, const Kernels& kernels, const Execution& execution) {
  if (!run_generated(job, kernels, execution)) run_as_passes(job, kernels, execution);
}

}  // namespace ndfuse::devices::cpu
