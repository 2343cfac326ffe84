// The planner, which decides what fuses. Given some pending storage, the *roots*, it gives either
// one `Program` that computes them, or the operands that have to be stored first. It runs under the
// graph lock, and changes nothing in the graph.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "graph/locked_graph.hpp"

namespace ndfuse::graph {

/// An inflated node gets an extra store only once so many passes have computed it, and only if each
/// of its elements takes so much work, in additions.
inline constexpr int repeats_of_stored_inflated = 3;
inline constexpr int dear_inflated_work = 16;

/// How many inputs of pending nodes read `storage`, which is pending. Weakly named readers that a
/// pass has already gone through are left out, as they are most likely garbage.
int live_readers(const Storage& storage) noexcept;

/// A pending operand that has to be stored before a pass can run.
struct Need {
  Ref storage;
  /// Why it cannot be fused, as `explain` shows it.
  std::string_view reason;
};

/// One pass. If `needs` is not empty, the pass cannot run yet, and the other fields are empty.
struct Plan {
  std::vector<Need> needs;
  /// Store `i` is for `active.outputs[i]`, which has no memory yet, so the store's `data` is null.
  Program program;
  ActivePass active;
  /// For each output, the element at which its store starts. It is not 0 if the pass goes through
  /// the output backwards.
  ListedVector<std::int64_t> output_offsets;
  /// The pending storage that it computes on the way and does not store.
  ListedVector<Storage*> passed_through;
};

/// What `explain` imagines that its earlier passes did, as it runs none. It is empty in a real
/// evaluation.
struct DryRun {
  std::vector<const Storage*> stored;
  std::vector<const Storage*> passed_through;

  // These answer as if those passes had run.
  bool is_pending(const Storage& storage) const {
    return storage.pending && std::ranges::find(stored, &storage) == stored.end();
  }
  int times_computed(const Storage& storage) const;
};

/// What one pass is to compute.
struct Request {
  /// The pending storage to store. Their nodes all have the same extents, which start the loop. If
  /// there is only one root, its store is the program's last.
  std::span<Storage* const> roots;
  /// Storage that is stored as well, if the pass happens to compute it.
  std::span<Storage* const> wanted = {};
  /// Memory is short, so nothing is stored merely to save later work.
  bool frugal = false;
  const DryRun& dry_run;
};

/// Fuses as much as it can of what the roots depend on into one pass. Whatever it reads of
/// the graph must be part of a `Signature`, by which its plans are kept.
Plan plan_pass(const LockedGraph& graph, const Request& request);

}  // namespace ndfuse::graph
