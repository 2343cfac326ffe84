#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>

#include "core/profiler.hpp"
#include "graph/storage.hpp"
#include "ir/program.hpp"

namespace ndfuse::graph {

using ir::Binding;
using ir::Program;
using ir::ReducedAxes;
using ir::Step;

/// Which element of a storage belongs to each point of a loop.
struct IndexMap {
  std::int64_t offset = 0;
  Strides strides = {};

  friend bool operator==(const IndexMap&, const IndexMap&) = default;
};

/// An operand of a node: storage, a constant, or the index map's own values.
struct Input {
  Step::Kind kind = Step::Kind::load;
  DType dtype = bool_;
  Ref storage = {};
  IndexMap map = {};
  Cell constant = {};

  // The storage's list of readers, under the graph lock.
  Storage* reader = nullptr;
  Input* previous = nullptr;
  Input* next = nullptr;

  static Input of_constant(const Cell& value, DType dtype) {
    return {.kind = Step::Kind::constant, .dtype = dtype, .constant = value};
  }
  bool is_pending() const noexcept { return storage && storage->pending; }
  /// What it reads of its storage, which must be stored, in a node with this loop.
  Footprint footprint(const Dims& loop) const noexcept {
    return {storage->address(map.offset), loop, map.strides, dtype};
  }
};

/// How to compute a storage. Its result is dense in C order over `extents`, and its inputs' maps
/// are over `extents` and then `fold.extents`. None of those is 0 or 1.
struct Node {
  /// `apply`, `cast` (which also copies) or `reduce`.
  Step::Kind kind = Step::Kind::cast;
  Op op = Op::where;
  ops::Reduction reduction = ops::Reduction::sum;
  Device device;
  Dims extents;
  ReducedAxes reduced;
  std::array<Input, 3> slots;
  std::size_t arity = 0;

  // The rest is set by the graph, under its lock.

  /// Greater than that of any pending input.
  std::uint64_t serial = 0;
  /// At least the number of pending nodes in its expression.
  int weight = 1;
  /// The work of one element if nothing were stored, roughly, in additions.
  int cost = 0;
  /// The passes that computed it without storing it.
  int times_computed = 0;
  /// The most elements that any of the arrays beneath it has.
  std::int64_t source_size = 0;
  /// The resident fold whose results it is made from, element by element, if there is one.
  ReducedAxes origin;
  /// The thread that recorded it.
  const void* recorder = nullptr;
  /// The deferred scope in which it was recorded. Only to compare, as the node may outlive it.
  const void* deferral = nullptr;
  /// Whether it copies a storage so that the readers of that can outlast a change to it.
  bool is_snapshot = false;
  /// If this is set, the node has lost its inputs, and whatever needs its values throws this.
  std::exception_ptr failure;
  profiler::ScopePath scope;
  /// Scratch for walks.
  std::uint64_t mark = 0;
  std::int64_t tally = 0;
  // The list of all pending storage.
  Storage* older = nullptr;
  Storage* newer = nullptr;

  std::span<Input> inputs() noexcept { return std::span(slots).first(arity); }
  std::span<const Input> inputs() const noexcept { return std::span(slots).first(arity); }
  /// `extents`, then `fold.extents`.
  Dims loop() const;
  /// Whether broadcasting makes it far larger than what it is computed from.
  bool is_inflated() const noexcept { return product(extents) / 4 >= source_size; }

  /// Adds the step that reads a stored `input`, or a constant or position, through `map`.
  static int add_leaf(Program& program, const Input& input, const IndexMap& map);
  /// Adds this node's own step, given those of its inputs.
  int add_step(Program& program, DType dtype, std::array<int, 3> args) const;
};

/// A node that copies `source`, whose map is over `extents`.
std::unique_ptr<Node> copy_node(Device device, Dims extents, Input source);

/// Where in stored memory a node's result goes. The strides are over the node's extents.
struct Destination {
  Storage& storage;
  std::int64_t offset;
  Strides strides;

  /// Aims the program's last store here, leaving its strides as they are.
  void aim(Program& program) const noexcept;
};

}  // namespace ndfuse::graph
