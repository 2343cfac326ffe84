// The graph and its one lock. Recording, planning and writing hold a `LockedGraph` while they read
// or change the links between nodes, and release it before any pass runs.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "graph/node.hpp"

namespace ndfuse::graph {

/// A pass that is running, outside the lock. The graph lists it so that other threads wait for it,
/// and neither compute its outputs again nor write to what it reads.
struct ActivePass {
  /// The pending storage that it computes.
  std::vector<Ref> outputs;
  /// The stored storage that it reads.
  std::vector<Ref> sources;
  /// The bytes that it reads of each source.
  std::vector<Footprint> footprints;
  // `LockedGraph::start` sets the rest.
  std::uint64_t serial = 0;
  std::thread::id thread;
  ActivePass* next = nullptr;
};

/// Access to the pending nodes and active passes of the process. An object of this class holds the
/// graph lock for as long as it lives, and the lock is not recursive. Nothing computes, allocates
/// array memory or calls the application while holding it.
class LockedGraph {
 public:
  LockedGraph();

  /// Makes `storage` pending on `node`, and lists it as a reader of each input's storage.
  void add(Storage& storage, std::unique_ptr<Node> node);
  /// Takes the node of `storage` out of the graph, and destroys it.
  void remove(Storage& storage) noexcept;
  /// Redirects every input that reads `original` to `copy`, and then makes `copy` pending on
  /// `node`, which reads the original. The copy starts at element `first` of the original.
  void interpose(Storage& original, std::int64_t first, Storage& copy, std::unique_ptr<Node> node);
  /// Undoes `interpose`, if `copy` is still pending.
  void bypass(Storage& copy) noexcept;
  /// Gives up the values of `storage`, if it is pending, and of all that depends on it. Their nodes
  /// let go of their inputs, and from then on throw `failure` when their values are needed.
  void abandon(Storage& storage, const std::exception_ptr& failure);

  /// A value of `Node::mark` that no node has yet.
  std::uint64_t new_mark() noexcept;

  /// Visits each pending storage beneath `top` once. The walk goes on to a storage's own inputs
  /// only if `visit` returns true for it.
  void walk_down(const Node& top, const std::function<bool(const Ref&)>& visit);

  /// The named pending storage that reads `part` of `storage`, directly or through unnamed nodes,
  /// oldest first. The search stops at a name, since storing that array frees the nodes above it
  /// too.
  std::vector<Ref> named_readers(const Storage& storage, const Footprint& part);
  /// Searches the whole graph for the named pending storage that reads, directly or through unnamed
  /// nodes, a stored input to which `weigh` gives more than 0. The results come oldest first, and
  /// each has the sum of those weights in its node's `tally`.
  std::vector<Ref> named_readers(const std::function<std::int64_t(const Input&)>& weigh);

  /// Lists a pass as active. It must stay at its address until `finish`.
  void start(ActivePass& active) noexcept;
  /// Takes the pass off that list, whether or not it succeeded, and wakes the threads in `wait`.
  void finish(ActivePass& active) noexcept;
  /// Whether an active pass is computing `storage`.
  bool is_running(const Storage& storage) const noexcept;
  /// Releases the lock until some pass finishes, or for 20 ms. Throws if this thread has an active
  /// pass of its own, as in a signal handler, since it might then be waiting for itself.
  void wait();
  /// Releases the lock until the active passes that now read `part` have finished.
  void wait_for_readers(const Footprint& part);

 private:
  // Declared first, so that storage that is released under the lock is freed after the unlock.
  FreeLater free_later_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace ndfuse::graph
