// Plans each item alone, newest first. The first that has no needs makes the next pass, and later
// ones join that pass if they fit its loop. So do its companions.
#include "graph/worklist.hpp"

#include <algorithm>

#include "core/tuning.hpp"
#include "graph/bounds.hpp"
#include "graph/companions.hpp"

namespace ndfuse::graph {
namespace {

/// Whether one loop could have both as roots.
bool share_a_loop(const Node& a, const Node& b) {
  const bool streamed = a.reduced.style == ReducedAxes::Style::streamed ||
                        b.reduced.style == ReducedAxes::Style::streamed;
  return a.device == b.device && a.extents == b.extents && (!streamed || a.reduced == b.reduced);
}

}  // namespace

void Worklist::add(Storage& storage, std::string_view reason) {
  const auto is_it = [&](const Item& item) { return item.storage.get() == &storage; };
  if (std::ranges::none_of(items_, is_it)) items_.push_back({Ref(storage), reason, {}});
}

std::string_view Worklist::reason_for(const Storage& storage) const {
  for (const Item& item : items_) {
    if (item.storage.get() == &storage) return item.reason;
  }
  return {};
}

ListedVector<const Storage*> Worklist::pending() const {
  ListedVector<const Storage*> found;
  for (const Item& item : items_) {
    if (item.storage->pending) found.push_back(item.storage.get());
  }
  return found;
}

std::optional<Plan> Worklist::next(LockedGraph& graph, const DryRun& dry_run, bool frugal) {
  std::erase_if(items_, [&](const Item& item) { return !dry_run.is_pending(*item.storage); });
  std::ranges::sort(items_, std::greater(),
                    [](const Item& item) { return item.storage->node->serial; });
  ListedVector<Storage*> wanted;
  wanted.reserve(items_.size());
  for (const Item& item : items_) wanted.push_back(item.storage.get());

  // Find all that could run now, so that they can share a pass. Needs join the end of the list.
  std::optional<Plan> chosen;
  ListedVector<Storage*> roots;
  const auto try_to_join = [&](Storage* storage) {
    if (frugal || std::ssize(roots) >= tuning.roots_per_pass ||
        !share_a_loop(*roots[0]->node, *storage->node))
      return;
    roots.push_back(storage);
    Plan together = plan_pass(graph, {roots, wanted, frugal, dry_run});
    if (together.needs.empty()) chosen = std::move(together);
    else roots.pop_back();
  };
  for (std::size_t i = 0; i < items_.size(); ++i) {
    Storage* const storage = items_[i].storage.get();
    std::erase_if(items_[i].needs,
                  [&](const Need& need) { return !dry_run.is_pending(*need.storage); });
    if (!items_[i].needs.empty() || graph.is_running(*storage)) continue;
    if (chosen && std::ranges::count(chosen->active.outputs, storage, &Ref::get) != 0) continue;
    Plan alone = plan_pass(graph, {std::span(&storage, 1), wanted, frugal, dry_run});
    if (!alone.needs.empty()) {
      for (const Need& need : alone.needs) {
        add(*need.storage, need.reason);
        wanted.push_back(need.storage.get());
      }
      items_[i].needs = std::move(alone.needs);
    } else if (!chosen) {
      chosen = std::move(alone);
      roots.push_back(storage);
    } else {
      try_to_join(storage);
    }
  }
  if (!chosen || chosen->passed_through.empty() || frugal || is_freeing()) return chosen;
  for (Storage* companion : companions_of(graph, *chosen, dry_run)) try_to_join(companion);
  return chosen;
}

}  // namespace ndfuse::graph
