#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "devices/cpu/kernels/kernels.hpp"
#include "devices/cpu/tiles/tiling.hpp"
#include "devices/cpu/tiles/window.hpp"
#include "ir/program.hpp"

namespace ndfuse::devices::cpu {

/// A tile of a resident fold has two sizes of value: one for each element, and one for each result
/// of the fold. The latter lie in a single row, the line.
enum class Space : std::uint8_t { tile, line };

/// A program as the calls to make for each tile.
struct TileLoop {
  struct Value {
    std::int64_t item = 1;
    Space space = Space::tile;
    /// Whether it has one element for each row of its space.
    bool uniform = false;
    /// Whether it has one element for the whole loop, at `fixed`.
    const std::byte* fixed = nullptr;
    /// Whether its slot keeps its contents from tile to tile.
    bool keeps_slot = false;
    /// Whether it is expected to be used in place, and so not to touch its slot.
    bool in_place = false;
    /// Whether it is the only load of a compressed operand, and so may stay in the decoded block.
    bool in_block = false;
    /// Whether one machine call both makes it and has all its readers.
    bool local = false;
    int slot = -1;
  };

  struct Slot {
    std::int64_t item;
    Space space;
    bool touched;
    bool local;
  };

  /// A machine instruction, before it is bound to a tile.
  struct Operation {
    Opcode opcode;
    int value;
  };

  struct Call {
    enum class Kind : std::uint8_t {
      /// Points `out` at the tile in `window`, or gathers it.
      load,
      position,
      /// Points `out` at the tile in `window` if it can be computed there.
      aim,
      /// Repeats each element of a uniform value along its row.
      expand,
      kernel,
      machine,
      reduce,
      /// Scatters a value to `window`, unless it was computed there.
      store,
    };

    Kind kind;
    Space space = Space::tile;
    int out = -1;
    std::array<int, 3> args = {-1, -1, -1};
    int window = -1;
    std::int64_t offset = 0;
    ops::Kernel kernel = nullptr;
    const ReduceKernels* reducer = nullptr;
    Machine machine = nullptr;
    /// Whether a store, or a machine's result `out`, is to bypass the cache.
    bool streams = false;
    /// The work of one element, in additions, or 0 if the prefetcher is not to go along with it.
    int cost = 0;
    std::size_t code_begin = 0;
    std::size_t code_end = 0;
  };

  /// A streamed reduction: what it takes from each tile, and where its results go.
  struct Stream {
    const ReduceKernels* reducer;
    bool gives_position;
    /// Whether `arg` has the sum of each run of `short_row_bytes`, in place of the elements.
    bool by_runs;
    int arg;
    std::int64_t item;
    std::byte* out;
    std::int64_t out_item;
  };

  /// The program and the kernels must outlive the routine.
  TileLoop(const Program& program, const Grid& grid, const Kernels& kernels);

  /// Whether `value`, read from `space`, has one element for each row.
  bool is_uniform(int value, Space space) const noexcept {
    return values[value].uniform ||
           (values[value].space != space && style == ReducedAxes::Style::rows);
  }
  /// The bytes of scratch that one element of a tile keeps in the cache.
  std::int64_t bytes_per_element() const noexcept;

  const Kernels* kernels;
  ReducedAxes::Style style;
  /// The first are the program's steps, in order.
  std::vector<Value> values;
  std::vector<Slot> slots;
  std::vector<Window> windows;
  std::vector<Operation> code;
  std::vector<Call> calls;
  std::vector<Stream> streams;
  /// The windows whose next tile is worth fetching while this one is computed.
  std::vector<int> prefetched;
};

}  // namespace ndfuse::devices::cpu
