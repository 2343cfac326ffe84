// Orders the passes of one evaluation. `evaluate` asks the worklist for one pass after another, and
// the worklist asks the planner.
#pragma once

#include <optional>
#include <vector>

#include "graph/planner.hpp"

namespace ndfuse::graph {

/// The storage that an evaluation still has to compute: what was asked for, and what that needs.
class Worklist {
 public:
  /// Lists `storage`, unless it is listed already. `reason` is given for a need.
  void add(Storage& storage, std::string_view reason = {});

  /// The next pass to run. There is none if all is done, or if all that is left waits for other
  /// threads' passes: `is_done` tells which.
  std::optional<Plan> next(LockedGraph& graph, const DryRun& dry_run, bool frugal);
  /// What it lists that is still pending, all of which `next` needs to have locked.
  ListedVector<const Storage*> pending() const;
  bool is_done() const noexcept { return items_.empty(); }
  /// Why `storage` had to be stored. Empty if it was asked for, or is not on the list.
  std::string_view reason_for(const Storage& storage) const;

 private:
  struct Item {
    Ref storage;
    std::string_view reason;
    /// What its last plan needed. It is not planned again until those are stored.
    std::vector<Need> needs;
  };

  ListedVector<Item> items_;
};

}  // namespace ndfuse::graph
