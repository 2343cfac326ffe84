// A program is one fused loop, in the form that every back end takes. The planner emits it, and
// `Backend::run` runs it. Its steps say what to compute, and its bindings say on which data.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/block_lists.hpp"
#include "core/dtype.hpp"
#include "core/thread_lease.hpp"
#include "elementwise/table.hpp"
#include "ir/summary.hpp"

namespace ndfuse::ir {

class CompressedBlocks;

/// A function of the application's, which computes `count` adjacent elements from up to three runs.
using TileFunction = std::function<void(void* out, const void* const* in, std::size_t count)>;

/// The axes that a reduction removes, and the style in which it goes through them. Both follow from
/// the operand's shape and strides alone. They fix the order of the arithmetic, so that fusion and
/// threads cannot change the bits.
struct ReducedAxes {
  enum class Style : std::uint8_t {
    none,
    /// The reduced axes are innermost, and a whole row of them fits in cache.
    rows,
    /// The reduced axes are short, so the work is vectorised across the results.
    columns,
    /// Anything longer. The results exist only once the pass has ended.
    streamed,
  };

  /// The lengths of the reduced axes, outermost first.
  Dims extents = {};
  /// If streamed, how many of the kept axes lie inside the innermost reduced one.
  std::size_t inner_rank = 0;
  Style style = Style::none;

  /// Chooses the style. `inner_rank` is 0 if the operand's innermost axis is a reduced one.
  static ReducedAxes of(const Dims& extents, std::size_t inner_rank);

  /// Whether steps of the same pass can use the results.
  bool is_resident() const noexcept { return style == Style::rows || style == Style::columns; }
  friend bool operator==(const ReducedAxes&, const ReducedAxes&) = default;
};

/// One value for each point of a program's loop. A step is structure alone: the data that a load,
/// position or constant stands for is in its `Binding`.
struct Step {
  enum class Kind : std::uint8_t {
    /// `data[dot(strides, point)]`, where `point` holds the loop's index on each axis.
    load,
    /// `dot(strides, point) + offset`, as int64.
    position,
    constant,
    /// `op` of the steps `args`.
    apply,
    cast,
    /// `reduction` of the step `args[0]`, over the program's reduced axes.
    reduce,
    /// `function` of the steps `args`, on the CPU.
    call,
  };

  Kind kind = Kind::constant;
  DType dtype = bool_;
  Op op = Op::where;
  ops::Reduction reduction = ops::Reduction::sum;
  /// The indices of its operands, which are earlier steps. Unused ones are -1.
  std::array<int, 3> args = {-1, -1, -1};
  /// For a load, position or constant, the index of its binding among the program's inputs.
  int input = -1;
  const TileFunction* function = nullptr;

  bool has_strides() const noexcept { return kind == Kind::load || kind == Kind::position; }
  friend bool operator==(const Step&, const Step&) = default;
};

/// The data of one input or store of a program: all that may change from run to run while the same
/// compiled loop serves.
struct Binding {
  /// The first element. Null for a position or a constant.
  std::byte* data = nullptr;
  DType dtype = bool_;
  /// For a store, the index of the step whose values it writes. Inputs leave it 0.
  int step = 0;
  /// In elements, one for each axis of the loop. A constant has none.
  Strides strides = {};
  /// The value of a position at the first point.
  std::int64_t offset = 0;
  Cell constant = {};
  /// The GPU allocation that `data` is in, as in a `Region`.
  DeviceMemory* memory = nullptr;
  /// Set if `data` is an address in compressed elements, which exist on the host alone.
  const CompressedBlocks* blocks = nullptr;

  Footprint footprint(const Dims& extents) const noexcept {
    return {data, extents, strides, dtype};
  }
  friend bool operator==(const Binding&, const Binding&) = default;
};

/// One fused pass: a loop nest, and what to compute and store at each point of it. No axis has
/// length 0 or 1.
///
/// A store overlaps no load, with one exception: the store of the last step may have exactly a
/// load's address and strides.
struct Program {
  /// The structure, from which `ProgramKey` is made.
  ListedVector<Step> steps;

  // The bindings.
  /// The lengths of the loop's axes: the kept ones, outermost first, then `reduced.extents`.
  Dims extents;
  ReducedAxes reduced;
  ListedVector<Binding> inputs;
  /// A store's strides on the reduced axes are either all zero, or none of them is.
  ListedVector<Binding> stores;
  /// Whether another library can write its memory, so that it must finish before the call returns.
  bool touches_exposed = false;

  /// How many axes are not reduced.
  std::size_t kept_rank() const noexcept { return extents.size() - reduced.extents.size(); }
  /// The dtype that a step's kernel is chosen by.
  DType operand_dtype(const Step& step) const;
  /// Whether `strides` are zero on all reduced axes, so that there is one element for each result.
  bool is_per_result(const Strides& strides) const noexcept;
  /// The work at one point, in additions.
  int cost() const noexcept;
  /// Its size, from which its threads are chosen.
  Workload workload() const noexcept;
  Summary summary() const;

  /// The strides of its loads, positions and stores, for code that rearranges the axes.
  ListedVector<Strides*> all_strides();
  /// Merges the neighbouring kept axes that every operand steps through evenly.
  void collapse_kept_axes();
  /// Merges the neighbouring reduced axes that every operand steps through evenly.
  void collapse_reduced_axes();
  /// An axis along which some operand's elements are closer together than along the last axis, as
  /// in a transpose. A back end then works in blocks that span both axes.
  std::optional<std::int64_t> crosswise_axis() const;

  // Each `add` returns the index of the step. If an equal step exists, it is used again.

  int add(const Step& step);
  /// Adds a load, a position or a constant.
  int add_input(Step::Kind kind, Binding&& binding);
  int add_cast(DType dtype, int arg);
  /// Half floats go through float32, and are rounded after the op.
  int add_apply(Op op, std::array<int, 3> args);
  /// Reduces `terms` by elementwise steps: the first, then groups of four, each combined pairwise,
  /// and then the rest singly. `reduction` gives no position.
  int add_unrolled(ops::Reduction reduction, std::span<const int> terms);
};

}  // namespace ndfuse::ir
