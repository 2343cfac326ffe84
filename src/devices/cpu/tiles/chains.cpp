// Gathers the steps of one phase into a `Chain`, gives it its ports, and emits the call of its
// loop.
#include <algorithm>

#include "devices/cpu/tiles/tile_compiler.hpp"

namespace ndfuse::devices::cpu {

int TileCompiler::step_in(TileLoop::Generated& made, int phase, int index) {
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

bool TileCompiler::is_same_in_all_rows(int index) const {
  if (schedule_.is_grouped) return program_.steps[index].kind == Step::Kind::reduce;
  return schedule_.unrolled_rows == 0 || turns_[index].is_in_line;
}

void TileCompiler::add_output(TileLoop::Generated& made, int index) {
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

void TileCompiler::fit_to_rows(TileLoop::Generated& made, int cost) const {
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

void TileCompiler::prefetch_in_chain() {
  const auto is_busy = [&](const Call& call) {
    return call.kind != Call::Kind::reduce && call.space == Space::tile && call.cost > 0;
  };
  // Memory would be idle while another call, or a stream's kernel, goes over the tile.
  if (std::ranges::any_of(loop_.streams, &TileLoop::Stream::by_elements)) return;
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
    if (!schedule_.is_grouped || !made.chain.ports[port].is_prefetched) continue;
    // Longer rows are streams of their own to the processor.
    constexpr std::int64_t page = 4096;
    const std::int64_t row_bytes = grid_.col_span * value(index).pitch();
    made.chain.ports[port].is_dense =
        row_bytes > 0 && row_bytes <= page &&
        loop_.windows[states_[index].window].rows().inner_stride() == row_bytes;
  }
}

void TileCompiler::emit_chain(int phase) {
  const auto is_member = [&](int index) {
    return turns_[index].is_in_chain && turns_[index].phase == phase;
  };
  TileLoop::Generated made = {{.target = loop_.kernels->target,
                               .vector_bytes = schedule_.vector_bytes,
                               .unrolled_rows = schedule_.unrolled_rows}};
  if (schedule_.is_grouped) {
    made.chain.is_grouped = true;
    made.chain.unrolled_rows = ReduceKernels::row_group;
    made.has_rest = product(program_.reduced.extents) % ReduceKernels::row_group != 0;
  }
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

}  // namespace ndfuse::devices::cpu
