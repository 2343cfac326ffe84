#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "graph/locked_graph.hpp"

namespace ndfuse::graph {

/// A pending operand that has to be stored before a pass can run.
struct Need {
  Ref storage;
  std::string_view reason;
};

/// One pass. If it has needs, it has nothing else.
struct Plan {
  std::vector<Need> needs;
  /// Store `i` is for output `i`. Its `data` is null, to be set `output_offsets[i]` elements in.
  Program program;
  ActivePass active;
  std::vector<std::int64_t> output_offsets;
  /// The pending storage that it computes on the way and does not store.
  std::vector<Storage*> passed_through;
};

/// What `explain` imagines that its earlier passes did.
struct DryRun {
  std::vector<const Storage*> stored;
  std::vector<const Storage*> passed_through;

  bool is_pending(const Storage& storage) const;
  int times_computed(const Storage& storage) const;
};

struct Request {
  /// Pending storage whose nodes have the same extents. The first sets the loop, and its store
  /// comes last if it is alone.
  std::span<Storage* const> roots;
  /// Stored as well, if the pass comes by them.
  std::span<Storage* const> wanted = {};
  /// Stores nothing else, as memory is short.
  bool frugal = false;
  const DryRun& dry_run;
};

/// Fuses as much as it can of what the roots depend on into one pass.
Plan plan_pass(const LockedGraph& graph, const Request& request);

}  // namespace ndfuse::graph
