// Compiles a program's steps into a `TileLoop`. Consecutive cheap float steps become one chain for
// the register machine, and each other step becomes one call of a kernel.
#include "devices/cpu/tiles/tile_loop.hpp"

#include <algorithm>
#include <optional>

#include "core/tuning.hpp"
#include "devices/cpu/tiles/prefetcher.hpp"
#include "devices/cpu/tiles/slots.hpp"

namespace ndfuse::devices::cpu {
namespace {

using Call = TileLoop::Call;

/// An op's instructions, with the accumulator as its first operand and as its second.
struct Opcodes {
  Opcode plain;
  Opcode reversed;
};

/// Empty if the register machine cannot do the step.
std::optional<Opcodes> opcodes_for(const Step& step) {
  if (step.kind != Step::Kind::apply || (step.dtype != float32 && step.dtype != float64)) return {};
  switch (step.op) {
    case Op::add: return Opcodes{Opcode::add, Opcode::add};
    case Op::multiply: return Opcodes{Opcode::multiply, Opcode::multiply};
    case Op::subtract: return Opcodes{Opcode::subtract, Opcode::subtract_reversed};
    case Op::divide: return Opcodes{Opcode::divide, Opcode::divide_reversed};
    case Op::maximum: return Opcodes{Opcode::maximum, Opcode::maximum_reversed};
    case Op::minimum: return Opcodes{Opcode::minimum, Opcode::minimum_reversed};
    case Op::square: return Opcodes{Opcode::square, Opcode::square};
    case Op::negative: return Opcodes{Opcode::negative, Opcode::negative};
    case Op::abs: return Opcodes{Opcode::abs, Opcode::abs};
    case Op::sqrt: return Opcodes{Opcode::sqrt, Opcode::sqrt};
    default: return {};
  }
}

/// First declares a value for each step, and a window for each operand in memory. Then it emits the
/// calls in the order of the steps, with the stores last. A step's index is also its value's.
class Compiler {
 public:
  Compiler(const Program& program, const Grid& grid, TileLoop& loop)
      : program_(program), grid_(grid), loop_(loop), states_(program.steps.size()) {}

  void compile() {
    loop_.values.reserve(2 * program_.steps.size());
    loop_.calls.reserve(program_.steps.size() + (2 * program_.stores.size()));
    loop_.windows.reserve(program_.steps.size() + program_.stores.size());
    for (const Step& step : program_.steps) declare(step);
    for (const Binding& store : program_.stores) declare(store);
    for (int index = 0; index < std::ssize(program_.steps); ++index) emit(index);
    close_run();
    loop_.calls.insert(loop_.calls.end(), stores_.begin(), stores_.end());
  }

 private:
  /// What the compiler knows of one step.
  struct State {
    /// How many reads of the step, by later steps and by stores, are still to be emitted.
    int uses = 0;
    int window = -1;
    /// The window of the store that it is computed straight into.
    int destination = -1;
    /// Whether the register machine writes it to `destination` past the cache.
    bool streams = false;
    /// Whether its value has been emitted.
    bool ready = false;
    /// Whether it is a cast that is left out: see `only_widens`.
    bool is_skipped = false;
    /// Whether it is a load that gathers long runs of elements that are near, but not adjacent.
    bool skips_elements = false;
    /// For each `Space`, the copy of it that `dense` has made, if any.
    std::array<int, 2> expanded = {-1, -1};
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

  void declare(const Step& step) {
    State& state = states_[loop_.values.size()];
    TileLoop::Value declared = {
        .item = itemsize(step.dtype),
        .space = program_.reduced.is_resident() ? Space::line : Space::tile};
    for (const int arg : step.args) {
      if (arg < 0) continue;
      ++states_[arg].uses;
      if (step.kind != Step::Kind::reduce)
        declared.space = std::min(declared.space, value(arg).space);
    }
    if (step.kind == Step::Kind::constant)
      declared.fixed = program_.inputs[step.input].constant.bytes;
    if (step.has_strides()) {
      const Binding& input = program_.inputs[step.input];
      declared.space = space_of(input.strides);
      state.window = add_window(input, step.kind == Step::Kind::load ? declared.item : 1);
      if (step.kind == Step::Kind::load) bind_load(input, declared, state);
    }
    declared.uniform = declared.uniform || declared.fixed != nullptr;
    loop_.values.push_back(declared);
  }

  /// Decides how a tile gets at a load's elements, which depends on whether they are compressed.
  void bind_load(const Binding& load, TileLoop::Value& declared, State& state) {
    const Window& window = loop_.windows.back();
    declared.uniform = window.cols().stands_still();
    declared.keeps_slot = declared.uniform || window.cols().period() != 0 ||
                          (window.rows().period() != 0 && !grid_.row_axes.empty());
    declared.in_place = declared.uniform || is_contiguous(window);
    if (load.blocks != nullptr) {
      declared.in_block = std::ranges::count(program_.inputs, load.blocks, &Binding::blocks) == 1;
      declared.in_place = declared.in_place && declared.in_block;
      return;
    }
    if (declared.uniform && window.rows().stands_still()) declared.fixed = load.data;
    if (declared.keeps_slot) return;
    state.skips_elements =
        window.reach_per_element() > window.item() && window.cols().run_length(0) >= 512;
    if (declared.space == Space::tile && comes_from_memory(program_, load))
      loop_.prefetched.push_back(state.window);
  }

  bool is_contiguous(const Window& window) const {
    return window.cols().inner_stride() == window.item() && window.cols().run_length(0) >= 32;
  }

  /// Plans a store. Where it can, the step is computed straight into the destination. A streamed
  /// reduction's store is left to `add_stream`.
  void declare(const Binding& store) {
    const Step& step = program_.steps[store.step];
    if (step.kind == Step::Kind::reduce && !program_.reduced.is_resident()) return;
    State& state = states_[store.step];
    const int window = add_window(store, itemsize(step.dtype));
    const Space space = space_of(store.strides);
    const bool computed = step.kind != Step::Kind::load && step.kind != Step::Kind::constant &&
                          step.kind != Step::Kind::position;
    const bool bypasses = space == Space::tile && bypasses_cache(store);
    const bool copies_out = bypasses && (state.uses > 0 || !machine_can_stream(step));
    if (computed && state.destination < 0 && space == value(store.step).space && !copies_out) {
      state.destination = window;
      value(store.step).in_place = is_contiguous(loop_.windows.back());
      state.streams = bypasses;
    } else {
      state.streams = false;
    }
    ++state.uses;
    stores_.push_back({.kind = Call::Kind::store,
                       .space = space,
                       .args = {store.step, -1, -1},
                       .window = window,
                       .streams = copies_out,
                       .cost = copies_out ? 1 : 0});
  }

  /// Whether the register machine should write a step's result past the cache by itself. The rows
  /// must be long, as it writes one at a time, and part of a cache line cannot bypass the cache.
  bool machine_can_stream(const Step& step) const {
    const std::int64_t row_bytes =
        product(select(program_.extents, grid_.col_axes)) * itemsize(step.dtype);
    return opcodes_for(step) && row_bytes >= (row_bytes % cache_line == 0 ? 1024 : 8192);
  }

  bool bypasses_cache(const Binding& store) const {
    const std::int64_t bytes =
        distinct_size(program_.extents, store.strides) * itemsize(store.dtype);
    const auto is_read = [&](const Binding& load) { return load.data == store.data; };
    return bytes >= tuning.streaming_bytes && std::ranges::none_of(program_.inputs, is_read);
  }

  /// Emits the call for a load or a position, at its first use. Making it so late keeps fewer slots
  /// live at once.
  void prepare(int index) {
    const Step& step = program_.steps[index];
    if (std::exchange(states_[index].ready, true) || value(index).fixed != nullptr) return;
    loop_.calls.push_back(
        {.kind = step.kind == Step::Kind::load ? Call::Kind::load : Call::Kind::position,
         .space = value(index).space,
         .out = index,
         .window = states_[index].window,
         .offset = program_.inputs[step.input].offset,
         .cost = states_[index].skips_elements ? 1 : 0});
  }

  /// The value `index` as a kernel needs it, with an element at every position of `space`. A
  /// uniform value is expanded into a copy. This counts as one use.
  int dense(int index, Space space) {
    prepare(index);
    --states_[index].uses;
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

  void emit(int index) {
    const Step& step = program_.steps[index];
    states_[index].is_skipped = only_widens(index);
    if (only_selects(index) || states_[index].is_skipped) return;
    if (step.args[0] < 0) {
      const auto is_stored = [&](const Call& store) { return store.args[0] == index; };
      if (std::ranges::any_of(stores_, is_stored)) prepare(index);
      return;
    }
    states_[index].ready = true;
    const Space space = value(index).space;
    if (const int window = states_[index].destination; window >= 0) {
      loop_.calls.push_back(
          {.kind = Call::Kind::aim, .space = space, .out = index, .window = window});
    }
    const DType dtype = program_.operand_dtype(step);
    if (const auto opcodes = opcodes_for(step); opcodes && dtype == step.dtype) {
      return emit_instructions(index, *opcodes);
    }
    if (step.kind == Step::Kind::apply && step.op == Op::where && only_selects(step.args[0])) {
      return emit_select(index);
    }
    if (sums_accumulator(step)) {
      close_run(index);
      return add_stream(index, index);
    }
    close_run();
    if (step.kind == Step::Kind::reduce) return emit_reduce(index);
    Call call = {.kind = Call::Kind::kernel, .space = space, .out = index};
    call.kernel = step.kind == Step::Kind::cast ? loop_.kernels->elementwise.cast(step.dtype, dtype)
                                                : loop_.kernels->elementwise.op(step.op, dtype);
    call.cost = step.kind == Step::Kind::apply ? ops::row(step.op).cost : 1;
    for (std::size_t i = 0; i < 3 && step.args[i] >= 0; ++i)
      call.args[i] = dense(step.args[i], space);
    loop_.calls.push_back(call);
  }

  static bool sums_floats(const Step& step) {
    return step.kind == Step::Kind::reduce && step.reduction == ops::Reduction::sum &&
           is_real_float(step.dtype);
  }

  /// Whether a step is a streamed sum of floats along the innermost axes. That is taken as the sum
  /// of the sums of runs of `short_row_bytes`, which the machine can make in its registers.
  bool sums_by_runs(const Step& step) const {
    return sums_floats(step) && program_.reduced.style == ReducedAxes::Style::streamed &&
           program_.reduced.inner_rank == 0;
  }

  /// Whether a step is a sum of the value in the accumulator, with which the current chain can end.
  bool sums_accumulator(const Step& step) const {
    if (!sums_floats(step) || step.args[0] != held_ || run_.space != Space::tile) return false;
    return sums_by_runs(step) ||
           (program_.reduced.style == ReducedAxes::Style::rows &&
            product(program_.reduced.extents) * itemsize(step.dtype) <= short_row_bytes);
  }

  /// Whether a step is a cast that only a sum reads, which can read the narrow integers instead.
  bool only_widens(int index) const {
    const Step& step = program_.steps[index];
    const ReducedAxes& reduced = program_.reduced;
    if (step.kind != Step::Kind::cast || !is_integer(step.dtype) || states_[index].uses != 1 ||
        reduced.style == ReducedAxes::Style::columns || reduced.inner_rank != 0)
      return false;
    const DType narrow = program_.operand_dtype(step);
    return !is_inexact(narrow) && itemsize(narrow) < 8 &&
           std::ranges::any_of(
               program_.steps,
               [&](const Step& reader) {
                 return reader.kind == Step::Kind::reduce && reader.args[0] == index &&
                        reader.reduction == ops::Reduction::sum;
               });
  }

  const ReduceKernels* reducer_of(const Step& step) const {
    const Step& operand = program_.steps[step.args[0]];
    if (states_[step.args[0]].is_skipped)
      return &loop_.kernels->widening_sums[index_of(program_.operand_dtype(operand))];
    return &loop_.kernels->reducer(step.reduction, operand.dtype);
  }

  void emit_reduce(int index) {
    const Step& step = program_.steps[index];
    const int given = step.args[0];
    const int arg =
        dense(states_[given].is_skipped ? program_.steps[given].args[0] : given, Space::tile);
    if (!program_.reduced.is_resident() && !sums_by_runs(step)) return add_stream(index, arg);
    loop_.calls.push_back({.kind = Call::Kind::reduce,
                           .out = index,
                           .args = {arg, -1, -1},
                           .reducer = reducer_of(step),
                           .cost = program_.reduced.style == ReducedAxes::Style::columns ? 0 : 1});
    add_stream(index, index);
  }

  /// If the reduction `index` is streamed, notes that it takes the value `arg` from each tile.
  void add_stream(int index, int arg) {
    const Step& step = program_.steps[index];
    for (const Binding& store : program_.stores) {
      if (store.step != index || program_.reduced.is_resident()) continue;
      value(index).in_place = true;
      loop_.streams.push_back({.reducer = reducer_of(step),
                               .gives_position = ops::gives_position(step.reduction),
                               .by_runs = arg == index,
                               .arg = arg,
                               .item = value(arg).item,
                               .out = store.data,
                               .out_item = itemsize(step.dtype)});
    }
  }

  /// Whether a step is a comparison of floats that only one `where` of such floats reads. The
  /// machine then does both, and makes no bools.
  bool only_selects(int index) const {
    const Step& step = program_.steps[index];
    const bool orders = step.op == Op::less || step.op == Op::less_equal ||
                        step.op == Op::greater || step.op == Op::greater_equal;
    if (step.kind != Step::Kind::apply || !orders || states_[index].uses != 1) return false;
    const DType dtype = program_.operand_dtype(step);
    return (dtype == float32 || dtype == float64) &&
           std::ranges::any_of(program_.steps, [&](const Step& reader) {
             return reader.kind == Step::Kind::apply && reader.op == Op::where &&
                    reader.args[0] == index && reader.dtype == dtype;
           });
  }

  /// Emits a `where` together with its comparison. `a > b` is run as `b < a`.
  void emit_select(int index) {
    const auto [condition, chosen, other] = program_.steps[index].args;
    const Step& test = program_.steps[condition];
    const bool swapped = test.op == Op::greater || test.op == Op::greater_equal;
    const bool strict = test.op == Op::less || test.op == Op::greater;
    const std::array<TileLoop::Operation, 4> operations = {{
        {Opcode::load, test.args[swapped ? 1 : 0]},
        {strict ? Opcode::less : Opcode::less_equal, test.args[swapped ? 0 : 1]},
        {Opcode::select, chosen},
        {Opcode::otherwise, other},
    }};
    continue_run(index);
    spill();
    for (const auto& [opcode, operand] : operations) {
      prepare(operand);
      instruct(opcode, operand);
      --states_[operand].uses;
    }
    held_ = index;
  }

  /// Starts a machine call for the step `index`, unless the one being built suits it.
  void continue_run(int index) {
    const Step& step = program_.steps[index];
    const Machine machine =
        step.dtype == float32 ? loop_.kernels->float32_machine : loop_.kernels->float64_machine;
    if (run_.machine != machine || run_.space != value(index).space) {
      close_run();
      run_.machine = machine;
      run_.space = value(index).space;
      run_.code_begin = loop_.code.size();
    }
  }

  void emit_instructions(int index, Opcodes opcodes) {
    const Step& step = program_.steps[index];
    continue_run(index);
    const int a = step.args[0];
    int b = step.args[1];
    prepare(a);
    if (b >= 0) prepare(b);
    if (a == b && step.op == Op::multiply) {
      --states_[std::exchange(b, -1)].uses;
      opcodes.plain = Opcode::square;
    }
    const int held = b >= 0 && held_ == b && a != b ? b : a;
    const bool in_accumulator = held == held_;
    --states_[held].uses;
    spill();
    if (!in_accumulator) instruct(Opcode::load, held);
    if (b < 0) {
      loop_.code.push_back({.opcode = opcodes.plain, .value = held});
    } else {
      instruct(held == a ? opcodes.plain : opcodes.reversed, held == a ? b : a);
      --states_[held == a ? b : a].uses;
    }
    held_ = index;
  }

  /// Appends an instruction, in its `_uniform` form if the operand is uniform.
  void instruct(Opcode opcode, int operand) {
    const int variant = loop_.is_uniform(operand, run_.space) ? 1 : 0;
    loop_.code.push_back({static_cast<Opcode>(static_cast<int>(opcode) + variant), operand});
  }

  /// Stores the accumulator if anything else needs its value.
  void spill() {
    if (held_ >= 0 && states_[held_].uses > 0) loop_.code.push_back({Opcode::store, held_});
    held_ = -1;
  }

  /// Ends the machine call that is being built, if there is one. Its chain ends by storing the
  /// accumulator, or if the step `sum` is given, by summing the accumulator into that step's value.
  void close_run(int sum = -1) {
    if (run_.machine == nullptr) return;
    if (sum >= 0) {
      --states_[held_].uses;
      spill();
    }
    run_.out = sum >= 0 ? sum : std::exchange(held_, -1);
    run_.streams = sum < 0 && states_[run_.out].streams;
    loop_.code.push_back({sum >= 0 ? Opcode::end_sum : Opcode::end_store, run_.out});
    run_.cost = static_cast<int>(loop_.code.size() - run_.code_begin + 1) / 2;
    run_.code_end = loop_.code.size();
    loop_.calls.push_back(std::exchange(run_, {.kind = Call::Kind::machine}));
  }

  const Program& program_;
  const Grid& grid_;
  TileLoop& loop_;
  std::vector<State> states_;
  std::vector<Call> stores_;
  /// The machine call being built. Loads that it needs go before it.
  Call run_ = {.kind = Call::Kind::machine};
  /// The value in the register machine's accumulator, or -1.
  int held_ = -1;
};

}  // namespace

TileLoop::TileLoop(const Program& program, const Grid& grid, const Kernels& kernels)
    : kernels(&kernels), style(program.reduced.style) {
  Compiler(program, grid, *this).compile();
  assign_slots(*this);
}

std::int64_t TileLoop::bytes_per_element() const noexcept {
  std::int64_t total = 0;
  for (const Slot& slot : slots) {
    if (slot.touched && slot.space == Space::tile) total += slot.item;
  }
  return total;
}

}  // namespace ndfuse::devices::cpu
