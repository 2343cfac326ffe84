#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/dtype.hpp"
#include "core/layout.hpp"
#include "core/memory.hpp"
#include "elementwise/table.hpp"

namespace ndfuse::ir {

class CompressedBlocks;

/// How a reduction meets its elements. It follows from the operand's shape and strides alone, and
/// with them fixes the order of the arithmetic, so that fusion and threads cannot change the bits.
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

  static ReducedAxes of(const Dims& extents, std::size_t inner_rank);

  /// Whether steps of the same pass can use the results.
  bool is_resident() const noexcept { return style == Style::rows || style == Style::columns; }
  friend bool operator==(const ReducedAxes&, const ReducedAxes&) = default;
};

/// One value for each point of a program's loop.
struct Step {
  enum class Kind : std::uint8_t {
    /// `data[strides . point]`
    load,
    /// `strides . point + offset`, as int64
    position,
    constant,
    apply,
    cast,
    /// Over the program's reduced axes.
    reduce,
  };

  Kind kind = Kind::constant;
  DType dtype = bool_;
  Op op = Op::where;
  ops::Reduction reduction = ops::Reduction::sum;
  /// Earlier steps, then -1.
  std::array<int, 3> args = {-1, -1, -1};
  const std::byte* data = nullptr;
  std::int64_t offset = 0;
  Strides strides = {};
  Cell constant = {};
  /// The allocation that `data` is in, if that is one of ours on a GPU.
  DeviceMemory* memory = nullptr;
  /// What `data` is in, if that is compressed, which it can be on the host alone.
  const CompressedBlocks* blocks = nullptr;

  bool has_strides() const noexcept { return kind == Kind::load || kind == Kind::position; }

  friend bool operator==(const Step&, const Step&) = default;
};

/// Writes a step's values. Its strides on the reduced axes are either all zero or none.
struct Store {
  int step = 0;
  std::byte* data = nullptr;
  Strides strides = {};
  DeviceMemory* memory = nullptr;
};

/// One fused pass: a loop nest with no axis of length 0 or 1, and what to do at each point.
///
/// A store overlaps no load, with one exception: the store of the last step may have exactly a
/// load's address and strides.
struct Program {
  /// The kept axes, outermost first, then `fold.extents`.
  Dims extents;
  ReducedAxes reduced;
  std::vector<Step> steps;
  std::vector<Store> stores;
  Device device = {};
  /// Whether something other than ndfuse can write its memory, so that it must finish at once.
  bool touches_exposed = false;

  std::size_t kept_rank() const noexcept { return extents.size() - reduced.extents.size(); }
  /// The dtype that a step's kernel is chosen by.
  DType operand_dtype(const Step& step) const;
  /// Whether `strides` are zero on all reduced axes.
  bool is_per_result(const Strides& strides) const noexcept;
  /// The work at one point, in additions.
  int cost() const noexcept;

  /// The distinct bytes that it loads, with loads that overlap counted once.
  std::int64_t bytes_read() const;
  std::int64_t bytes_written() const noexcept;

  /// The strides of its steps and stores.
  std::vector<Strides*> all_strides();
  /// These merge the axes that every operand steps through evenly.
  void collapse_kept_axes();
  void collapse_reduced_axes();
  /// An axis that some operand would rather have innermost than the last.
  std::optional<std::int64_t> crosswise_axis() const;

  /// Each of these gives the index of the step, which is an earlier one if that is the same.
  int add(Step step);
  int add_cast(DType dtype, int arg);
  /// Half floats go through float32, and are rounded after the op.
  int add_apply(Op op, std::array<int, 3> args);
};

/// The steps' ops and reductions by name, such as "subtract, exp, sum".
std::string describe_ops(const Program& program);

}  // namespace ndfuse::ir

namespace ndfuse::devices {
using namespace ir;
}  // namespace ndfuse::devices
