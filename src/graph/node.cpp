#include "graph/node.hpp"

#include "graph/perishable.hpp"

namespace ndfuse::graph {

Dims Node::loop() const {
  Dims all = extents;
  for (const std::int64_t extent : reduced.extents) all.push_back(extent);
  return all;
}

int Node::add_leaf(Program& program, const Input& input, const IndexMap& map) {
  Step step = {.kind = input.kind, .dtype = input.dtype};
  if (input.kind == Step::Kind::constant) {
    step.constant = input.constant;
    return program.add(std::move(step));
  }
  step.strides = map.strides;
  step.offset = map.offset;
  // `explain` plans over storage that it only pretends is stored.
  if (input.kind == Step::Kind::load && !input.is_pending()) {
    require_intact(*input.storage);
    step.data = input.storage->address(std::exchange(step.offset, 0));
    step.blocks = input.storage->blocks.get();
    step.memory = input.storage->buffer.device_memory();
    program.touches_exposed = program.touches_exposed || input.storage->is_exposed();
  } else if (input.kind == Step::Kind::load) {
    step.data = reinterpret_cast<const std::byte*>(input.storage.get());
  }
  if (input.storage && input.storage->may_have_odd_bools()) step.dtype = uint8;
  return program.add_cast(input.dtype, program.add(std::move(step)));
}

std::unique_ptr<Node> copy_node(Device device, Dims extents, Input source) {
  auto node = std::make_unique<Node>();
  node->device = device;
  node->extents = std::move(extents);
  node->slots[0] = std::move(source);
  node->arity = 1;
  return node;
}

void Destination::aim(Program& program) const noexcept {
  program.stores.back().data = storage.address(offset);
  program.stores.back().memory = storage.buffer.device_memory();
  program.touches_exposed = program.touches_exposed || storage.is_exposed();
}

int Node::add_step(Program& program, DType dtype, std::array<int, 3> args) const {
  if (kind == Step::Kind::apply) return program.add_apply(op, args);
  if (kind == Step::Kind::cast) return program.add_cast(dtype, args[0]);
  return program.add({.kind = kind, .dtype = dtype, .reduction = reduction, .args = args});
}

}  // namespace ndfuse::graph
