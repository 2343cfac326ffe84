// Turns a node and its inputs into steps of a program, for the planner and for `run_at_once`.
#include "graph/node.hpp"

#include "graph/perishable.hpp"

namespace ndfuse::graph {

int Node::add_leaf(Program& program, const Input& input, const IndexMap& map) {
  if (input.kind == Step::Kind::constant)
    return program.add_input(input.kind, {.dtype = input.dtype, .constant = input.constant});
  if (input.kind == Step::Kind::position)
    return program.add_input(input.kind,
                             {.dtype = input.dtype, .strides = map.strides, .offset = map.offset});
  const Storage& storage = *input.storage;
  Binding load = {.dtype = storage.stored_dtype(), .strides = map.strides};
  if (input.is_pending()) {
    // Only `explain` loads pending storage. Its program never runs, but must tell operands apart.
    load.data = reinterpret_cast<std::byte*>(input.storage.get());
    load.offset = map.offset;
  } else {
    require_intact(storage);
    load.data = storage.address(map.offset);
    load.blocks = storage.blocks.get();
    load.memory = storage.buffer.device_memory();
    program.touches_exposed = program.touches_exposed || storage.is_exposed();
  }
  return program.add_cast(input.dtype, program.add_input(input.kind, std::move(load)));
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
  return program.add({.kind = kind,
                      .dtype = dtype,
                      .reduction = reduction,
                      .args = args,
                      .function = function.get()});
}

}  // namespace ndfuse::graph
