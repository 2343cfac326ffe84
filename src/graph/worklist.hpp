#pragma once

#include <optional>
#include <vector>

#include "graph/planner.hpp"

namespace ndfuse::graph {

/// The storage that an evaluation still has to compute: what was asked for, and what that needs.
class Worklist {
 public:
  void add(Storage& storage, std::string_view reason = {});

  /// The next pass to run. There is none if all is done, or is waiting for other threads.
  std::optional<Plan> next(const LockedGraph& graph, const DryRun& dry_run, bool frugal);
  bool is_done() const noexcept { return items_.empty(); }
  /// Why `storage` had to be stored; empty if it was asked for, or is not on the agenda.
  std::string_view reason_for(const Storage& storage) const;

 private:
  struct Item {
    Ref storage;
    std::string_view reason;
    std::vector<Need> needs;
  };

  std::vector<Item> items_;
};

}  // namespace ndfuse::graph
