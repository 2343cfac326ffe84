// Searches upward from a plan's dear steps to the nearest names, and weighs what each would add.
#include "graph/companions.hpp"

#include <algorithm>

#include "graph/bounds.hpp"

namespace ndfuse::graph {
namespace {

/// Less work than this, in additions, is done again sooner than its result is stored and read.
constexpr int dear_work = 32;
/// The search gives up after so many nodes, so that planning stays quick in a large graph.
constexpr std::size_t most_searched = 64;

bool is_passed_through(const Plan& plan, const Storage* storage) {
  return std::ranges::count(plan.passed_through, storage) != 0;
}
bool is_output(const Plan& plan, const Storage* storage) {
  return std::ranges::count(plan.active.outputs, storage, &Ref::get) != 0;
}

int own_work(const Node& node) {
  return node.kind == Step::Kind::apply ? ops::row(node.op).cost : 1;
}

bool shares_most_work(LockedGraph& graph, const Plan& plan, const DryRun& dry_run,
                      const Node& node) {
  int shared = 0;
  int own = own_work(node);
  bool is_intact = true;
  const auto check_inputs = [&](const Node& reader) {
    for (const Input& input : reader.inputs())
      is_intact = is_intact && !(input.storage && input.storage->is_exposed());
  };
  check_inputs(node);
  graph.walk_down(node, [&](const Ref& storage) {
    if (!dry_run.is_pending(*storage) || is_output(plan, storage.get())) return false;
    const bool is_shared = is_passed_through(plan, storage.get());
    (is_shared ? shared : own) += own_work(*storage->node);
    if (!is_shared) check_inputs(*storage->node);
    return true;
  });
  // Exposed memory may have gone, which must not fail a pass that has no need of it.
  return is_intact && shared >= dear_work && own <= shared;
}

}  // namespace

std::vector<Storage*> companions_of(LockedGraph& graph, const Plan& plan, const DryRun& dry_run) {
  std::vector<Storage*> found;
  std::size_t searched = 0;
  const auto add_readers = [&](const Storage& storage) {
    for (const Input* input = storage.first_reader; input != nullptr && searched < most_searched;
         input = input->next) {
      Storage* const reader = input->reader;
      if (is_passed_through(plan, reader) || is_output(plan, reader)) continue;
      ++searched;
      if (std::ranges::count(found, reader) == 0 && dry_run.is_pending(*reader))
        found.push_back(reader);
    }
  };
  for (const Storage* storage : plan.passed_through) {
    if (storage->node->cost >= dear_work && storage->readers > 1) add_readers(*storage);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!found[i]->is_strongly_named()) add_readers(*found[i]);
  }
  std::erase_if(found, [&](const Storage* storage) {
    const Node& node = *storage->node;
    return !storage->is_strongly_named() ||
           storage->context != plan.active.outputs.back()->context ||
           !was_recorded_on_this_thread(node) || node.is_inflated() || graph.is_running(*storage) ||
           !shares_most_work(graph, plan, dry_run, node);
  });
  return found;
}

}  // namespace ndfuse::graph
