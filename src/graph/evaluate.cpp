// An evaluation takes turns: under the graph lock it has the worklist plan one pass, and without
// the lock it allocates that pass's outputs and launches it.
#include "graph/evaluate.hpp"

#include <algorithm>

#include "core/fork.hpp"
#include "core/interruption.hpp"
#include "core/log.hpp"
#include "core/refusal.hpp"
#include "core/text.hpp"
#include "core/tuning.hpp"
#include "devices/launch.hpp"
#include "graph/bounds.hpp"
#include "graph/lone.hpp"
#include "graph/reuse.hpp"
#include "graph/worklist.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::graph {
namespace {

/// A planned pass, which is listed as active from its construction, under the lock, until it has
/// finished or failed.
class RunningPass : Noncopyable {
 public:
  /// If there is a `spent` source, the one output takes over its buffer.
  RunningPass(LockedGraph& graph, Plan&& plan, std::shared_ptr<ContextState> context,
              Storage* spent = nullptr) noexcept
      : plan_(std::move(plan)), context_(std::move(context)), spent_(spent) {
    plan_.active.outputs[0]->node->overwrites_input = spent != nullptr;
    for (Storage* storage : plan_.passed_through) ++storage->node->times_computed;
    graph.start(plan_.active, plan_.program);
  }
  ~RunningPass() {
    if (finished_) return;
    LockedGraph graph(*plan_.active.outputs[0]);
    if (spent_ != nullptr) plan_.active.outputs[0]->node->overwrites_input = false;
    graph.finish(plan_.active);
  }

  /// Call it without the lock. If it throws, the outputs stay pending.
  void run() {
    const ListedVector<Ref>& outputs = plan_.active.outputs;
    ListedVector<Buffer> buffers(outputs.size());
    // A forked child would run the pass again, on a source that is partly overwritten.
    std::optional<LogLater> after_barrier;
    std::optional<ForkBarrier> barrier;
    if (spent_ != nullptr) {
      announce_long_work();
      after_barrier.emplace();
      barrier.emplace();
    }
    const devices::LaunchOptions options = {.device = outputs.back()->device,
                                            .in_place = plan_.program.stores.back().data != nullptr,
                                            .touches_exposed = plan_.program.touches_exposed,
                                            .scope = outputs.back()->node->scope};
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      // A store that already has an address was aimed at a destination, or at a spent source.
      if (plan_.program.stores[i].data != nullptr) continue;
      buffers[i] =
          devices::backend_of(options.device).allocate(*outputs[i]->context, outputs[i]->bytes());
      plan_.program.stores[i].memory = buffers[i].device_memory();
      plan_.program.stores[i].data =
          buffers[i].data() + (plan_.output_offsets[i] * itemsize(outputs[i]->dtype));
    }
    devices::launch(plan_.program, *context_, options);
    LockedGraph graph(*outputs[0]);
    if (spent_ != nullptr) buffers[0] = std::move(spent_->buffer);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      graph.store(*outputs[i], std::move(buffers[i]));
    graph.finish(plan_.active);
    finished_ = true;
  }

 private:
  // Nothing is freed until the pass has finished, because freeing foreign memory calls the
  // application, which may be waiting for this pass.
  FreeLater free_when_finished_;
  Plan plan_;
  std::shared_ptr<ContextState> context_;
  Storage* spent_;
  bool finished_ = false;
};

/// Runs passes until the worklist is done, and waits whenever all that is left depends on other
/// threads' passes.
void work_through(Worklist& worklist, bool frugal) {
  Interruption interruption(this_context());
  for (ListedVector<const Storage*> pending; !(pending = worklist.pending()).empty();) {
    std::optional<RunningPass> pass;
    {
      LockedGraph graph(pending);
      std::optional<Plan> plan = worklist.next(graph, {}, frugal);
      if (worklist.is_done()) return;
      if (plan) {
        auto context = plan->active.outputs.back()->context;
        Storage* const spent = aim_at_spent_source(*plan, frugal);
        pass.emplace(graph, std::move(*plan), std::move(context), spent);
      } else if (is_freeing()) {
        return;
      } else {
        graph.release_and_wait();
      }
    }
    if (pass) pass->run();
    else if (interruption.poll()) interruption.throw_if_stopped();
  }
}

/// A pass that writes in place cannot be cancelled. So a long one with a small result goes to a
/// temporary instead, which is cheap to copy.
bool is_long_for_its_result(const Program& program, Device device) {
  constexpr std::int64_t longest_loop = std::int64_t{1} << 24U;
  const std::int64_t loop = product(program.extents);
  return !devices::capabilities_of(device).is_asynchronous && loop > longest_loop &&
         loop / 8 >= distinct_size(program.extents, program.stores.back().strides);
}

/// Sends the root's store to `destination`. The planner may have reordered the axes, but the
/// store's strides are the root's dense ones, which all differ. So each stride tells which axis it
/// is for.
void redirect(Plan& plan, const Node& root, const Destination& destination) {
  const Strides dense = dense_strides(root.extents);
  Binding& store = plan.program.stores.back();
  destination.aim(plan.program);
  for (std::int64_t& stride : store.strides) {
    if (stride != 0) stride = destination.strides[std::ranges::find(dense, stride) - dense.begin()];
  }
}

/// One attempt at `evaluate_into`. It stores what the pass needs, and plans again, until there are
/// no needs left.
bool try_evaluate_into(Storage& pending, const Destination& destination, bool frugal) {
  while (true) {
    std::optional<RunningPass> pass;
    std::vector<Ref> needs;
    {
      LockedGraph graph(pending);
      if (graph.is_running(pending)) {
        graph.release_and_wait();
        continue;
      }
      if (!pending.pending) return false;
      Plan plan = plan_pass(graph, {std::array{&pending}, {}, frugal, {}});
      for (Need& need : plan.needs) needs.push_back(std::move(need.storage));
      if (needs.empty()) {
        redirect(plan, *pending.node, destination);
        if (is_long_for_its_result(plan.program, pending.device)) return false;
        if (clobbers_a_load(plan.program, plan.program.stores.back())) return false;
        pass.emplace(graph, std::move(plan), pending.context);
      }
    }
    if (pass) {
      pass->run();
      return true;
    }
    evaluate(needs);
  }
}

/// The lines that `explain` shows for one pass.
std::string describe(const Plan& plan, const Worklist& worklist) {
  const Program& program = plan.program;
  std::string lines = text(program.summary().ops, "\n  loop ", program.extents);
  if (program.reduced.style != ReducedAxes::Style::none) {
    lines += text(", reducing ", program.reduced.extents,
                  program.reduced.is_resident() ? " in cache" : "");
  }
  lines += text("; reads ", std::ranges::count(program.steps, Step::Kind::load, &Step::kind),
                ", writes ", program.stores.size(), '\n');
  const Storage& last = *plan.active.outputs.back();
  const std::string path =
      devices::backend_of(last.device).path_of(program, devices::governor_for(*last.context));
  if (!path.empty()) lines += text("  ", path, '\n');
  for (const Ref& output : plan.active.outputs) {
    const std::string_view reason = worklist.reason_for(*output);
    if (reason.empty()) continue;
    lines += text("  stores ", output->dtype, ' ', output->node->extents, ": ", reason, '\n');
  }
  return lines;
}

/// Gives nothing if it has had to wait for another thread's pass.
std::optional<std::string> try_to_explain(Storage& storage) {
  Worklist worklist;
  worklist.add(storage);
  DryRun dry_run;
  LockedGraph graph(storage);
  std::string lines;
  for (int number = 1;; ++number) {
    const std::optional<Plan> plan = worklist.next(graph, dry_run, false);
    if (worklist.is_done()) return lines.empty() ? "stored: nothing to compute\n" : lines;
    if (!plan) {
      graph.release_and_wait();
      return std::nullopt;
    }
    lines += text("pass ", number, ": ", describe(*plan, worklist));
    for (const Ref& output : plan->active.outputs) dry_run.stored.push_back(output.get());
    for (const Storage* passed : plan->passed_through) dry_run.passed_through.push_back(passed);
  }
}

}  // namespace

void evaluate(std::span<const Ref> targets) {
  if (targets.size() == 1 && try_to_run_alone(*targets[0])) return;
  const auto batch = static_cast<std::size_t>(tuning.roots_per_pass);
  for (std::size_t first = 0; first < targets.size(); first += batch) {
    Worklist worklist;
    for (const Ref& target : targets.subspan(first, std::min(batch, targets.size() - first))) {
      leave_room_beside(*target);
      worklist.add(*target);
    }
    retry_at_limit([&](bool frugal) { work_through(worklist, frugal); });
  }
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
  while (true) {
    if (std::optional<std::string> lines = try_to_explain(storage)) return *lines;
  }
}

}  // namespace ndfuse::graph
