// The cache of plans. A time step that repeats records the same graph each time, with other arrays
// and scalars. So `plan_pass` keeps its plans by the graph's structure, and when it meets one again
// only binds the new data. Call all of this under the graph lock.
#pragma once

#include <optional>

#include "graph/planner.hpp"

namespace ndfuse::graph {

/// A step of a program that stands for a node's input: a load, a position or a constant.
struct Leaf {
  const Storage* reader;
  const Input* input;
  /// The element at which the step starts, which for a load is counted in the input's storage.
  std::int64_t offset;
  int step;
};

/// All that the planner would look at for one request, but for addresses and the values of scalars.
/// Requests with equal signatures can take the same plan.
class Signature {
 public:
  Signature(const LockedGraph& graph, const Request& request);

  /// The plan that was kept under this signature, bound to this request's data.
  std::optional<Plan> find_plan() const;
  /// Whether a plan is worth keeping: the signature is complete, and has been met before.
  bool repeats() const noexcept;
  /// Keeps `plan`, which has no needs. `leaves` has an item for each time that it read an input.
  void keep(const Plan& plan, std::span<const Leaf> leaves) const;

 private:
  bool describe(const LockedGraph& graph, const Request& request, std::size_t index);
  bool describe(const Node& reader, const Input& input);
  std::size_t index_of(Storage& storage);
  void add(std::int64_t word) { words_[size_++] = word; }
  void add(const Dims& dims);

  /// A larger graph is planned each time. Its pass is long enough to hide that.
  static constexpr std::size_t most_words = 2048;

  /// The pending storage beneath the roots, in the order in which it was met.
  ListedVector<Storage*> pending_;
  std::array<std::int64_t, most_words> words_;
  std::size_t size_ = 0;
  /// 0 if this request's plan cannot be kept.
  std::uint64_t hash_ = 0;
};

}  // namespace ndfuse::graph
