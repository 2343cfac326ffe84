// Finds the readers that a write would disturb, and chooses between computing them and a snapshot.
// The write itself is fused with its value where that is safe.
#include "graph/write.hpp"

#include "core/interruption.hpp"
#include "devices/launch.hpp"
#include "graph/bounds.hpp"
#include "graph/evaluate.hpp"
#include "graph/record.hpp"
#include "graph/snapshot.hpp"

namespace ndfuse::graph {
namespace {

/// Whether some pending node reads every element. If so, no other thread can be writing one that a
/// snapshot would copy, since that write would have had to deal with the node first.
bool is_read_whole(const Storage& storage) {
  const LockedGraph graph(storage);
  for (const Input* input = storage.first_reader; input != nullptr; input = input->next) {
    if (covers(input->reader->node->loop(), input->map.strides, storage.size)) return true;
  }
  return false;
}

ContextState& common_ancestor(ContextState& a, const ContextState& b) {
  ContextState* at = &a;
  while (!b.is_within(*at) && at->parent) at = at->parent.get();
  return *at;
}

/// A write that is about to happen, or that `expose` makes possible.
struct Change {
  Storage& storage;
  Footprint written;
  /// The value that is being written, if it is pending. It may read the old elements, but is not
  /// computed beforehand.
  const Storage* exempt;
  /// False if the borrower is only meant to read. No reader may then lose its values.
  bool is_certain;

  bool disturbs(const Input& input) const {
    return written.may_overlap(input.footprint(input.reader->node->loop()));
  }
  ContextState& writer() const { return devices::governor_for(*storage.context); }
};

/// Gives `readers` a snapshot of the storage if that is far cheaper than storing them, and says
/// whether it did. For weakly named readers it need only be about as cheap, since their values may
/// never be asked for. Those also get one of elements that no node reads, and that another thread
/// may be writing; such a copy is never looked at.
bool took_cheap_snapshot(const Change& change, const std::vector<Ref>& readers) {
  std::int64_t bytes = 0;
  ContextState* payer = &change.writer();
  for (const Ref& reader : readers) {
    bytes += std::min(reader->bytes(), no_limit - bytes);
    payer = &common_ancestor(*payer, *reader->context);
  }
  constexpr std::int64_t weak_worth = 5;
  const bool any_is_weak =
      std::ranges::any_of(readers, [](const Ref& reader) { return reader->is_weakly_named(); });
  if (any_is_weak) bytes = std::min(bytes, no_limit / weak_worth) * weak_worth;
  Storage& storage = change.storage;
  if (storage.size == 0 || !snapshots_are_cheaper(std::array{Ref(storage)}, bytes) ||
      !(any_is_weak || is_read_whole(storage))) {
    return false;
  }
  try {
    take_snapshot(storage, *payer);
  } catch (const MemoryLimitError&) {
    return false;
  }
  return true;
}

/// Stores `readers`. Only the writer's own limits may fail its write. So a reader that another
/// context's limit refuses gets snapshots instead, of the sources that pass `is_changed`. The
/// nearest context that contains both the writer and the reader pays for them.
void compute_readers(const Change& change, const std::vector<Ref>& readers,
                     const StorageTest& is_changed) {
  for (const auto& [reader, refusal] : evaluate_what_fits(readers)) {
    if (!refusal.is_outside(change.writer())) std::rethrow_exception(refusal.error);
    ContextState& payer = common_ancestor(change.writer(), *reader->context);
    if (change.is_certain) detach(*reader, is_changed, payer);
    else take_snapshots(*reader, sources_of(*reader, is_changed), payer);
  }
}

void drop(std::vector<Ref>& refs, const Storage* storage) {
  std::erase_if(refs, [&](const Ref& ref) { return ref.get() == storage; });
}

/// Leaves no named pending array that reads the written elements through this storage.
void settle_readers(const Change& change) {
  std::vector<Ref> readers =
      LockedGraph(change.storage)
          .named_readers(change.storage, std::bind_front(&Change::disturbs, &change));
  drop(readers, change.exempt);
  if (readers.empty() || took_cheap_snapshot(change, readers)) return;
  compute_readers(change, readers,
                  [&](const Storage& source) { return &source == &change.storage; });
}

/// Each write looks at every reader of its storage. So once writes have passed over a crowd of them
/// many times, as when a buffer grows under the means of its windows, the crowd is computed.
void thin_out_readers(const Change& change) {
  constexpr int crowd = 64;
  constexpr int most_passed = 4096;
  Storage& storage = change.storage;
  if (storage.readers < crowd) return;
  storage.readers_passed += storage.readers;
  if (storage.readers_passed < most_passed) return;
  storage.readers_passed = 0;
  std::vector<Ref> readers;
  {
    LockedGraph graph(storage);
    readers = graph.named_readers(storage, [](const Input& /*input*/) { return true; });
    std::erase_if(readers, [&](const Ref& reader) {
      return reader.get() == change.exempt || reader->bytes() > tuning.orphan_slack_bytes ||
             !was_recorded_on_this_thread(*reader->node);
    });
  }
  if (!took_cheap_snapshot(change, readers)) evaluate_if_possible(std::move(readers));
}

/// An exposed storage may share its memory with any other, as when a NumPy view is wrapped again.
/// So the readers of exposed storage, which a deferred scope leaves pending, are found by address.
void settle_aliases(const Change& change) {
  std::vector<Ref> readers =
      LockedGraph::whole().named_readers_of_exposed(std::bind_front(&Change::disturbs, &change));
  drop(readers, change.exempt);
  compute_readers(change, readers, &Storage::is_exposed);
}

void prepare_change(Storage& storage, const Layout& layout, const Storage* exempt,
                    bool is_certain) {
  evaluate(storage);
  if (is_free_to_write(storage)) return;
  if (storage.is_observed) storage.observer.load()->before_write(storage);
  const Footprint written(storage.address(layout.offset), layout.shape, layout.strides,
                          storage.dtype);
  const Change change = {storage, written, exempt, is_certain};
  const OwnCancelsOnly readers_may_be_others;
  const bool has_aliases = storage.may_have_alias() && anyone_defers();
  thin_out_readers(change);
  settle_readers(change);
  if (has_aliases) settle_aliases(change);
  LockedGraph::wait_for_readers(has_aliases ? nullptr : &storage, written);
}

}  // namespace

void prepare_write(Storage& storage, const Layout& layout, const Storage* exempt) {
  prepare_change(storage, layout, exempt, true);
}

void write(Storage& storage, const Layout& layout, Input value, std::optional<Handle> name) {
  // The loop follows the destination's order in memory.
  const Dims axes = long_axes(layout.shape, memory_order(layout));
  const Dims extents = select(layout.shape, axes);
  const Strides strides = select(layout.strides, axes);
  if (value.kind != Step::Kind::constant) value.map.strides = select(value.map.strides, axes);
  evaluate(storage);
  const Destination destination = {storage, layout.offset, strides};

  std::unique_ptr<Node> node = copy_node(storage.device, extents, std::move(value));
  const Input& source = node->slots[0];
  const Footprint written(storage.address(layout.offset), extents, strides, storage.dtype);
  // A value that is not pending and does not overlap the destination needs no planning.
  if (!source.is_pending() && !(source.storage && written.may_overlap(source.footprint(extents)))) {
    prepare_write(storage, layout);
    return run_at_once(*node, destination);
  }
  // `result` is named before `name` is dropped, so that another thread's write to the value's
  // operands still finds a named reader, and waits for it.
  const Handle result = record_pending(storage.dtype, std::move(node));
  name.reset();
  prepare_write(storage, layout, &*result);
  if (evaluate_into(*result, destination)) return;
  // The value could not go straight to the destination, so it is stored and then copied.
  evaluate(*result);
  const Input computed = {
      .dtype = storage.dtype, .storage = Ref(*result), .map = {.strides = dense_strides(extents)}};
  run_at_once(*copy_node(storage.device, extents, computed), destination);
}

void expose(Storage& storage, const Layout& layout, bool is_for_writing) {
  evaluate(storage);
  ++storage.exposures;
  try {
    prepare_change(storage, layout, nullptr, is_for_writing);
  } catch (...) {
    conceal(storage);
    throw;
  }
}

void conceal(Storage& storage) noexcept { --storage.exposures; }

}  // namespace ndfuse::graph
