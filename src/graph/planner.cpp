// Plans a pass in three stages. `take_in` walks down from the roots, and either fuses each pending
// node into the one loop or makes it a need. If there are no needs, `choose_stores` picks the
// results to keep, and `emit` writes the program.
#include "graph/planner.hpp"

#include <algorithm>
#include <optional>

#include "core/tuning.hpp"
#include "devices/launch.hpp"
#include "graph/bounds.hpp"
#include "graph/index_map.hpp"
#include "graph/plan_cache.hpp"

namespace ndfuse::graph {
namespace {

/// One way in which the pass reads a pending node. In `y + y.T`, the node of `y` has two uses, and
/// is computed once for each.
struct Use {
  /// From the pass's loop to the node's result.
  IndexMap map;
  /// From the pass's loop to each of the node's inputs.
  std::array<IndexMap, 3> input_maps = {};
  /// The step that computes it, once it is emitted.
  int step = -1;
};

/// A pending node that the pass reads.
struct Entry {
  Storage* storage;
  ListedVector<Use> uses = {};
  /// How many inputs of this pass's nodes read it.
  int readers = 0;
  bool is_root = false;
  /// Whether something outside the pass refers to it: an array, or another pending node.
  bool is_kept = false;
  /// How often earlier passes computed it, or a node beneath it that nothing outside the pass
  /// keeps.
  int repeats = 0;
  /// Whether a node above it gets an *extra store*: one that is made only to save later work.
  bool is_beneath_extra_store = false;
  bool is_stored = false;
  /// Whether it is a short reduction that is written out as elementwise steps, since the pass has
  /// other reduced axes. Each of its terms reads a slice of what is beneath it.
  bool is_unrolled = false;
  /// Into how many slices the readers and unrolled reductions above it cut it.
  std::int64_t slices = 1;
  /// Whether it, or a node beneath it, reads a large operand against that operand's order.
  bool transposes = false;
  /// Whether it has to be stored before the pass, and so is no part of it.
  bool is_need = false;
  /// The bytes of the needs at and beneath it.
  std::int64_t needed_bytes = 0;

  const Node& node() const { return *storage->node; }
};

/// Plans one pass. The loop starts as the roots' extents, and may gain reduced axes. A pass has
/// only one set of those, which all its reductions share.
class Planner {
 public:
  /// If `leaves` is given, it gets each input that the program reads.
  Planner(const LockedGraph& graph, const Request& request, ListedVector<Leaf>* leaves = nullptr)
      : graph_(graph), request_(request), leaves_(leaves) {}

  Plan plan() {
    const Node& leader = *request_.roots[0]->node;
    loop_ = leader.extents;
    entries_.reserve(leader.weight);
    for (Storage* root : request_.roots) {
      note_use(*root, {.strides = dense_strides(leader.extents)}).is_root = true;
    }
    // Newest first, so that every use of a node is known when its turn comes.
    for (std::size_t turn = 0; turn < entries_.size(); ++turn) {
      const auto newest = std::max_element(
          entries_.begin() + turn, entries_.end(),
          [](const auto& a, const auto& b) { return a.node().serial < b.node().serial; });
      if (newest != entries_.begin() + turn) std::iter_swap(entries_.begin() + turn, newest);
      newest->storage->node->entry = newest - entries_.begin();
      entries_[turn].storage->node->entry = turn;
      if (const auto reason = take_in(turn)) {
        plan_.needs.push_back({.storage = Ref(*entries_[turn].storage), .reason = *reason});
        entries_[turn].is_need = true;
      }
    }
    if (plan_.needs.size() > 1) split_if_needs_are_large();
    if (plan_.needs.empty()) split_if_transposing();
    if (plan_.needs.empty()) choose_stores();
    if (plan_.needs.empty()) emit();
    return std::move(plan_);
  }

 private:
  bool is_pending(const Input& input) const {
    return input.storage && request_.dry_run.is_pending(*input.storage);
  }

  Entry& entry_of(const Input& input) { return entries_[input.storage->node->entry]; }

  /// Notes that the pass reads `storage` through `map`. It may add an entry, which invalidates
  /// references to the others.
  Entry& note_use(Storage& storage, const IndexMap& map) {
    std::size_t& index = storage.node->entry;
    if (index >= entries_.size() || entries_[index].storage != &storage) {
      index = entries_.size();
      entries_.push_back({.storage = &storage});
    }
    Entry* const entry = &entries_[index];
    if (std::ranges::find(entry->uses, map, &Use::map) == entry->uses.end()) {
      entry->uses.push_back({.map = map});
    }
    return *entry;
  }

  /// Makes the entry's node part of the pass, and notes the uses of its pending inputs. If the node
  /// cannot be fused, gives the reason instead.
  std::optional<std::string_view> take_in(std::size_t index) {
    Entry& entry = entries_[index];
    const Node& node = entry.node();
    if (graph_.is_running(*entry.storage)) return "another thread is computing it";
    if (node.failure) std::rethrow_exception(node.failure);
    if (entry.slices > most_slices || std::ssize(entry.uses) > tuning.maps_per_node * entry.slices)
      return "it is read in too many arrangements";
    if (node.reduced.style == ReducedAxes::Style::streamed && entry.readers > 0) {
      return "a long reduction has its results only at the end of its pass";
    }
    for (Use& use : entry.uses) {
      const bool is_as_recorded = loop_ == node.extents && use.map.offset == 0 &&
                                  node.reduced.extents.empty() &&
                                  use.map.strides == dense_strides(loop_);
      for (std::size_t i = 0; i < node.arity; ++i) {
        if (node.slots[i].kind == Step::Kind::constant) continue;
        if (is_as_recorded) {
          use.input_maps[i] = node.slots[i].map;
          continue;
        }
        auto composed = compose(loop_, use.map, node.extents, node.slots[i].map);
        if (!composed) return "a reshape merges axes that its operands keep apart";
        use.input_maps[i] = std::move(*composed);
      }
    }
    if (can_unroll(entry)) {
      take_in_unrolled(index);
      return std::nullopt;
    }
    for (const Use& use : entry.uses) {
      if (is_too_large_to_store(entry) || fits_loop(node, use.map)) continue;
      return node.kind == Step::Kind::reduce ? "it reduces other axes than the pass that reads it"
                                             : "it is smaller than the loop that reads it";
    }
    // The node fits. A reduction's inputs now get their strides along the pass's reduced axes.
    for (std::size_t u = 0; u < entries_[index].uses.size(); ++u) {
      for (std::size_t i = 0; i < node.arity; ++i) {
        const Input& input = node.slots[i];
        IndexMap& map = entries_[index].uses[u].input_maps[i];
        for (std::size_t k = 0; k < node.reduced.extents.size(); ++k) {
          map.strides[reduced_axes_[k]] = input.map.strides[node.extents.size() + k];
        }
        if (is_pending(input))
          note_read(*input.storage, map, u == 0, entries_[index].slices * input.slices);
      }
    }
    return std::nullopt;
  }

  /// `note_use`, for an input of one of the pass's nodes. Only its first use counts as a reader.
  void note_read(Storage& storage, const IndexMap& map, bool is_first, std::int64_t slices) {
    Entry& entry = note_use(storage, map);
    entry.readers += is_first ? 1 : 0;
    entry.slices = std::max(entry.slices, slices);
  }

  /// Whether the entry is a short reduction that can join a pass with other reduced axes, as the
  /// distance does in a sum over all pairs of points.
  bool can_unroll(const Entry& entry) const {
    const Node& node = entry.node();
    if (node.reduced.style != ReducedAxes::Style::columns ||
        reduced_.style == ReducedAxes::Style::none || ops::gives_position(node.reduction) ||
        product(node.reduced.extents) * entry.slices > most_slices ||
        !devices::capabilities_of(node.device).may_unroll_reductions)
      return false;
    return std::ranges::none_of(entry.uses,
                                [](const Use& use) { return contains(use.map.strides, 0); });
  }

  /// The map from the pass's loop to each term that `use` of an unrolled reduction combines.
  static std::vector<IndexMap> terms_of(const Node& node, const Use& use) {
    std::vector<IndexMap> terms(product(node.reduced.extents), use.input_maps[0]);
    for (std::int64_t term = 0; term < std::ssize(terms); ++term) {
      std::int64_t rest = term;
      for (std::size_t k = node.reduced.extents.size(); k-- > 0; rest /= node.reduced.extents[k]) {
        terms[term].offset +=
            rest % node.reduced.extents[k] * node.slots[0].map.strides[node.extents.size() + k];
      }
    }
    return terms;
  }

  void take_in_unrolled(std::size_t index) {
    entries_[index].is_unrolled = true;
    const Node& node = entries_[index].node();
    if (!is_pending(node.slots[0])) return;
    const std::int64_t slices =
        entries_[index].slices * product(node.reduced.extents) * node.slots[0].slices;
    bool is_first = true;
    for (std::size_t u = 0; u < entries_[index].uses.size(); ++u) {
      for (const IndexMap& term : terms_of(node, entries_[index].uses[u]))
        note_read(*node.slots[0].storage, term, std::exchange(is_first, false), slices);
    }
  }

  /// All of a pass's needs are in memory at once, where unfused ops would have had them one at a
  /// time. So if they exceed the slack, they are replaced by one need: the oldest node that
  /// combines some of them into a result of at most half their size. Storing that frees them before
  /// the rest are made.
  void split_if_needs_are_large() {
    const Storage& root = *request_.roots[0];
    const std::int64_t slack = slack_bytes(*root.context, root.device);
    const auto add = [](std::int64_t& sum, std::int64_t more) {
      sum += std::min(more, no_limit - sum);
    };
    std::int64_t total = 0;
    for (const Need& need : plan_.needs) add(total, need.storage->bytes());
    for (auto entry = entries_.rbegin(); total > slack && entry != entries_.rend(); ++entry) {
      const std::int64_t bytes = entry->storage->bytes();
      if (entry->is_need) {
        entry->needed_bytes = bytes;
        continue;
      }
      // An operand that appears twice is needed once.
      const Storage* previous = nullptr;
      for (const Input& input : entry->node().inputs()) {
        if (!is_pending(input) || input.storage.get() == previous) continue;
        previous = input.storage.get();
        add(entry->needed_bytes, entry_of(input).needed_bytes);
      }
      const std::int64_t beneath = entry->needed_bytes;
      if (!entry->is_root && beneath > slack && beneath / 2 >= bytes && beneath < total) {
        plan_.needs = {{Ref(*entry->storage), "that frees large operands before more are stored"}};
        return;
      }
    }
  }

  /// A reduction takes its elements in a fixed order, and so cannot read a transposed operand in
  /// blocks, as other passes do. Over long rows each element would then cost a cache line, and to
  /// store what is reduced is several times quicker.
  void split_if_transposing() {
    constexpr std::int64_t least_elements = std::int64_t{1} << 21U;
    constexpr std::int64_t least_row = 1024;
    if (reduced_.style == ReducedAxes::Style::none || request_.frugal ||
        product(loop_) < least_elements ||
        devices::capabilities_of(request_.roots[0]->device).is_asynchronous)
      return;
    for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
      const Node& node = entry->node();
      for (const Input& input : node.inputs()) {
        if (!input.storage) continue;
        if (node.kind != Step::Kind::reduce) {
          const Strides& strides = input.map.strides;
          entry->transposes |=
              (is_pending(input) && entry_of(input).transposes) ||
              (node.extents.size() > 1 && node.extents.back() >= least_row &&
               input.storage->is_plain() && std::abs(strides.back()) >= least_row &&
               contains(strides, 1) && !contains(strides, 0));
        } else if (is_pending(input) && entry_of(input).transposes &&
                   input.storage->bytes() <= tuning.largest_inflated_bytes) {
          plan_.needs = {{Ref(*input.storage),
                          "it reads a transposed array, which a reduction could not do in blocks"}};
          return;
        }
      }
    }
  }

  /// A huge broadcast is computed again wherever it is read, since memory matters more than work.
  bool is_too_large_to_store(const Entry& entry) const {
    return !entry.is_root && !is_wanted(entry) && entry.node().is_inflated() &&
           entry.node().kind != Step::Kind::reduce &&
           entry.storage->bytes() > tuning.largest_inflated_bytes;
  }

  bool is_wanted(const Entry& entry) const {
    return std::ranges::find(request_.wanted, entry.storage) != request_.wanted.end();
  }

  /// Whether the node can be computed through `map` with no element computed twice. The first
  /// reduction that fits gives the pass its reduced axes, and so does a node with that `origin`.
  bool fits_loop(const Node& node, const IndexMap& map) {
    // The axes of the loop along which the node is broadcast. Only the reduced axes may be such, as
    // what does not vary along them is computed once for each result.
    Dims repeated;
    for (std::size_t axis = 0; axis < loop_.size(); ++axis) {
      if (map.strides[axis] == 0) repeated.push_back(static_cast<std::int64_t>(axis));
    }
    const bool reduces = node.kind == Step::Kind::reduce;
    if (!reduces && repeated.empty()) return true;
    if (reduced_.style != ReducedAxes::Style::none) {
      return repeated == reduced_axes_ &&
             (reduces ? node.reduced == reduced_ : reduced_.is_resident());
    }
    // The pass has no reduced axes yet. A reduction that is not broadcast adds its own to the loop.
    // One that is, as in `x - x.sum(-1, keepdims=True)`, must reduce the axes that it is broadcast
    // along.
    const ReducedAxes& reduced = reduces ? node.reduced : node.origin;
    if (repeated.empty()) {
      repeated = axis_range(loop_.size(), loop_.size() + reduced.extents.size());
      for (const std::int64_t extent : reduced.extents) extend_loop(extent);
    } else {
      const bool innermost = repeated == axis_range(loop_.size() - repeated.size(), loop_.size());
      const bool suits =
          reduced.style == ReducedAxes::Style::rows ? innermost : reduced.is_resident();
      if (!suits || select(loop_, repeated) != reduced.extents) return false;
    }
    reduced_ = reduced;
    reduced_axes_ = repeated;
    return true;
  }

  /// Adds an innermost axis, along which all that the pass has so far is broadcast.
  void extend_loop(std::int64_t extent) {
    loop_.push_back(extent);
    for (Entry& entry : entries_) {
      for (Use& use : entry.uses) {
        use.map.strides.push_back(0);
        for (IndexMap& map : use.input_maps) map.strides.push_back(0);
      }
    }
  }

  /// Whether a pending node outside this pass reads the entry.
  static bool has_other_readers(const Entry& entry) {
    return live_readers(*entry.storage) > entry.readers;
  }

  /// A weak name counts once it has proved to be in use, or if it costs next to nothing to store.
  bool is_held_by_name(const Storage& storage) const {
    return storage.is_strongly_named() ||
           (storage.is_named() &&
            (request_.dry_run.times_computed(storage) > 0 || storage.node->is_at_cut ||
             (storage.node->kind == Step::Kind::reduce &&
              storage.bytes() <= tuning.swept_bytes())));
  }

  /// Whether the entry gets an extra store. Only a kept one can, and a kept reduction always does.
  /// For other nodes a name is not enough: the pass must be repeating earlier work. The second time
  /// that work is done, the newest kept node above it is stored, and the third time, the older ones
  /// too. An inflated node is stored only from the fourth time, and only if it is dear and not
  /// huge. A node at a cut is stored at once, and so is a quotient or the like that fits the cache
  /// and that another pending node reads.
  bool is_worth_storing(const Entry& entry) const {
    const Node& node = entry.node();
    if (request_.frugal || !entry.is_kept) return false;
    if (node.is_inflated()) {
      return entry.repeats >= repeats_of_stored_inflated && node.cost >= dear_inflated_work &&
             entry.storage->bytes() <= tuning.largest_inflated_bytes;
    }
    const bool is_slower_than_cache =
        node.kind == Step::Kind::apply && ops::row(node.op).cost > 1 &&
        entry.storage->bytes() <= tuning.swept_bytes() && !entry.is_beneath_extra_store &&
        entry.slices == 1 && has_other_readers(entry);
    return node.kind == Step::Kind::reduce || node.is_at_cut || is_slower_than_cache ||
           entry.repeats > (entry.is_beneath_extra_store ? 1 : 0);
  }

  /// Sets `is_stored`. Repeats are passed up from the oldest entry, and then stores are chosen from
  /// the newest down.
  void choose_stores() {
    for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
      entry->is_kept = is_held_by_name(*entry->storage) || has_other_readers(*entry);
      entry->repeats = request_.dry_run.times_computed(*entry->storage);
      for (const Input& input : entry->node().inputs()) {
        if (!is_pending(input)) continue;
        const Entry& operand = entry_of(input);
        if (!operand.is_kept) entry->repeats = std::max(entry->repeats, operand.repeats);
      }
    }
    for (Entry& entry : entries_) {
      const bool extra = !entry.is_root && is_worth_storing(entry);
      entry.is_stored = entry.is_root || is_wanted(entry) || extra;
      if (entry.is_stored && entry.slices > 1) {
        plan_.needs.push_back(
            {Ref(*entry.storage), "it is needed whole, and its reader takes it in slices"});
      }
      for (const Input& input : entry.node().inputs()) {
        if (is_pending(input) && (extra || entry.is_beneath_extra_store)) {
          entry_of(input).is_beneath_extra_store = true;
        }
      }
    }
  }

  /// Writes the program: the kept axes before the reduced ones, and the steps oldest first, so that
  /// each follows its operands.
  void emit() {
    Dims order;
    for (const std::int64_t axis : axis_range(0, loop_.size())) {
      if (!contains(reduced_axes_, axis)) order.push_back(axis);
    }
    for (const std::int64_t axis : reduced_axes_) order.push_back(axis);
    Program& program = plan_.program;
    program.extents = select(loop_, order);
    program.reduced = reduced_;
    program.inputs.reserve(entries_.size() + 1);
    program.steps.reserve(3 * entries_.size());
    plan_.passed_through.reserve(entries_.size() - 1);
    plan_.active.sources.reserve(8);
    for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
      for (Use& use : entry->uses) use.step = add_steps(*entry, use, order);
      if (!entry->is_stored) {
        plan_.passed_through.push_back(entry->storage);
        continue;
      }
      const Use& use = entry->uses[0];
      program.stores.push_back({.dtype = entry->storage->dtype,
                                .step = use.step,
                                .strides = select(use.map.strides, order)});
      plan_.active.outputs.emplace_back(*entry->storage);
      plan_.output_offsets.push_back(use.map.offset);
    }
  }

  /// Adds the steps that compute one use of a node, and returns the last.
  int add_steps(const Entry& entry, const Use& use, const Dims& order) {
    const Node& node = entry.node();
    if (entry.is_unrolled) {
      std::vector<int> terms;
      for (const IndexMap& term : terms_of(node, use))
        terms.push_back(step_of(entry, node.slots[0], term, order));
      return plan_.program.add_unrolled(node.reduction, terms);
    }
    std::array<int, 3> args = {-1, -1, -1};
    for (std::size_t i = 0; i < node.arity; ++i)
      args[i] = step_of(entry, node.slots[i], use.input_maps[i], order);
    return node.add_step(plan_.program, entry.storage->dtype, args);
  }

  /// The step that gives `input` through `map`: that of a fused node, or else a new leaf. `order`
  /// lists the axes of `loop_` as the program has them.
  int step_of(const Entry& reader, const Input& input, const IndexMap& map, const Dims& order) {
    if (is_pending(input)) return std::ranges::find(entry_of(input).uses, map, &Use::map)->step;
    const int step = add_leaf(input, map, order);
    if (leaves_ != nullptr) leaves_->push_back({reader.storage, &input, map.offset, step});
    return step;
  }

  int add_leaf(const Input& input, const IndexMap& map, const Dims& order) {
    if (input.kind == Step::Kind::constant) return Node::add_leaf(plan_.program, input, {});
    ListedVector<Ref>& sources = plan_.active.sources;
    if (input.storage && !input.is_pending() &&
        std::ranges::count(sources, input.storage.get(), &Ref::get) == 0)
      sources.push_back(input.storage);
    return Node::add_leaf(plan_.program, input, {map.offset, select(map.strides, order)});
  }

  const LockedGraph& graph_;
  const Request& request_;
  ListedVector<Leaf>* const leaves_;
  /// The lengths of the loop's axes. Every map in `entries_` is over these.
  Dims loop_;
  ReducedAxes reduced_;
  /// The axes of `loop_` that `reduced_` reduces.
  Dims reduced_axes_;
  /// Every pending node that the pass reads. Those that have had their turn come first, newest
  /// first. Each node's `entry` is its index here.
  ListedVector<Entry> entries_;
  Plan plan_;
};

}  // namespace

int live_readers(const Storage& storage) noexcept {
  constexpr int most_looked_at = 16;
  int count = storage.readers;
  if (count > most_looked_at) return count;
  for (const Input* input = storage.first_reader; input != nullptr; input = input->next)
    count -= input->reader->is_weakly_named() && input->reader->node->times_computed > 0 ? 1 : 0;
  return count;
}

int DryRun::times_computed(const Storage& storage) const {
  return storage.node->times_computed +
         static_cast<int>(std::ranges::count(passed_through, &storage));
}

Plan plan_pass(const LockedGraph& graph, const Request& request) {
  const Signature signature(graph, request);
  if (std::optional<Plan> kept = signature.find_plan()) return std::move(*kept);
  if (!signature.repeats()) return Planner(graph, request).plan();
  ListedVector<Leaf> leaves;
  Plan plan = Planner(graph, request, &leaves).plan();
  if (plan.needs.empty()) signature.keep(plan, leaves);
  return plan;
}

}  // namespace ndfuse::graph
