#include "graph/write.hpp"

#include "core/interruption.hpp"
#include "devices/launch.hpp"
#include "graph/deferral.hpp"
#include "graph/evaluate.hpp"
#include "graph/record.hpp"
#include "graph/snapshot.hpp"

namespace ndfuse::graph {
namespace {

/// With a reader of every element, no other thread can be writing any that a snapshot would copy.
bool is_read_whole(const Storage& storage) {
  const LockedGraph graph;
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

/// A write that is about to happen, or that a loan makes possible.
struct Change {
  Storage& storage;
  Footprint written;
  const Storage* exempt;
  /// If not, no reader may lose its values for it.
  bool is_certain;

  ContextState& writer() const { return devices::governor_for(*storage.context); }
};

/// Whether the readers now have a snapshot of the storage, as that is far cheaper than storing
/// them.
bool took_cheap_snapshot(const Change& change, const std::vector<Ref>& readers) {
  std::int64_t bytes = 0;
  ContextState* payer = &change.writer();
  for (const Ref& reader : readers) {
    bytes += std::min(reader->bytes(), no_limit - bytes);
    payer = &common_ancestor(*payer, *reader->context);
  }
  Storage& storage = change.storage;
  if (storage.size == 0 || !snapshots_are_cheaper(std::array{Ref(storage)}, bytes) ||
      !is_read_whole(storage)) {
    return false;
  }
  try {
    take_snapshot(storage, *payer);
  } catch (const MemoryLimitError&) {
    return false;
  }
  return true;
}

/// Only the writer's own limits may fail its write. A reader that another context's limit refuses
/// gets snapshots of what `is_changed` instead, paid for by the nearest context that contains both.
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

void settle_readers(const Change& change) {
  std::vector<Ref> readers = LockedGraph().named_readers(change.storage, change.written);
  drop(readers, change.exempt);
  if (readers.empty() || took_cheap_snapshot(change, readers)) return;
  compute_readers(change, readers,
                  [&](const Storage& source) { return &source == &change.storage; });
}

/// Exposed storage can be a second name for any memory, so its readers are found by address.
void settle_aliases(const Change& change) {
  std::vector<Ref> readers = LockedGraph().named_readers([&](const Input& input) {
    const bool aliases = input.storage->is_exposed() &&
                         change.written.may_overlap(input.footprint(input.reader->node->loop()));
    return aliases ? 1 : 0;
  });
  drop(readers, change.exempt);
  compute_readers(change, readers, &Storage::is_exposed);
}

void prepare_change(Storage& storage, const Layout& layout, const Storage* exempt,
                    bool is_certain) {
  evaluate(storage);
  if (storage.readers == 0 && !anyone_defers()) return;
  const Footprint written(storage.address(layout.offset), layout.shape, layout.strides,
                          storage.dtype);
  const Change change = {storage, written, exempt, is_certain};
  const OwnCancelsOnly readers_may_be_others;
  settle_readers(change);
  if (anyone_defers()) settle_aliases(change);
  LockedGraph().wait_for_readers(written);
}

}  // namespace

void prepare_write(Storage& storage, const Layout& layout, const Storage* exempt) {
  prepare_change(storage, layout, exempt, true);
}

void write(Storage& storage, const Layout& layout, Input value, std::optional<Handle> name) {
  const Dims axes = long_axes(layout.shape, memory_order(layout));
  const Dims extents = select(layout.shape, axes);
  const Strides strides = select(layout.strides, axes);
  if (value.kind != Step::Kind::constant) value.map.strides = select(value.map.strides, axes);
  evaluate(storage);
  const Destination destination = {storage, layout.offset, strides};

  std::unique_ptr<Node> node = copy_node(storage.device, extents, std::move(value));
  const Input& source = node->slots[0];
  const Footprint written(storage.address(layout.offset), extents, strides, storage.dtype);
  if (!source.is_pending() && !(source.storage && written.may_overlap(source.footprint(extents)))) {
    prepare_write(storage, layout);
    return run_at_once(*node, destination);
  }
  // The result takes over from `name`, so that other threads' writes to the operands still wait.
  const Handle result = record_pending(storage.dtype, std::move(node));
  name.reset();
  prepare_write(storage, layout, &*result);
  if (evaluate_into(*result, destination)) return;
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
