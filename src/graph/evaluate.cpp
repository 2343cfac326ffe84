#include "graph/evaluate.hpp"

#include <algorithm>

#include "core/interruption.hpp"
#include "core/refusal.hpp"
#include "core/text.hpp"
#include "core/tuning.hpp"
#include "devices/launch.hpp"
#include "graph/bounds.hpp"
#include "graph/worklist.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::graph {
namespace {

/// A planned pass, from its launch under the lock until it has landed.
class RunningPass {
 public:
  RunningPass(Registry& registry, Plan plan, std::shared_ptr<ContextState> context) noexcept
      : plan_(std::move(plan)), context_(std::move(context)) {
    for (Storage* storage : plan_.passed_through) ++storage->node->times_computed;
    registry.launch(plan_.flight);
  }
  RunningPass(const RunningPass&) = delete;
  RunningPass& operator=(const RunningPass&) = delete;
  ~RunningPass() {
    if (!landed_) Registry().land(plan_.flight);
  }

  /// Call it without the lock. If it throws, the outputs stay pending.
  void run() {
    const std::vector<Ref>& outputs = plan_.flight.outputs;
    std::vector<Buffer> buffers(outputs.size());
    const runtime::PassOptions options = {.in_place = plan_.program.stores.back().data != nullptr,
                                          .scope = outputs.back()->node->scope};
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (plan_.program.stores[i].data != nullptr) continue;
      buffers[i] = runtime::allocate(*outputs[i]->context, outputs[i]->device, outputs[i]->bytes());
      plan_.program.stores[i].memory = buffers[i].device_memory();
      plan_.program.stores[i].data =
          buffers[i].data() + (plan_.output_offsets[i] * itemsize(outputs[i]->dtype));
    }
    runtime::run_pass(plan_.program, *context_, options);
    Registry registry;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      Storage& output = *outputs[i];
      output.data = buffers[i].data();
      output.buffer = std::move(buffers[i]);
      registry.remove(output);
      output.pending = false;
      output.note_if_orphan();
    }
    registry.land(plan_.flight);
    landed_ = true;
  }

 private:
  // Freeing foreign memory calls the application, which may be waiting for this pass.
  FreeLater free_after_landing_;
  Plan plan_;
  std::shared_ptr<ContextState> context_;
  bool landed_ = false;
};

void work_through(Agenda& agenda, bool frugal) {
  Interruption interruption(this_context());
  while (true) {
    std::optional<RunningPass> pass;
    {
      Registry registry;
      std::optional<Plan> plan = agenda.next(registry, {}, frugal);
      if (agenda.is_done()) return;
      if (plan) {
        auto context = plan->flight.outputs.back()->context;
        pass.emplace(registry, std::move(*plan), std::move(context));
      } else if (is_freeing()) {
        return;
      } else {
        registry.wait();
      }
    }
    if (pass) pass->run();
    else if (interruption.poll()) interruption.throw_if_stopped();
  }
}

bool clobbers_a_load(const Program& program, const backend::Store& store) {
  const DType dtype = program.steps[store.step].dtype;
  const Footprint written(store.data, program.extents, store.strides, dtype);
  // Other stores come after this one is computed, and those of a load would read it too late.
  const bool loads_outlive_it =
      std::ranges::any_of(program.stores, [&](const backend::Store& other) {
        return &other != &store && program.steps[other.step].kind == Step::Kind::load;
      });
  return std::ranges::any_of(program.steps, [&](const Step& step) {
    if (step.kind != Step::Kind::load) return false;
    const bool same_view = !loads_outlive_it && step.data == store.data &&
                           step.strides == store.strides && itemsize(step.dtype) == itemsize(dtype);
    return !same_view &&
           written.may_overlap({step.data, program.extents, step.strides, step.dtype});
  });
}

/// A pass that writes in place cannot be cancelled, so a long one with a small result does not.
bool is_long_for_its_result(const Program& program) {
  constexpr std::int64_t longest_loop = std::int64_t{1} << 24U;
  const std::int64_t loop = product(program.extents);
  return program.device == Device{} && loop > longest_loop &&
         loop / 8 >= distinct_size(program.extents, program.stores.back().strides);
}

/// Sends the root's store to `destination`. Its strides were dense, which tells its axes apart.
void redirect(Plan& plan, const Node& root, const Destination& destination) {
  const Strides dense = dense_strides(root.extents);
  backend::Store& store = plan.program.stores.back();
  destination.aim(plan.program);
  for (std::int64_t& stride : store.strides) {
    if (stride != 0) stride = destination.strides[std::ranges::find(dense, stride) - dense.begin()];
  }
}

bool try_evaluate_into(Storage& pending, const Destination& destination, bool frugal) {
  while (true) {
    std::optional<RunningPass> pass;
    std::vector<Ref> needs;
    {
      Registry registry;
      while (registry.is_running(pending)) registry.wait();
      if (!pending.pending) return false;
      Plan plan = plan_pass(registry, {std::array{&pending}, {}, frugal, {}});
      for (Need& need : plan.needs) needs.push_back(std::move(need.storage));
      if (needs.empty()) {
        redirect(plan, *pending.node, destination);
        if (is_long_for_its_result(plan.program)) return false;
        if (clobbers_a_load(plan.program, plan.program.stores.back())) return false;
        pass.emplace(registry, std::move(plan), pending.context);
      }
    }
    if (pass) {
      pass->run();
      return true;
    }
    evaluate(needs);
  }
}

std::string describe(const Plan& plan, const Agenda& agenda) {
  const Program& program = plan.program;
  std::string lines = text(backend::describe_ops(program), "\n  loop ", program.extents);
  if (program.fold.style != Fold::Style::none) {
    lines +=
        text(", reducing ", program.fold.extents, program.fold.is_resident() ? " in cache" : "");
  }
  lines += text("; reads ", std::ranges::count(program.steps, Step::Kind::load, &Step::kind),
                ", writes ", program.stores.size(), '\n');
  for (const Ref& output : plan.flight.outputs) {
    const std::string_view reason = agenda.reason_for(*output);
    if (reason.empty()) continue;
    lines += text("  stores ", output->dtype, ' ', output->node->extents, ": ", reason, '\n');
  }
  return lines;
}

}  // namespace

void evaluate(std::span<const Ref> targets) {
  const auto batch = static_cast<std::size_t>(tuning.roots_per_pass);
  for (std::size_t first = 0; first < targets.size(); first += batch) {
    Agenda agenda;
    for (const Ref& target : targets.subspan(first, std::min(batch, targets.size() - first))) {
      leave_room_beside(*target);
      agenda.add(*target);
    }
    retry_at_limit([&](bool frugal) { work_through(agenda, frugal); });
  }
}

bool Refusal::is_outside(const ContextState& other) const noexcept {
  const ContextState* at = &other;
  while (at != nullptr && at != context) at = at->parent.get();
  return at != context;
}

std::vector<std::pair<Ref, Refusal>> evaluate_what_fits(std::span<const Ref> targets) {
  const auto attempt = [](std::span<const Ref> some) -> std::optional<Refusal> {
    try {
      evaluate(some);
    } catch (const BudgetError& error) {
      return Refusal{std::current_exception(), error.context};
    } catch (const MemoryLimitError&) {
      return Refusal{std::current_exception(), nullptr};
    }
    return std::nullopt;
  };
  std::vector<std::pair<Ref, Refusal>> refused;
  if (targets.size() > 1 && !attempt(targets)) return refused;
  for (const Ref& target : targets) {
    if (const auto refusal = attempt(std::span(&target, 1))) refused.emplace_back(target, *refusal);
  }
  return refused;
}

bool evaluate_into(Storage& pending, const Destination& destination) {
  return retry_at_limit(
      [&](bool frugal) { return try_evaluate_into(pending, destination, frugal); });
}

std::string explain(Storage& storage) {
  Agenda agenda;
  agenda.add(storage);
  Pretence pretence;
  Registry registry;
  std::string lines;
  for (int number = 1;;) {
    const std::optional<Plan> plan = agenda.next(registry, pretence, false);
    if (agenda.is_done()) return lines.empty() ? "stored: nothing to compute\n" : lines;
    if (!plan) {
      registry.wait();
      continue;
    }
    lines += text("pass ", number++, ": ", describe(*plan, agenda));
    for (const Ref& output : plan->flight.outputs) pretence.stored.push_back(output.get());
    for (const Storage* passed : plan->passed_through) pretence.passed_through.push_back(passed);
  }
}

}  // namespace ndfuse::graph
