// The graph and its locks. Recording, planning and writing hold a `LockedGraph` while they read or
// change the links between nodes, and release it before any pass runs.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "graph/shard.hpp"

namespace ndfuse::graph {

/// Access to the pending nodes and active passes that are linked to some storage. An object of this
/// class holds the *graph lock*, which is that of their shard, for as long as it lives. A thread
/// has one at a time, and meanwhile does not run a pass, allocate array memory or call the
/// application.
class LockedGraph : Noncopyable {
 public:
  explicit LockedGraph(std::span<const Storage* const> members) noexcept
      : shard_(&lock_shard_of(members)), locked_(Shards{1} << shard_->index()) {}
  explicit LockedGraph(const Storage& member) noexcept : LockedGraph(std::array{&member}) {}
  /// Locks every shard. It serves only the members that are said to search the whole graph.
  static LockedGraph whole() noexcept { return {}; }
  ~LockedGraph() {
    for_each_shard(locked_, [](Shard& shard) { shard.mutex.unlock(); });
  }

  /// Makes `storage` pending on `node`, and lists it as a reader of each input's storage.
  void add(Storage& storage, std::unique_ptr<Node> node);
  /// Takes the node of `storage` out of the graph, and destroys it.
  void remove(Storage& storage) noexcept;
  /// Makes `storage` stored, with the values in `buffer`.
  void store(Storage& storage, Buffer&& buffer) noexcept;
  /// Redirects every input that reads `original` to `copy`, and then makes `copy` pending on
  /// `node`, which reads the original. The copy starts at element `first` of the original.
  void interpose(Storage& original, std::int64_t first, Storage& copy, std::unique_ptr<Node> node);
  /// Undoes `interpose`, if `copy` is still pending.
  void bypass(Storage& copy) noexcept;
  /// Gives up the values of `storage`, if it is pending, and of all that depends on it. Their nodes
  /// let go of their inputs, and from then on throw `failure` when their values are needed.
  void abandon(Storage& storage, const std::exception_ptr& failure);

  /// A value of `Node::mark` that no node has yet.
  std::uint64_t new_mark() noexcept { return ++shard_->mark; }
  /// The serial of the next node that is added.
  std::uint64_t next_serial() const noexcept { return shard_->serial + 1; }

  /// Visits each pending storage beneath `top` once. The walk goes on to a storage's own inputs
  /// only if `visit` returns true for it.
  template <class Visit>
  void walk_down(const Node& top, const Visit& visit) {
    const std::uint64_t mark = new_mark();
    ListedVector<const Node*> stack;
    stack.reserve(top.weight);
    for (stack.push_back(&top); !stack.empty();) {
      const Node* node = stack.back();
      stack.pop_back();
      if (node->overwrites_input) continue;
      for (const Input& input : node->inputs()) {
        if (!input.is_pending() || std::exchange(input.storage->node->mark, mark) == mark) continue;
        if (visit(input.storage)) stack.push_back(input.storage->node.get());
      }
    }
  }

  using InputTest = std::function<bool(const Input&)>;

  /// The named pending storage that reads `storage` by an input that passes `test`, directly or
  /// through unnamed nodes, oldest first. The search stops at a name, since storing that array
  /// frees the nodes above it too.
  std::vector<Ref> named_readers(const Storage& storage, const InputTest& test);
  /// The same for all exposed storage. It searches the whole graph, but meets only their readers.
  std::vector<Ref> named_readers_of_exposed(const InputTest& test);
  /// Searches the whole graph for the named pending storage that reads, directly or through unnamed
  /// nodes, a stored input to which `weigh` gives more than 0. Each comes after those it reads, and
  /// has the sum of those weights in its node's `tally`.
  std::vector<Ref> weighed_readers(const std::function<std::int64_t(const Input&)>& weigh);

  /// Lists a pass as active. It must stay at its address until `finish`.
  void start(ActivePass& active, const Program& program) noexcept;
  /// Takes the pass off that list, whether or not it succeeded, and wakes the threads in `wait`.
  void finish(ActivePass& active) noexcept;
  /// Whether an active pass is computing `storage`.
  bool is_running(const Storage& storage) const noexcept;
  /// Releases the lock for good, and waits until some pass finishes, or for 20 ms. Throws if this
  /// thread has an active pass of its own, as in a signal handler, since it might then be waiting
  /// for itself.
  void release_and_wait();
  /// Waits until the active passes that now read `part` of `storage` have finished, or with a null
  /// `storage`, those that read it through any. Call it without the lock.
  static void wait_for_readers(const Storage* storage, const Footprint& part);

 private:
  LockedGraph() noexcept;

  // Declared first, so that storage that is released under the lock is freed after the unlock.
  FreeLater free_later_;
  /// Null if it is the whole graph.
  Shard* shard_ = nullptr;
  Shards locked_ = all_shards;
};

}  // namespace ndfuse::graph
