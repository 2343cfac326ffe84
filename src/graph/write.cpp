#include "graph/write.hpp"

#include "core/interruption.hpp"
#include "graph/deferral.hpp"
#include "graph/evaluate.hpp"
#include "graph/record.hpp"
#include "graph/snapshot.hpp"
#include "runtime/pass.hpp"

namespace ndfuse::graph {
namespace {

/// With a reader of every element, no other thread can be writing any that a snapshot would copy.
bool is_read_whole(const Storage& storage) {
  const Registry registry;
  for (const Input* input = storage.first_reader; input != nullptr; input = input->next) {
    if (covers(input->reader->node->loop(), input->map.strides, storage.size)) return true;
  }
  return false;
}

/// Whether the readers now have a snapshot of `storage`, as that is far cheaper than storing them.
bool took_cheap_snapshot(Storage& storage, const std::vector<Ref>& readers) {
  std::int64_t bytes = 0;
  for (const Ref& reader : readers) bytes += std::min(reader->bytes(), no_limit - bytes);
  if (storage.size == 0 || !snapshots_are_cheaper(std::array{Ref(storage)}, bytes) ||
      !is_read_whole(storage)) {
    return false;
  }
  try {
    take_snapshot(storage, this_context());
  } catch (const MemoryLimitError&) {
    return false;
  }
  return true;
}

ContextState& common_ancestor(ContextState& a, const ContextState& b) {
  ContextState* at = &a;
  while (!b.is_within(*at) && at->parent) at = at->parent.get();
  return *at;
}

/// Computes the readers of what `writer` is about to `change`. Only the writer's own limits may
/// fail its write. A reader that another context's limit refuses gets a snapshot instead, paid for
/// by the nearest context that has both inside it.
void compute_readers(const std::vector<Ref>& readers, ContextState& writer,
                     const StorageTest& change) {
  for (const auto& [reader, refusal] : evaluate_what_fits(readers)) {
    if (!refusal.is_outside(writer)) std::rethrow_exception(refusal.error);
    detach(*reader, change, common_ancestor(writer, *reader->context));
  }
}

void drop(std::vector<Ref>& refs, const Storage* storage) {
  std::erase_if(refs, [&](const Ref& ref) { return ref.get() == storage; });
}

void settle_readers(Storage& storage, const Footprint& written, const Storage* exempt) {
  std::vector<Ref> readers = Registry().named_readers(storage, written);
  drop(readers, exempt);
  if (readers.empty() || took_cheap_snapshot(storage, readers)) return;
  compute_readers(readers, runtime::governor_for(*storage.context),
                  [&](const Storage& source) { return &source == &storage; });
}

/// Exposed storage can be a second name for any memory, so its readers are found by address.
void settle_aliases(const Storage& storage, const Footprint& written, const Storage* exempt) {
  std::vector<Ref> readers = Registry().named_readers([&](const Input& input) {
    const bool aliases = input.storage->is_exposed() &&
                         written.may_overlap(input.footprint(input.reader->node->loop()));
    return aliases ? 1 : 0;
  });
  drop(readers, exempt);
  compute_readers(readers, runtime::governor_for(*storage.context), &Storage::is_exposed);
}

}  // namespace

void prepare_write(Storage& storage, const Layout& layout, const Storage* exempt) {
  evaluate(storage);
  if (storage.readers == 0 && !anyone_defers()) return;
  const Footprint written(storage.address(layout.offset), layout.shape, layout.strides,
                          storage.dtype);
  const OwnCancelsOnly readers_may_be_others;
  settle_readers(storage, written, exempt);
  if (anyone_defers()) settle_aliases(storage, written, exempt);
  Registry().wait_for_readers(written);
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

void expose(Storage& storage, const Layout& layout) {
  evaluate(storage);
  ++storage.exposures;
  try {
    prepare_write(storage, layout);
  } catch (...) {
    conceal(storage);
    throw;
  }
}

void conceal(Storage& storage) noexcept { --storage.exposures; }

}  // namespace ndfuse::graph
