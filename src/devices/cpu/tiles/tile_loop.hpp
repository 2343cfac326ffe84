// A program, compiled for the CPU into a list of calls to make for each tile. Every thread's
// `Worker` interprets it. It reaches addresses and scalars through the program's bindings, so it
// serves again when only those change.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "devices/cpu/codegen/chain.hpp"
#include "devices/cpu/tiles/tiling.hpp"
#include "devices/cpu/tiles/window.hpp"
#include "ir/program.hpp"

namespace ndfuse::devices::cpu {

/// The size of a value. One in the `tile` has an element for each point of the tile. With a
/// resident reduction there is also the `line`: a single row, with an element for each of the
/// tile's results. A sink's partial results are in `runs`, which has a vector for each run.
enum class Space : std::uint8_t { tile, line, runs };

/// The calls to make for each tile, and what they work on. They refer to values and windows by
/// index, with -1 for none.
struct TileLoop {
  /// The elements that one step has in one tile.
  struct Value {
    /// The bytes of one element.
    std::int64_t item = 1;
    Space space = Space::tile;
    /// Whether it has one element for each row of its space.
    bool uniform = false;
    /// If the value is one element for the whole loop, as a constant is, its binding. Otherwise
    /// null.
    const Binding* fixed = nullptr;
    /// Whether it has a slot to itself, so that what one tile gathered can serve the next too.
    bool keeps_slot = false;
    /// Whether it is expected to be used where it lies, and so to leave its slot out of the cache.
    bool in_place = false;
    /// Whether that is certain of every tile but a narrow one, so that its slot can be small.
    bool always_in_place = false;
    /// Whether it is the only load of a compressed operand, and so may stay in the decoded block.
    bool in_block = false;
    /// Whether all rows are the same, and only one of them is gathered.
    bool has_one_row = false;
    /// As in a `Port`. Only a value that no kernel touches has other than adjacent elements.
    int step = 1;
    bool is_interleaved = false;
    int slot = -1;

    std::int64_t pitch() const noexcept { return step * item; }
    /// Where the one element is, if it is `fixed`.
    std::byte* element() const noexcept {
      return fixed->data != nullptr ? fixed->data : const_cast<std::byte*>(fixed->constant.bytes);
    }
  };

  /// Room in each thread's scratch for one value at a time.
  struct Slot {
    std::int64_t item;
    Space space;
    /// Whether some value is expected to use it, so that it takes room in the cache.
    bool touched;
    /// Whether it has room for only `least_width` columns.
    bool is_narrow;
  };

  /// A chain, and the value at each of its ports.
  struct Generated {
    Chain chain;
    std::vector<int> values = {};
    bool has_sinks = false;
    int lanes = 0;
    std::shared_ptr<const GeneratedLoop> code = nullptr;
    /// Of a grouped chain: whether some rows fill no group, and the code that takes those singly.
    bool has_rest = false;
    std::shared_ptr<const GeneratedLoop> code_for_rest = nullptr;
  };

  struct Call {
    enum class Kind : std::uint8_t {
      /// Points `out` at the tile in `window`, or gathers it.
      load,
      /// Writes the int64 elements of a position step to `out`.
      position,
      /// Points `out` at the tile in a store's `window` if it can be computed there, to save a
      /// copy.
      aim,
      /// Repeats each element of a uniform value along its row.
      expand,
      /// Runs one op or cast.
      kernel,
      /// Runs the loop `generated[index]`.
      generated,
      /// Reduces the tile's rows or columns, or for a `Stream` that is `by_runs`, its runs. After a
      /// sink, it combines the partial results instead.
      reduce,
      /// Scatters a value to `window`, unless it was computed there.
      store,
    };

    Kind kind;
    Space space = Space::tile;
    int out = -1;
    std::array<int, 3> args = {-1, -1, -1};
    int window = -1;
    /// A position's value at the loop's first point.
    std::int64_t offset = 0;
    ops::Kernel kernel = nullptr;
    const ReduceKernels* reducer = nullptr;
    /// Whether a store is to bypass the cache.
    bool streams = false;
    /// The work of one element, in additions, or 0 if the prefetcher is not to go along with it.
    int cost = 0;
    int index = -1;
    /// What is called in place of a kernel.
    const ir::TileFunction* function = nullptr;
  };

  /// A streamed reduction: what it takes from each tile, and where its results go.
  struct Stream {
    /// What the value `arg` has: the tile's elements, a result for each `short_row_bytes` of them,
    /// or a row for each group of rows, and for each row after the last group.
    enum class Takes : std::uint8_t { elements, runs, groups };

    const ReduceKernels* reducer;
    bool gives_position;
    Takes takes;
    /// For an extreme of bools, the value after which nothing can change the result.
    std::optional<bool> settled_by;
    int arg;
    std::int64_t item;
    const Binding* store;
    std::int64_t out_item;

    bool by_runs() const noexcept { return takes == Takes::runs; }
    bool by_elements() const noexcept { return takes == Takes::elements; }
  };

  /// The program and the kernels must outlive the loop. Unless it `generates`, it has no chains.
  TileLoop(const Program& program, const Grid& grid, const Kernels& kernels, bool generates);

  /// Gets the code of its chains. If that fails, the loop cannot be run.
  bool generate();

  /// Whether `value`, read from `space`, has one element for each row. In the style of rows, a
  /// value of the line does when it is read from the tile.
  bool is_uniform(int value, Space space) const noexcept {
    return values[value].uniform ||
           (values[value].space != space && style == ReducedAxes::Style::rows);
  }
  /// The bytes of scratch that one element of a tile keeps in the cache.
  std::int64_t bytes_per_element() const noexcept;
  /// The most elements that a tile should have, lest a thread's scratch strain a small budget.
  std::int64_t most_elements() const noexcept;

  const Kernels* kernels;
  ReducedAxes::Style style;
  /// Generated loops need room for this many columns, so narrower tiles are padded in scratch.
  std::int64_t least_width = 1;
  /// One for each of the program's steps, in order, and then those that sinks and `expand` make.
  std::vector<Value> values;
  std::vector<Slot> slots;
  std::vector<Window> windows;
  std::vector<Generated> generated;
  std::vector<Call> calls;
  std::vector<Stream> streams;
  /// The windows whose next tile is worth fetching while this one is computed.
  std::vector<int> prefetched;
};

}  // namespace ndfuse::devices::cpu
