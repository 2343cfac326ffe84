// A signature lists the pending nodes breadth first, each with what the planner reads of it. A kept
// plan names nodes by their place in that list.
#include "graph/plan_cache.hpp"

#include <algorithm>

#include "core/shard_cache.hpp"
#include "core/tuning.hpp"
#include "graph/perishable.hpp"

namespace ndfuse::graph {
namespace {

struct KeptPlan {
  /// Where one of the program's inputs gets its data.
  struct Source {
    std::size_t node;
    std::size_t slot;
    /// How far from the input's own offset a load starts, in elements.
    std::int64_t shift;
    int binding;
    /// Whether an earlier source has the same binding, as the two loads of `x * x` do.
    bool is_repeat;
  };

  std::uint64_t hash = 0;
  std::vector<std::int64_t> words;
  Program program;
  std::vector<Source> sources;
  std::vector<std::size_t> outputs;
  std::vector<std::size_t> passed_through;
  ListedVector<std::int64_t> output_offsets;
};

constinit ShardCache<KeptPlan> kept_plans;
/// The hashes of the latest signatures, so that a graph which never comes again is not copied.
alignas(cache_line) constinit std::array<std::array<std::atomic<std::uint32_t>, 256>,
                                         shard_count> met = {};

/// Puts numbers of up to 8 bits each into one word.
template <class... Small>
std::int64_t packed(Small... values) {
  std::uint64_t word = 0;
  ((word = (word << 8U) | static_cast<std::uint8_t>(values)), ...);
  return static_cast<std::int64_t>(word);
}

/// Gives nothing if two inputs that shared a binding now differ.
std::optional<Plan> bound_to(const KeptPlan& kept, std::span<Storage* const> pending) {
  std::optional<Plan> plan(std::in_place);
  Program& program = plan->program = kept.program;
  ListedVector<Ref>& loaded = plan->active.sources;
  loaded.reserve(program.inputs.size());
  for (const KeptPlan::Source& source : kept.sources) {
    const Input& input = pending[source.node]->node->slots[source.slot];
    Binding& binding = program.inputs[source.binding];
    if (!input.storage) {
      if (source.is_repeat && binding.constant != input.constant) return std::nullopt;
      binding.constant = input.constant;
      continue;
    }
    const Storage& storage = *input.storage;
    require_intact(storage);
    std::byte* const data = storage.address(input.map.offset + source.shift);
    DeviceMemory* const memory = storage.buffer.device_memory();
    if (source.is_repeat && (binding.data != data || binding.memory != memory)) return std::nullopt;
    binding.data = data;
    binding.memory = memory;
    program.touches_exposed = program.touches_exposed || storage.is_exposed();
    if (std::ranges::count(loaded, &storage, &Ref::get) == 0) loaded.push_back(input.storage);
  }
  for (const std::size_t node : kept.outputs) plan->active.outputs.emplace_back(*pending[node]);
  plan->passed_through.reserve(kept.passed_through.size());
  for (const std::size_t node : kept.passed_through) plan->passed_through.push_back(pending[node]);
  plan->output_offsets = kept.output_offsets;
  return plan;
}

}  // namespace

// NOLINTNEXTLINE(*-member-init): only the first `size_` words are read
Signature::Signature(const LockedGraph& graph, const Request& request) {
  if (!request.dry_run.stored.empty()) return;
  add(packed(request.frugal, request.roots.size(), tuning.maps_per_node));
  add(tuning.largest_inflated_bytes);
  add(tuning.eager_bytes);
  pending_.reserve(request.roots[0]->node->weight);
  for (Storage* root : request.roots) index_of(*root);
  for (std::size_t index = 0; index < pending_.size(); ++index) {
    if (!describe(graph, request, index)) return;
  }
  std::uint64_t sum = 0;
  for (const std::int64_t word : std::span(words_).first(size_))
    sum = std::rotl(sum, 9) + static_cast<std::uint64_t>(word);
  hash_ = ((sum * 0x9e3779b97f4a7c15) >> 24U) + 1;
}

std::size_t Signature::index_of(Storage& storage) {
  std::size_t& index = storage.node->entry;
  if (index >= pending_.size() || pending_[index] != &storage) {
    index = pending_.size();
    pending_.push_back(&storage);
  }
  return index;
}

void Signature::add(const Dims& dims) {
  for (const std::int64_t value : dims) add(value);
}

bool Signature::describe(const LockedGraph& graph, const Request& request, std::size_t index) {
  constexpr std::size_t most_words_of_a_node = (6 * max_rank) + 16;
  const Storage& storage = *pending_[index];
  const Node& node = *storage.node;
  const bool is_need =
      node.reduced.style == ReducedAxes::Style::streamed && index >= request.roots.size();
  if (is_need || node.function || node.failure || graph.is_running(storage) ||
      size_ + most_words_of_a_node > most_words)
    return false;
  add(packed(node.kind, node.op, node.reduction, storage.dtype, node.arity, node.extents.size(),
             node.device.kind, node.device.index));
  add(packed(storage.is_named(), storage.is_weakly_named(),
             std::ranges::count(request.wanted, &storage), node.is_at_cut, node.is_inflated(),
             std::min(node.cost, dear_inflated_work),
             std::min(node.times_computed, repeats_of_stored_inflated)));
  add(live_readers(storage));
  add(packed(node.reduced.style, node.reduced.inner_rank, node.reduced.extents.size(),
             node.origin.style, node.origin.inner_rank, node.origin.extents.size()));
  add(node.extents);
  add(node.reduced.extents);
  add(node.origin.extents);
  return std::ranges::all_of(node.inputs(),
                             [&](const Input& input) { return describe(node, input); });
}

bool Signature::describe(const Node& reader, const Input& input) {
  const Storage* const storage = input.storage.get();
  const bool is_pending = input.is_pending();
  add(packed(input.kind, input.dtype, is_pending, storage != nullptr ? storage->dtype : input.dtype,
             input.slices, input.map.strides.size()));
  if (input.kind == Step::Kind::constant) {
    // A constant that is cast becomes another constant, which `bound_to` would not know to replace.
    const auto is_widened = [&](const Input& each) { return ops::widens(reader.op, each.dtype); };
    return reader.kind == Step::Kind::apply && std::ranges::none_of(reader.inputs(), is_widened);
  }
  add(input.map.strides);
  if (storage != nullptr && !is_pending) return storage->is_plain();
  add(input.map.offset);
  if (is_pending) add(static_cast<std::int64_t>(index_of(*input.storage)));
  return true;
}

std::optional<Plan> Signature::find_plan() const {
  if (hash_ == 0) return std::nullopt;
  auto kept = kept_plans.take(hash_, [&](const KeptPlan& each) {
    return std::ranges::equal(each.words, std::span(words_).first(size_));
  });
  if (!kept) return std::nullopt;
  std::optional<Plan> plan = bound_to(*kept, pending_);
  if (plan) kept_plans.put(std::move(kept));
  return plan;
}

bool Signature::repeats() const noexcept {
  if (hash_ == 0) return false;
  auto& hashes = met[thread_state().shard];
  const auto mark = static_cast<std::uint32_t>(hash_ / hashes.size());
  // Of two signatures that take turns at one place, the second moves to the next.
  for (const std::uint64_t place : {hash_, hash_ ^ 1U}) {
    if (hashes[place % hashes.size()].load(std::memory_order_relaxed) == mark) return true;
  }
  hashes[(hash_ ^ 1U) % hashes.size()] = hashes[hash_ % hashes.size()].exchange(mark);
  return false;
}

void Signature::keep(const Plan& plan, std::span<const Leaf> leaves) const {
  const auto place_of = [&](const Storage* storage) -> std::size_t {
    return std::ranges::find(pending_, storage) - pending_.begin();
  };
  auto kept = std::make_unique<KeptPlan>();
  kept->hash = hash_;
  kept->words.assign(words_.begin(), words_.begin() + size_);
  kept->program = plan.program;
  kept->program.touches_exposed = false;
  kept->output_offsets = plan.output_offsets;
  for (const Ref& output : plan.active.outputs) kept->outputs.push_back(place_of(output.get()));
  for (const Storage* each : plan.passed_through) kept->passed_through.push_back(place_of(each));
  for (const Leaf& leaf : leaves) {
    if (leaf.input->kind == Step::Kind::position) continue;
    const Step* step = &plan.program.steps[leaf.step];
    if (step->kind == Step::Kind::cast) step = &plan.program.steps[step->args[0]];
    kept->sources.push_back(
        {.node = place_of(leaf.reader),
         .slot = static_cast<std::size_t>(leaf.input - leaf.reader->node->slots.data()),
         .shift = leaf.offset - leaf.input->map.offset,
         .binding = step->input,
         .is_repeat =
             std::ranges::count(kept->sources, step->input, &KeptPlan::Source::binding) != 0});
  }
  kept_plans.put(std::move(kept));
}

}  // namespace ndfuse::graph
