// Compiles a program's steps into a `TileLoop`, by their `Schedule`. The steps of a chain become
// one call of a generated loop, and each other step becomes one call of a kernel.
#pragma once

#include "devices/cpu/tiles/schedule.hpp"
#include "devices/cpu/tiles/tile_loop.hpp"

namespace ndfuse::devices::cpu {

/// First declares a value for each step, and a window for each operand in memory. Then it emits the
/// calls, phase by phase, with the stores last. A step's index is also its value's.
class TileCompiler {
 public:
  TileCompiler(const Program& program, const Grid& grid, const Schedule& schedule, TileLoop& loop)
      : program_(program),
        grid_(grid),
        schedule_(schedule),
        turns_(schedule.turns),
        loop_(loop),
        states_(program.steps.size()) {}

  void compile();

 private:
  using Call = TileLoop::Call;

  /// What the compiler knows of one step.
  struct State {
    int stores = 0;
    int window = -1;
    /// The window of the store that it is computed straight into.
    int destination = -1;
    /// Whether its chain writes it to `destination` past the cache.
    bool streams = false;
    /// Whether a load's or a position's call has been emitted.
    bool ready = false;
    /// Whether it is a load that gathers long runs of elements that are near, but not adjacent.
    bool skips_elements = false;
    /// For the tile and the line, the copy of it that `dense` has made, if any.
    std::array<int, 2> expanded = {-1, -1};
    /// If it is a sink, the value that has its partial results.
    int partial = -1;
    /// The latest phase whose chain has it, and its index among that chain's steps.
    std::pair<int, int> in_chain = {-1, -1};
  };

  TileLoop::Value& value(int index) { return loop_.values[index]; }

  Space space_of(const Strides& strides) const;
  int add_window(const Binding& operand, std::int64_t item);
  void declare(int index);

  /// Decides how a tile gets at a load's elements, which depends on whether they are compressed.
  void bind_load(int index);

  /// Whether the columns of every tile are evenly spaced in `window`.
  bool is_one_run(const Window& window) const;

  /// Whether every tile's rows are evenly spaced in `window` too.
  bool is_always_even(const Window& window, Space space) const;
  bool lies_as(const Window& window, const TileLoop::Value& declared) const;

  /// Gives a value that only chains touch the spacing of `window`, if they can deal with that. A
  /// store must not skip elements.
  void follow_steps(int index, const Window& window);

  /// Plans a store. Where it can, the step is computed straight into the destination. A streamed
  /// reduction's store is left to `add_stream`.
  void declare(const Binding& store);

  /// Whether a chain should write a step's result past the cache by itself. The rows must be long,
  /// as it writes one at a time, and part of a cache line cannot bypass the cache.
  bool chain_can_stream(int index, const Window& window);
  bool is_sink(int index) const;
  bool is_loaded(const Binding& store) const;
  bool bypasses_cache(const Binding& store) const;

  /// Emits the call for a load or a position, at its first use. Making it so late keeps fewer slots
  /// live at once.
  void prepare(int index);

  /// The value `index` as a kernel needs it, with an element at every position of `space`. A
  /// uniform value is expanded into a copy.
  int dense(int index, Space space);
  void aim(int index);

  /// Emits the call of a step that is in no chain, or the one that finishes a sink.
  void emit(int index);
  static int cost_of(const Step& step);
  const ReduceKernels* reducer_of(const Step& step) const;
  void emit_reduce(int index);

  /// If the reduction `index` is streamed, notes that it takes the value `arg` from each tile.
  void add_stream(int index, int arg, TileLoop::Stream::Takes takes);

  // The rest builds chains, and is in chains.cpp.

  /// The step of the chain of `phase` that stands for the program's step `index`. If it has none
  /// yet, that is an input, and gets a port.
  int step_in(TileLoop::Generated& made, int phase, int index);
  bool is_same_in_all_rows(int index) const;
  void add_output(TileLoop::Generated& made, int index);

  /// Tells a chain what it can gain from if the rows are short, as they are in a distance.
  void fit_to_rows(TileLoop::Generated& made, int cost) const;

  /// A loop that does all the reading of memory prefetches for itself, with no need to be cut up.
  void prefetch_in_chain();
  void emit_chain(int phase);

  const Program& program_;
  const Grid& grid_;
  const Schedule& schedule_;
  const std::vector<Schedule::Turn>& turns_;
  TileLoop& loop_;
  std::vector<State> states_;
  std::vector<Call> stores_;
};

}  // namespace ndfuse::devices::cpu
