// Compiles a program's steps into a `TileLoop`, by their `Schedule`. The steps of a chain become
// one call of a generated loop, and each other step becomes one call of a kernel.
#include "devices/cpu/tiles/tile_loop.hpp"

#include <algorithm>
#include <optional>

#include "core/tuning.hpp"
#include "devices/cpu/tiles/prefetcher.hpp"
#include "devices/cpu/tiles/schedule.hpp"
#include "devices/cpu/tiles/slots.hpp"

namespace ndfuse::devices::cpu {
namespace {

using Call = TileLoop::Call;

/// First declares a value for each step, and a window for each operand in memory. Then it emits the
/// calls, phase by phase, with the stores last. A step's index is also its value's.
class Compiler {
 public:
  Compiler(const Program& program, const Grid& grid, const Schedule& schedule, TileLoop& loop)
      : program_(program),
        grid_(grid),
        schedule_(schedule),
        turns_(schedule.turns),
        loop_(loop),
        states_(program.steps.size()) {}

  void compile() {
    loop_.values.reserve(2 * program_.steps.size());
    loop_.calls.reserve(program_.steps.size() + (2 * program_.stores.size()));
    loop_.windows.reserve(program_.steps.size() + program_.stores.size());
    for (const Binding& store : program_.stores) ++states_[store.step].stores;
    for (int index = 0; index < std::ssize(program_.steps); ++index) declare(index);
    for (const Binding& store : program_.stores) declare(store);
    for (int phase = 0; phase < schedule_.phases; ++phase) {
      emit_chain(phase);
      for (int index = 0; index < std::ssize(program_.steps); ++index) {
        if (turns_[index].phase == phase) emit(index);
      }
    }
    loop_.calls.insert(loop_.calls.end(), stores_.begin(), stores_.end());
    prefetch_in_chain();
  }

 private:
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

  Space space_of(const Strides& strides) const {
    return program_.reduced.is_resident() && program_.is_per_result(strides) ? Space::line
                                                                             : Space::tile;
  }

  int add_window(const Binding& operand, std::int64_t item) {
    const Strides& strides = operand.strides;
    const bool line = space_of(strides) == Space::line;
    const Dims& kept =
        program_.reduced.style == ReducedAxes::Style::rows ? grid_.row_axes : grid_.col_axes;
    loop_.windows.emplace_back(
        operand.data, item, Walk(program_.extents, strides, line ? Dims() : grid_.row_axes, item),
        Walk(program_.extents, strides, line ? kept : grid_.col_axes, item), operand.blocks);
    return static_cast<int>(loop_.windows.size() - 1);
  }

  void declare(int index) {
    const Step& step = program_.steps[index];
    TileLoop::Value& declared = loop_.values.emplace_back(
        itemsize(step.dtype), turns_[index].is_in_line ? Space::line : Space::tile);
    if (step.kind == Step::Kind::constant)
      declared.fixed = program_.inputs[step.input].constant.bytes;
    if (step.has_strides()) {
      states_[index].window = add_window(program_.inputs[step.input],
                                         step.kind == Step::Kind::load ? declared.item : 1);
      if (step.kind == Step::Kind::load) bind_load(index);
    }
    declared.uniform = declared.uniform || declared.fixed != nullptr;
  }

  /// Decides how a tile gets at a load's elements, which depends on whether they are compressed.
  void bind_load(int index) {
    const Binding& load = program_.inputs[program_.steps[index].input];
    const Window& window = loop_.windows.back();
    TileLoop::Value& declared = value(index);
    const bool is_line_of_rows =
        declared.space == Space::line && program_.reduced.style == ReducedAxes::Style::rows;
    declared.uniform =
        window.cols().stands_still() ||
        (!is_line_of_rows && window.cols().inner_stride() == 0 && is_one_run(window));
    declared.keeps_slot = declared.uniform || window.cols().period() != 0 ||
                          (window.rows().period() != 0 && !grid_.row_axes.empty());
    // Whole rows that every tile reads again are better gathered once.
    const bool repeats = declared.keeps_slot && program_.reduced.style == ReducedAxes::Style::rows;
    const bool only_chains_read =
        turns_[index].readers == turns_[index].chain_readers && states_[index].stores == 0;
    if (load.blocks == nullptr && !repeats && only_chains_read) follow_steps(index, window);
    declared.in_place = declared.uniform || lies_as(window, declared);
    declared.has_one_row = repeats && only_chains_read && !declared.uniform &&
                           declared.space == Space::tile && window.rows().stands_still();

    if (load.blocks != nullptr) {
      declared.in_block = std::ranges::count(program_.inputs, load.blocks, &Binding::blocks) == 1;
      declared.in_place = declared.in_place && declared.in_block;
      return;
    }
    declared.always_in_place = declared.in_place && is_always_even(window, declared.space);
    if (window.cols().stands_still() && window.rows().stands_still()) declared.fixed = load.data;
    if (declared.keeps_slot) return;
    states_[index].skips_elements = window.reach_per_element() > window.item() &&
                                    window.cols().run_length(0) >= 512 && !declared.in_place;
    if ((declared.space == Space::tile || schedule_.unrolled_rows != 0) &&
        comes_from_memory(program_, load))
      loop_.prefetched.push_back(states_[index].window);
  }

  /// Whether the columns of every tile are evenly spaced in `window`.
  bool is_one_run(const Window& window) const {
    return window.cols().run_length(0) % grid_.col_span == 0;
  }

  /// Whether every tile's rows are evenly spaced in `window` too.
  bool is_always_even(const Window& window, Space space) const {
    const bool has_tile_cols =
        space == Space::tile || program_.reduced.style == ReducedAxes::Style::columns;
    return has_tile_cols && is_one_run(window) &&
           (space == Space::line || window.rows().run_length(0) % grid_.row_span == 0);
  }

  bool lies_as(const Window& window, const TileLoop::Value& declared) const {
    return window.cols().inner_stride() == declared.pitch() &&
           (window.cols().run_length(0) >= 32 || is_one_run(window));
  }

  /// Gives a value that only chains touch the spacing of `window`, if they can deal with that. A
  /// store must not skip elements.
  void follow_steps(int index, const Window& window) {
    const Step& step = program_.steps[index];
    TileLoop::Value& declared = value(index);
    const std::int64_t steps = window.cols().inner_stride() / declared.item;
    if (steps == 0 || std::abs(steps) * (is_complex(step.dtype) ? 2 : 1) > widest_step ||
        !is_one_run(window) || window.cols().run_length(0) < 32 ||
        (declared.space == Space::line && schedule_.unrolled_rows == 0))
      return;
    declared.is_interleaved = steps == schedule_.unrolled_rows && window.rows().is_even() &&
                              window.rows().inner_stride() == declared.item;
    if (declared.is_interleaved || step.kind == Step::Kind::load)
      declared.step = static_cast<int>(steps);
  }

  /// Plans a store. Where it can, the step is computed straight into the destination. A streamed
  /// reduction's store is left to `add_stream`.
  void declare(const Binding& store) {
    const Step& step = program_.steps[store.step];
    if (step.kind == Step::Kind::reduce && !program_.reduced.is_resident()) return;
    State& state = states_[store.step];
    const int window = add_window(store, itemsize(step.dtype));
    const Space space = space_of(store.strides);
    const bool bypasses =
        (space == Space::tile || schedule_.unrolled_rows != 0) && bypasses_cache(store);
    const bool can_aim =
        step.args[0] >= 0 && state.destination < 0 && space == value(store.step).space;
    if (can_aim && state.stores == 1 && schedule_.unrolled_rows != 0)
      follow_steps(store.step, loop_.windows.back());
    const bool copies_out =
        bypasses && !(can_aim && chain_can_stream(store.step, loop_.windows.back()));
    if (can_aim && !copies_out) {
      state.destination = window;
      state.streams = bypasses;
      value(store.step).in_place = lies_as(loop_.windows.back(), value(store.step));
      value(store.step).always_in_place =
          value(store.step).in_place && is_always_even(loop_.windows.back(), space);
    }
    stores_.push_back({.kind = Call::Kind::store,
                       .space = space,
                       .args = {store.step, -1, -1},
                       .window = window,
                       .streams = copies_out,
                       .cost = copies_out ? 1 : 0});
  }

  /// Whether a chain should write a step's result past the cache by itself. The rows must be long,
  /// as it writes one at a time, and part of a cache line cannot bypass the cache.
  bool chain_can_stream(int index, const Window& window) {
    const Schedule::Turn& turn = turns_[index];
    const std::int64_t row_bytes =
        product(select(program_.extents, grid_.col_axes)) * value(index).pitch();
    const auto has_sink = [&](const Step& step) {
      return is_sink(static_cast<int>(&step - program_.steps.data())) &&
             turns_[&step - program_.steps.data()].phase == turn.phase;
    };
    return turn.is_in_chain && turn.readers == turn.own_chain_readers &&
           states_[index].stores == 1 && lies_as(window, value(index)) &&
           (schedule_.unrolled_rows == 0 || turn.is_in_line || value(index).is_interleaved) &&
           value(index).item > 1 && row_bytes >= (row_bytes % cache_line == 0 ? 1024 : 8192) &&
           std::ranges::none_of(program_.steps, has_sink);
  }

  bool is_sink(int index) const {
    return turns_[index].is_in_chain && program_.steps[index].kind == Step::Kind::reduce &&
           schedule_.unrolled_rows == 0;
  }

  bool is_loaded(const Binding& store) const {
    return store.data != nullptr &&
           std::ranges::count(program_.inputs, store.data, &Binding::data) != 0;
  }

  bool bypasses_cache(const Binding& store) const {
    const std::int64_t bytes =
        distinct_size(program_.extents, store.strides) * itemsize(store.dtype);
    return bytes >= tuning.streaming_bytes && !is_loaded(store);
  }

  /// Emits the call for a load or a position, at its first use. Making it so late keeps fewer slots
  /// live at once.
  void prepare(int index) {
    const Step& step = program_.steps[index];
    if (!step.has_strides() || std::exchange(states_[index].ready, true) ||
        value(index).fixed != nullptr)
      return;
    loop_.calls.push_back(
        {.kind = step.kind == Step::Kind::load ? Call::Kind::load : Call::Kind::position,
         .space = value(index).space,
         .out = index,
         .window = states_[index].window,
         .offset = program_.inputs[step.input].offset,
         .cost = states_[index].skips_elements ? 1 : 0});
  }

  /// The value `index` as a kernel needs it, with an element at every position of `space`. A
  /// uniform value is expanded into a copy.
  int dense(int index, Space space) {
    prepare(index);
    if (!loop_.is_uniform(index, space)) return index;
    int& expanded = states_[index].expanded.at(static_cast<std::size_t>(space));
    if (expanded < 0) {
      expanded = static_cast<int>(loop_.values.size());
      loop_.values.push_back(
          {.item = value(index).item, .space = space, .keeps_slot = value(index).fixed != nullptr});
      loop_.calls.push_back(
          {.kind = Call::Kind::expand, .space = space, .out = expanded, .args = {index, -1, -1}});
    }
    return expanded;
  }

  void aim(int index) {
    if (states_[index].destination < 0) return;
    loop_.calls.push_back({.kind = Call::Kind::aim,
                           .space = value(index).space,
                           .out = index,
                           .window = states_[index].destination});
  }

  /// Emits the call of a step that is in no chain, or the one that finishes a sink.
  void emit(int index) {
    const Step& step = program_.steps[index];
    if (step.args[0] < 0 && states_[index].stores > 0) prepare(index);
    if (step.args[0] < 0 || turns_[index].is_skipped ||
        (turns_[index].is_in_chain && !is_sink(index)))
      return;
    aim(index);
    if (step.kind == Step::Kind::reduce) return emit_reduce(index);
    const DType dtype = program_.operand_dtype(step);
    Call call = {.kind = Call::Kind::kernel, .space = value(index).space, .out = index};
    call.kernel = step.kind == Step::Kind::cast ? loop_.kernels->elementwise.cast(step.dtype, dtype)
                                                : loop_.kernels->elementwise.op(step.op, dtype);
    call.cost = cost_of(step);
    for (std::size_t i = 0; i < 3 && step.args[i] >= 0; ++i)
      call.args[i] = dense(step.args[i], call.space);
    loop_.calls.push_back(call);
  }

  static int cost_of(const Step& step) {
    return step.kind == Step::Kind::apply ? ops::row(step.op).cost : 1;
  }

  const ReduceKernels* reducer_of(const Step& step) const {
    const Step& operand = program_.steps[step.args[0]];
    if (turns_[step.args[0]].is_skipped)
      return &loop_.kernels->widening_sums[index_of(program_.operand_dtype(operand))];
    return &loop_.kernels->reducer(step.reduction, operand.dtype);
  }

  void emit_reduce(int index) {
    const Step& step = program_.steps[index];
    const ReducedAxes& reduced = program_.reduced;
    const int given =
        turns_[step.args[0]].is_skipped ? program_.steps[step.args[0]].args[0] : step.args[0];
    const int arg = is_sink(index) ? states_[index].partial : dense(given, Space::tile);
    // A streamed sum of floats along the innermost axes is the sum of its runs' sums.
    const bool sums_by_runs = step.reduction == ops::Reduction::sum && is_real_float(step.dtype) &&
                              reduced.inner_rank == 0;
    if (!reduced.is_resident() && !sums_by_runs && !is_sink(index)) return add_stream(index, arg);
    const bool reads_tile = reduced.style != ReducedAxes::Style::columns && !is_sink(index);
    loop_.calls.push_back({.kind = Call::Kind::reduce,
                           .out = index,
                           .args = {arg, -1, -1},
                           .reducer = reducer_of(step),
                           .cost = reads_tile ? 1 : 0});
    add_stream(index, index);
  }

  /// If the reduction `index` is streamed, notes that it takes the value `arg` from each tile.
  void add_stream(int index, int arg) {
    const Step& step = program_.steps[index];
    for (const Binding& store : program_.stores) {
      if (store.step != index || program_.reduced.is_resident()) continue;
      value(index).in_place = true;
      const bool wants_true =
          step.reduction == ops::Reduction::max || step.reduction == ops::Reduction::argmax;
      loop_.streams.push_back({.reducer = reducer_of(step),
                               .gives_position = ops::gives_position(step.reduction),
                               .by_runs = arg == index,
                               .settled_by = program_.operand_dtype(step) == bool_
                                                 ? std::optional(wants_true)
                                                 : std::nullopt,
                               .arg = arg,
                               .item = value(arg).item,
                               .out = store.data,
                               .out_item = itemsize(step.dtype)});
    }
  }

  /// The step of the chain of `phase` that stands for the program's step `index`. If it has none
  /// yet, that is an input, and gets a port.
  int step_in(TileLoop::Generated& made, int phase, int index) {
    auto& [latest, own] = states_[index].in_chain;
    if (std::exchange(latest, phase) == phase) return own;
    prepare(index);
    const TileLoop::Value& input = value(index);
    const DType dtype = program_.steps[index].dtype;
    const Step load = {
        .kind = Step::Kind::load, .dtype = dtype, .input = static_cast<int>(made.values.size())};
    made.values.push_back(index);
    made.chain.ports.push_back({dtype, loop_.is_uniform(index, Space::tile) ? 0 : input.step,
                                input.fixed != nullptr, input.is_interleaved});
    own = static_cast<int>(made.chain.program.values.size());
    made.chain.program.values.push_back(
        {load, {}, is_same_in_all_rows(index) || input.fixed != nullptr});
    return own;
  }

  bool is_same_in_all_rows(int index) const {
    return schedule_.unrolled_rows == 0 || turns_[index].is_in_line;
  }

  void add_output(TileLoop::Generated& made, int index) {
    const Step& step = program_.steps[index];
    made.chain.program.outputs.push_back(
        {states_[index].in_chain.second, {}, is_same_in_all_rows(index)});
    if (is_sink(index)) {
      made.has_sinks = true;
      made.chain.ports.push_back({.dtype = step.dtype, .step = 0});
      made.values.push_back(states_[index].partial = static_cast<int>(loop_.values.size()));
      loop_.values.push_back({.item = schedule_.vector_bytes, .space = Space::runs});
      return;
    }
    aim(index);
    made.chain.ports.push_back({.dtype = step.dtype,
                                .step = value(index).step,
                                .is_interleaved = value(index).is_interleaved,
                                .bypasses_cache = states_[index].streams});
    made.values.push_back(index);
    const Binding& last = program_.stores.back();
    if (last.step == index && is_loaded(last)) made.chain.is_in_place = true;
  }

  /// Tells a chain what it can gain from if the rows are short, as they are in a distance.
  void fit_to_rows(TileLoop::Generated& made, int cost) const {
    constexpr std::int64_t most_vectors = 8;
    constexpr int most_work = 12;
    const std::int64_t cols = product(select(program_.extents, grid_.col_axes));
    if (program_.reduced.style != ReducedAxes::Style::rows || cols > most_vectors * made.lanes)
      return;
    made.chain.has_short_rows = true;
    if (!made.has_sinks || cols % made.lanes != 0 || cost > most_work) return;
    made.chain.row_vectors = static_cast<int>(cols / made.lanes);
    for (int port = 0; port < made.chain.input_count(); ++port) {
      const int index = made.values[port];
      if (program_.steps[index].kind != Step::Kind::load || loop_.is_uniform(index, Space::tile))
        continue;

      const Walk& rows = loop_.windows[states_[index].window].rows();
      made.chain.ports[port].repeats =
          rows.inner_stride() == 0 && rows.run_length(0) % grid_.row_span == 0;
    }
  }

  /// A loop that does all the reading of memory prefetches for itself, with no need to be cut up.
  void prefetch_in_chain() {
    const auto is_busy = [&](const Call& call) {
      return call.kind != Call::Kind::reduce && call.space == Space::tile && call.cost > 0;
    };
    if (loop_.generated.size() != 1 || std::ranges::count_if(loop_.calls, is_busy) != 1 ||
        grid_.crosswise)
      return;
    TileLoop::Generated& made = loop_.generated[0];
    for (int port = 0; port < made.chain.input_count(); ++port) {
      const int index = made.values[port];
      const bool is_one_stream =
          schedule_.unrolled_rows == 0 || turns_[index].is_in_line || value(index).is_interleaved;
      if (value(index).in_place && is_one_stream)
        made.chain.ports[port].is_prefetched =
            std::erase(loop_.prefetched, states_[index].window) != 0;
    }
  }

  void emit_chain(int phase) {
    const auto is_member = [&](int index) {
      return turns_[index].is_in_chain && turns_[index].phase == phase;
    };
    TileLoop::Generated made = {{.target = loop_.kernels->target,
                                 .vector_bytes = schedule_.vector_bytes,
                                 .unrolled_rows = schedule_.unrolled_rows}};
    int cost = 0;
    for (int index = 0; index < std::ssize(program_.steps); ++index) {
      if (!is_member(index)) continue;
      Step step = program_.steps[index];
      for (int& arg : step.args) arg = arg < 0 ? arg : step_in(made, phase, arg);
      states_[index].in_chain = {phase, static_cast<int>(made.chain.program.values.size())};
      made.chain.program.values.push_back({step, {}, is_same_in_all_rows(index)});
      cost += cost_of(step);
    }
    if (cost == 0) return;
    for (int index = 0; index < std::ssize(program_.steps); ++index) {
      const bool is_read_later =
          turns_[index].readers > turns_[index].own_chain_readers || states_[index].stores > 0;
      if (is_member(index) && is_read_later) add_output(made, index);
    }
    made.lanes = made.chain.lanes();
    fit_to_rows(made, cost);
    if (program_.reduced.style != ReducedAxes::Style::rows)
      loop_.least_width = std::max<std::int64_t>(loop_.least_width, made.lanes);
    // With no trip through the cache between them, two steps take about as long as one kernel.
    loop_.calls.push_back({.kind = Call::Kind::generated,
                           .cost = (cost + 1) / 2,
                           .index = static_cast<int>(loop_.generated.size())});
    loop_.generated.push_back(std::move(made));
  }

  const Program& program_;
  const Grid& grid_;
  const Schedule& schedule_;
  const std::vector<Schedule::Turn>& turns_;
  TileLoop& loop_;
  std::vector<State> states_;
  std::vector<Call> stores_;
};

}  // namespace

TileLoop::TileLoop(const Program& program, const Grid& grid, const Kernels& kernels, bool generates)
    : kernels(&kernels), style(program.reduced.style) {
  const Schedule schedule(program, kernels.target, generates);
  Compiler(program, grid, schedule, *this).compile();
  assign_slots(*this);
}

bool TileLoop::generate() {
  return std::ranges::all_of(generated, [&](Generated& each) {
    return (each.code = loop_for(each.chain, *kernels)) != nullptr;
  });
}

std::int64_t TileLoop::most_elements() const noexcept {
  constexpr std::int64_t most_scratch = std::int64_t{128} << 10U;
  std::int64_t total = 1;
  for (const Slot& slot : slots)
    total += slot.space == Space::tile && !slot.is_narrow ? slot.item : 0;
  return most_scratch / total;
}

std::int64_t TileLoop::bytes_per_element() const noexcept {
  std::int64_t total = 0;
  for (const Slot& slot : slots) {
    if (slot.touched && slot.space == Space::tile) total += slot.item;
  }
  return total;
}

}  // namespace ndfuse::devices::cpu
