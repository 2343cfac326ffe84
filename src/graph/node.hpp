// The nodes of the graph. A primitive makes a `Node` for each op, `record` adds it to the graph,
// and the planner later turns it into steps of a `Program`.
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

/// Which element of a storage belongs to each point of a loop. At point (i, j), that is element
/// `offset + i * strides[0] + j * strides[1]`. A stride of 0 broadcasts.
struct IndexMap {
  std::int64_t offset = 0;
  Strides strides = {};

  friend bool operator==(const IndexMap&, const IndexMap&) = default;
};

/// An operand of a node. By its `kind`, it is a `load` of `storage` through `map`, a `constant`, or
/// a `position`, whose values are the element numbers that `map` gives.
struct Input {
  Step::Kind kind = Step::Kind::load;
  DType dtype = bool_;
  Ref storage = {};
  IndexMap map = {};
  Cell constant = {};
  /// If it reads one slice of pending storage, how many such slices that has.
  std::int64_t slices = 1;

  // The graph sets the next three, under its lock.

  /// The pending storage whose node has this input.
  Storage* reader = nullptr;
  // Its neighbours in the list of inputs that read `storage`.
  Input* previous = nullptr;
  Input* next = nullptr;

  static Input of_constant(const Cell& value, DType dtype) {
    return {.kind = Step::Kind::constant, .dtype = dtype, .constant = value};
  }
  bool is_pending() const noexcept { return storage && storage->pending; }
  /// The bytes that it reads of its storage, which must be stored. `loop` is that of its node.
  Footprint footprint(const Dims& loop) const noexcept {
    return {storage->address(map.offset), loop, map.strides, dtype};
  }
};

/// How to compute a pending storage. The result is dense in C order over `extents`. The inputs'
/// maps are over `loop()`. No axis has length 0 or 1.
///
/// The nodes *beneath* a node are its pending inputs, their pending inputs, and so on. With the
/// node itself they make its *expression*.
struct Node : Listed {
  // With a constructor of its own, a new node is not first filled with zeros.
  Node() noexcept {}  // NOLINT(*-use-equals-default)

  /// `apply`, `cast` (which also copies), `reduce` or `call`.
  Step::Kind kind = Step::Kind::cast;
  Op op = Op::where;
  ops::Reduction reduction = ops::Reduction::sum;
  Device device;
  /// The lengths of the result's axes in their order in memory, outermost first. That need not be
  /// the order of the array's shape.
  Dims extents;
  ReducedAxes reduced;
  /// The first `arity` of them are its inputs.
  std::array<Input, 3> slots;
  std::size_t arity = 0;
  /// What a `call` calls.
  std::shared_ptr<const ir::TileFunction> function;
  /// Whether ops on it stay pending however short they are: see primitives/recurrence.hpp.
  bool stands_in = false;

  // The rest is set by the graph, under its lock.

  /// Orders nodes by age. It is greater than the serial of any pending input.
  std::uint64_t serial = 0;
  /// No node of its expression has a lower serial.
  std::uint64_t first_serial = 0;
  /// An upper bound on the number of nodes in its expression.
  int weight = 1;
  /// The most streamed reductions, itself included, of which each needs the one before.
  int streamed_depth = 0;
  /// Roughly the work, in additions, of computing one element through its whole expression.
  int cost = 0;
  /// How many passes have computed it without storing it.
  int times_computed = 0;
  /// Whether it was named, and near the top of an expression that grew too long. The program is
  /// then likely to go on from it, as from the state of a recurrence.
  bool is_at_cut = false;
  /// The most elements that any array it is computed from has, not counting the repeats of a
  /// broadcast. A reduction has its own size here, so that it is never inflated.
  std::int64_t source_size = 0;
  /// If it is a resident reduction, or is computed element by element from one, the axes which that
  /// reduces. They let the planner fuse the `/ n` of `x - sum(x) / n` before it meets the sum.
  ReducedAxes origin;
  /// Identifies the thread that recorded it.
  const void* recorder = nullptr;
  /// The deferred scope in which it was recorded, if any. It is only compared, never followed, as
  /// the node may outlive the scope.
  const void* deferral = nullptr;
  /// Whether a pass is writing it over one of its sources. No walk then goes beneath it.
  bool overwrites_input = false;
  /// Whether it is the copy that makes a snapshot: see snapshot.hpp.
  bool is_snapshot = false;
  /// Set by `LockedGraph::abandon`. The node has then lost its inputs, and whatever needs its
  /// values throws this.
  std::exception_ptr failure;
  /// The profiler's scope in which it was recorded.
  profiler::ScopePath scope;
  /// Scratch for walks of the graph, by which a walk knows the nodes that it has seen.
  std::uint64_t mark = 0;
  /// The total that `LockedGraph::named_readers` last gave it. Valid until the lock is released.
  std::int64_t tally = 0;
  /// Its place among the planner's entries, if the entry there is its own.
  std::size_t entry = 0;
  // Its neighbours in its shard's list of pending storage.
  Storage* older = nullptr;
  Storage* newer = nullptr;

  std::span<Input> inputs() noexcept { return std::span(slots).first(arity); }
  std::span<const Input> inputs() const noexcept { return std::span(slots).first(arity); }
  /// The lengths of its loop's axes: `extents`, then `reduced.extents`.
  Dims loop() const {
    Dims all = extents;
    for (const std::int64_t extent : reduced.extents) all.push_back(extent);
    return all;
  }
  /// Whether broadcasting makes it at least four times as large as what it is computed from.
  bool is_inflated() const noexcept { return product(extents) / 4 >= source_size; }

  /// Adds the step that reads `input` through `map`, and returns its index. `input` is stored, or
  /// is a constant or a position. Exposed bools get a cast, which makes them 0 or 1.
  static int add_leaf(Program& program, const Input& input, const IndexMap& map);
  /// Adds this node's own step, and returns its index. `args` are the steps of its inputs, and
  /// `dtype` is that of its storage.
  int add_step(Program& program, DType dtype, std::array<int, 3> args) const;
};

/// A node that copies `source`, whose map is over `extents`.
std::unique_ptr<Node> copy_node(Device device, Dims extents, Input source);

/// Where in stored memory a node's result goes. The strides are over the node's extents.
struct Destination {
  Storage& storage;
  std::int64_t offset;
  Strides strides;

  /// Points the program's last store at this memory. The store's strides stay as they are.
  void aim(Program& program) const noexcept;
};

}  // namespace ndfuse::graph
