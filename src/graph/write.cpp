#include "graph/write.hpp"

#include "graph/evaluate.hpp"
#include "graph/record.hpp"
#include "graph/registry.hpp"

namespace ndfuse::graph {
namespace {

std::unique_ptr<Node> copy_node(Device device, Dims extents, Input source) {
  auto node = std::make_unique<Node>();
  node->device = device;
  node->extents = std::move(extents);
  node->slots[0] = std::move(source);
  node->arity = 1;
  return node;
}

std::unique_ptr<Node> copy_node(const Dims& extents, Storage& dense) {
  return copy_node(
      dense.device, extents,
      {.dtype = dense.dtype, .storage = Ref(dense), .map = {.strides = dense_strides(extents)}});
}

/// Whether giving the readers a copy of `storage` is far cheaper than storing them, as when a small
/// array changes under a named broadcast of it.
bool copy_is_cheaper(const Storage& storage, const std::vector<Ref>& readers) {
  constexpr std::int64_t saving = 4;
  if (storage.size == 0) return false;
  std::int64_t room = saving * storage.bytes();
  for (const Ref& reader : readers) room -= std::min(room, reader->bytes());
  // With a reader of every element, no other thread can be writing any of them.
  for (const Input* input = storage.first_reader; room == 0 && input != nullptr;
       input = input->next) {
    if (covers(input->reader->node->loop(), input->map.strides, storage.size)) return true;
  }
  return false;
}

void drop(std::vector<Ref>& refs, const Storage* storage) {
  std::erase_if(refs, [&](const Ref& ref) { return ref.get() == storage; });
}

void settle_readers(Storage& storage, const Footprint& written, const Storage* exempt) {
  std::vector<Ref> targets;
  std::optional<Handle> copy;
  {
    Registry registry;
    targets = registry.named_readers(storage, written);
    drop(targets, exempt);
    if (copy_is_cheaper(storage, targets)) {
      copy.emplace(this_context(), storage.device, storage.dtype, storage.size);
      auto node = copy_node(storage.size == 1 ? Dims() : Dims{storage.size}, storage);
      node->source_size = storage.size;
      targets = {Ref(**copy)};
      registry.interpose(storage, **copy, std::move(node));
    }
  }
  evaluate(targets);
}

/// Exposed storage can be a second name for any memory, so its readers are found by address.
void settle_aliases(const Footprint& written, const Storage* exempt) {
  std::vector<Ref> readers = Registry().named_readers([&](const Input& input) {
    const bool aliases = input.storage->is_exposed() &&
                         written.may_overlap(input.footprint(input.reader->node->loop()));
    return aliases ? 1 : 0;
  });
  drop(readers, exempt);
  evaluate(readers);
}

}  // namespace

void prepare_write(Storage& storage, const Layout& layout, const Storage* exempt) {
  evaluate(storage);
  if (storage.readers == 0 && !anyone_defers()) return;
  const Footprint written(storage.address(layout.offset), layout.shape, layout.strides,
                          storage.dtype);
  settle_readers(storage, written, exempt);
  if (anyone_defers()) settle_aliases(written, exempt);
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
  run_at_once(*copy_node(extents, *result), destination);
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
