// Decides how a tile reaches each operand, and emits the calls of kernels, reductions and stores.
#include "devices/cpu/tiles/tile_loop.hpp"

#include <algorithm>
#include <optional>

#include "core/tuning.hpp"
#include "devices/cpu/tiles/prefetcher.hpp"
#include "devices/cpu/tiles/slots.hpp"
#include "devices/cpu/tiles/tile_compiler.hpp"

namespace ndfuse::devices::cpu {

void TileCompiler::compile() {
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

Space TileCompiler::space_of(const Strides& strides) const {
  return program_.reduced.is_resident() && program_.is_per_result(strides) ? Space::line
                                                                           : Space::tile;
}

int TileCompiler::add_window(const Binding& operand, std::int64_t item) {
  const Strides& strides = operand.strides;
  const bool line = space_of(strides) == Space::line;
  const Dims& kept =
      program_.reduced.style == ReducedAxes::Style::rows ? grid_.row_axes : grid_.col_axes;
  loop_.windows.emplace_back(operand, item,
                             Walk(program_.extents, strides, line ? Dims() : grid_.row_axes, item),
                             Walk(program_.extents, strides, line ? kept : grid_.col_axes, item));
  return static_cast<int>(loop_.windows.size() - 1);
}

void TileCompiler::declare(int index) {
  const Step& step = program_.steps[index];
  TileLoop::Value& declared = loop_.values.emplace_back(
      itemsize(step.dtype), turns_[index].is_in_line ? Space::line : Space::tile);
  if (step.kind == Step::Kind::constant) declared.fixed = &program_.inputs[step.input];
  if (step.has_strides()) {
    states_[index].window =
        add_window(program_.inputs[step.input], step.kind == Step::Kind::load ? declared.item : 1);
    if (step.kind == Step::Kind::load) bind_load(index);
  }
  declared.uniform = declared.uniform || declared.fixed != nullptr;
}

void TileCompiler::bind_load(int index) {
  const Binding& load = program_.inputs[program_.steps[index].input];
  const Window& window = loop_.windows.back();
  TileLoop::Value& declared = value(index);
  const bool is_line_of_rows =
      declared.space == Space::line && program_.reduced.style == ReducedAxes::Style::rows;
  declared.uniform = window.cols().stands_still() ||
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
  if (window.cols().stands_still() && window.rows().stands_still()) declared.fixed = &load;
  if (declared.keeps_slot) return;
  states_[index].skips_elements = window.reach_per_element() > window.item() &&
                                  window.cols().run_length(0) >= 512 && !declared.in_place;
  if ((declared.space == Space::tile || schedule_.unrolled_rows != 0) &&
      comes_from_memory(program_, load))
    loop_.prefetched.push_back(states_[index].window);
}

bool TileCompiler::is_one_run(const Window& window) const {
  return window.cols().run_length(0) % grid_.col_span == 0;
}

bool TileCompiler::is_always_even(const Window& window, Space space) const {
  const bool has_tile_cols =
      space == Space::tile || program_.reduced.style == ReducedAxes::Style::columns;
  return has_tile_cols && is_one_run(window) &&
         (space == Space::line || window.rows().run_length(0) % grid_.row_span == 0);
}

bool TileCompiler::lies_as(const Window& window, const TileLoop::Value& declared) const {
  return window.cols().inner_stride() == declared.pitch() &&
         (window.cols().run_length(0) >= 32 || is_one_run(window));
}

void TileCompiler::follow_steps(int index, const Window& window) {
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

void TileCompiler::declare(const Binding& store) {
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

bool TileCompiler::chain_can_stream(int index, const Window& window) {
  const Schedule::Turn& turn = turns_[index];
  const std::int64_t row_bytes =
      product(select(program_.extents, grid_.col_axes)) * value(index).pitch();
  const auto has_sink = [&](const Step& step) {
    return is_sink(static_cast<int>(&step - program_.steps.data())) &&
           turns_[&step - program_.steps.data()].phase == turn.phase;
  };
  return turn.is_in_chain && turn.readers == turn.own_chain_readers && states_[index].stores == 1 &&
         lies_as(window, value(index)) &&
         (schedule_.unrolled_rows == 0 || turn.is_in_line || value(index).is_interleaved) &&
         value(index).item > 1 && row_bytes >= (row_bytes % cache_line == 0 ? 1024 : 8192) &&
         std::ranges::none_of(program_.steps, has_sink);
}

bool TileCompiler::is_sink(int index) const {
  return turns_[index].is_in_chain && program_.steps[index].kind == Step::Kind::reduce &&
         schedule_.unrolled_rows == 0 && !schedule_.is_grouped;
}

bool TileCompiler::is_loaded(const Binding& store) const {
  return store.data != nullptr &&
         std::ranges::count(program_.inputs, store.data, &Binding::data) != 0;
}

bool TileCompiler::bypasses_cache(const Binding& store) const {
  const std::int64_t bytes = distinct_size(program_.extents, store.strides) * itemsize(store.dtype);
  return bytes >= tuning.streaming_bytes && !is_loaded(store);
}

void TileCompiler::prepare(int index) {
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

int TileCompiler::dense(int index, Space space) {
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

void TileCompiler::aim(int index) {
  if (states_[index].destination < 0) return;
  loop_.calls.push_back({.kind = Call::Kind::aim,
                         .space = value(index).space,
                         .out = index,
                         .window = states_[index].destination});
}

void TileCompiler::emit(int index) {
  const Step& step = program_.steps[index];
  if (step.args[0] < 0 && states_[index].stores > 0) prepare(index);
  if (schedule_.is_grouped && step.kind == Step::Kind::reduce)
    return add_stream(index, index, TileLoop::Stream::Takes::groups);
  if (step.args[0] < 0 || turns_[index].is_skipped ||
      (turns_[index].is_in_chain && !is_sink(index)))
    return;
  aim(index);
  if (step.kind == Step::Kind::reduce) return emit_reduce(index);
  const DType dtype = program_.operand_dtype(step);
  Call call = {.kind = Call::Kind::kernel, .space = value(index).space, .out = index};
  if (step.kind == Step::Kind::call) call.function = step.function;
  else
    call.kernel = step.kind == Step::Kind::cast ? loop_.kernels->elementwise.cast(step.dtype, dtype)
                                                : loop_.kernels->elementwise.op(step.op, dtype);
  call.cost = cost_of(step);
  for (std::size_t i = 0; i < 3 && step.args[i] >= 0; ++i)
    call.args[i] = dense(step.args[i], call.space);
  loop_.calls.push_back(call);
}

int TileCompiler::cost_of(const Step& step) {
  return step.kind == Step::Kind::apply ? ops::row(step.op).cost : 1;
}

const ReduceKernels* TileCompiler::reducer_of(const Step& step) const {
  const Step& operand = program_.steps[step.args[0]];
  if (turns_[step.args[0]].is_skipped)
    return &loop_.kernels->widening_sums[index_of(program_.operand_dtype(operand))];
  return &loop_.kernels->reducer(step.reduction, operand.dtype);
}

void TileCompiler::emit_reduce(int index) {
  const Step& step = program_.steps[index];
  const ReducedAxes& reduced = program_.reduced;
  const int given =
      turns_[step.args[0]].is_skipped ? program_.steps[step.args[0]].args[0] : step.args[0];
  const int arg = is_sink(index) ? states_[index].partial : dense(given, Space::tile);
  // A streamed sum of floats along the innermost axes is the sum of its runs' sums.
  const bool sums_by_runs =
      step.reduction == ops::Reduction::sum && is_real_float(step.dtype) && reduced.inner_rank == 0;
  if (!reduced.is_resident() && !sums_by_runs && !is_sink(index))
    return add_stream(index, arg, TileLoop::Stream::Takes::elements);
  const bool reads_tile = reduced.style != ReducedAxes::Style::columns && !is_sink(index);
  loop_.calls.push_back({.kind = Call::Kind::reduce,
                         .out = index,
                         .args = {arg, -1, -1},
                         .reducer = reducer_of(step),
                         .cost = reads_tile ? 1 : 0});
  add_stream(index, index, TileLoop::Stream::Takes::runs);
}

void TileCompiler::add_stream(int index, int arg, TileLoop::Stream::Takes takes) {
  const Step& step = program_.steps[index];
  for (const Binding& store : program_.stores) {
    if (store.step != index || program_.reduced.is_resident()) continue;
    value(index).in_place = true;
    const bool wants_true =
        step.reduction == ops::Reduction::max || step.reduction == ops::Reduction::argmax;
    loop_.streams.push_back({.reducer = reducer_of(step),
                             .gives_position = ops::gives_position(step.reduction),
                             .takes = takes,
                             .settled_by = program_.operand_dtype(step) == bool_
                                               ? std::optional(wants_true)
                                               : std::nullopt,
                             .arg = arg,
                             .item = value(arg).item,
                             .store = &store,
                             .out_item = itemsize(step.dtype)});
  }
}

TileLoop::TileLoop(const Program& program, const Grid& grid, const Kernels& kernels, bool generates)
    : kernels(&kernels), style(program.reduced.style) {
  const Schedule schedule(program, kernels.target, generates);
  TileCompiler(program, grid, schedule, *this).compile();
  assign_slots(*this);
}

bool TileLoop::generate() {
  return std::ranges::all_of(generated, [&](Generated& each) {
    if (each.has_rest) {
      Chain single = each.chain;
      single.unrolled_rows = 1;
      each.code_for_rest = loop_for(single, *kernels);
      if (!each.code_for_rest) return false;
    }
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
