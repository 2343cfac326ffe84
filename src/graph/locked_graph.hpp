#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "graph/node.hpp"

namespace ndfuse::graph {

/// A pass that is running, outside the lock.
struct ActivePass {
  /// The pending storage that it computes.
  std::vector<Ref> outputs;
  std::vector<Ref> sources;
  /// What it reads of them.
  std::vector<Footprint> footprints;
  std::uint64_t serial = 0;
  std::thread::id thread;
  ActivePass* next = nullptr;
};

/// The pending nodes and running passes of the process. An object of this class is the graph lock.
/// Nothing computes, allocates array memory or calls the application while holding it.
class LockedGraph {
 public:
  LockedGraph();

  /// Makes `storage` pending on `node`, whose inputs come to list it as a reader.
  void add(Storage& storage, std::unique_ptr<Node> node);
  /// Drops the node of `storage`.
  void remove(Storage& storage) noexcept;
  /// Has all that reads `original` read `copy` instead, which is then made pending on `node`. The
  /// copy starts at element `first` of the original.
  void interpose(Storage& original, std::int64_t first, Storage& copy, std::unique_ptr<Node> node);
  /// Undoes that, if `copy` is still pending.
  void bypass(Storage& copy) noexcept;
  /// If `storage` is pending, it and all that depends on it let go of their inputs, and from then
  /// on throw `failure` when their values are needed.
  void abandon(Storage& storage, const std::exception_ptr& failure);

  /// A value of `Node::mark` that no node has yet.
  std::uint64_t new_mark() noexcept;

  /// Visits each pending node beneath `top` once. It goes below those for which `visit` is true.
  void walk_down(const Node& top, const std::function<bool(const Ref&)>& visit);

  /// The named pending storage that reads `part` of `storage`, directly or through unnamed nodes,
  /// oldest first.
  std::vector<Ref> named_readers(const Storage& storage, const Footprint& part);
  /// The same for all inputs that `weigh` gives a weight. Each result's `tally` is its total.
  std::vector<Ref> named_readers(const std::function<std::int64_t(const Input&)>& weigh);

  void start(ActivePass& active) noexcept;
  void finish(ActivePass& active) noexcept;
  bool is_running(const Storage& storage) const noexcept;
  /// Unlocks until some pass lands, or for a short while. Throws if this thread has a pass of its
  /// own in flight, which it might be waiting for.
  void wait();
  /// Unlocks until the passes that now read `part` have landed.
  void wait_for_readers(const Footprint& part);

 private:
  // Declared first, so that what is released under the lock is freed after it.
  FreeLater free_later_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace ndfuse::graph
