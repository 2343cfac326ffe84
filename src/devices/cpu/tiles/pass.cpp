// Runs one program on the CPU: has it compiled into a `TileLoop`, leases the
// threads, and goes on to the tiled or the streamed kind of pass.
#include "devices/cpu/tiles/pass.hpp"

#include "core/tuning.hpp"
#include "devices/cpu/tiles/schedule.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// `share` is the elements that each thread has to compute.
std::int64_t tile_elements(const TileLoop& loop, std::int64_t share, int threads) {
  constexpr std::int64_t cached_scratch = std::int64_t{16} << 10U;
  constexpr std::int64_t smallest = 512;
  const std::int64_t fitting = cached_scratch / std::max<std::int64_t>(loop.bytes_per_element(), 1);
  // A reduction in the rows or the streamed style reads its tile again, and its running results
  // too. Other passes read a tile once, so theirs may be twice as large.
  const bool reads_once =
      loop.style == ReducedAxes::Style::none || loop.style == ReducedAxes::Style::columns;
  std::int64_t elements =
      std::min(std::max(fitting, smallest), tuning.tile_elements) * (reads_once ? 2 : 1);
  // One generated loop with no scratch keeps nothing in the cache at all.
  const auto is_kernel = [](const TileLoop::Call& call) {
    return call.kind == TileLoop::Call::Kind::kernel && call.space == Space::tile;
  };
  if (loop.generated.size() == 1 && loop.bytes_per_element() == 0 &&
      std::ranges::none_of(loop.calls, is_kernel))
    elements = 8 * tuning.tile_elements;
  return std::min(
      elements,
      std::max(std::min(loop.most_elements(), threads > 1 ? share / 4 : share), smallest));
}

bool should_generate(const Program& program, const Kernels& kernels, const ContextState& governor) {
  return kernels.target != Target::baseline && may_generate_code() &&
         is_worth_generating(program) && governor.is_on(Setting::codegen);
}

/// Whether the loop is generated code, and how many calls each tile takes.
std::string path_of(const TileLoop& loop) {
  using Kind = TileLoop::Call::Kind;
  const auto is_kernel = [&](const TileLoop::Call& call) {
    return call.kind == Kind::kernel ||
           (call.kind == Kind::reduce && loop.values[call.args[0]].space != Space::runs);
  };
  const auto calls = std::ranges::count_if(loop.calls, is_kernel) +
                     std::ranges::count_if(loop.streams, &TileLoop::Stream::by_elements);
  return text("generated loops ", loop.generated.size(), ", kernel calls ", calls);
}

/// How the pass runs, for the verbose log.
std::string describe(const Pass& pass) {
  constexpr std::array styles = {"elementwise", "rows in cache", "columns in cache", "streamed"};
  const auto streams = [](const TileLoop::Generated& each) {
    return std::ranges::any_of(each.chain.ports, &Port::bypasses_cache);
  };
  const bool bypasses = std::ranges::any_of(pass.loop.calls, &TileLoop::Call::streams) ||
                        std::ranges::any_of(pass.loop.generated, streams);
  return text(styles.at(static_cast<std::size_t>(pass.program.reduced.style)),
              pass.grid.crosswise ? " in square tiles" : "", ", threads ", pass.team.threads,
              ", tile ", pass.tile_elements, ", ", path_of(pass.loop),
              bypasses ? ", stores bypass the cache" : "");
}

}  // namespace

std::string path_of(const Program& program, const Kernels& kernels, const ContextState& governor) {
  return path_of(
      CompiledProgram(program, kernels, should_generate(program, kernels, governor)).loop);
}

void run_pass(const Program& given, const Kernels& kernels, const Execution& execution) {
  const auto compiled =
      compile(given, kernels, should_generate(given, kernels, execution.governor));
  const Program& program = compiled->program;
  const TileLoop& loop = compiled->loop;
  const Team team(execution, compiled->work);
  const Pass pass = {program,
                     compiled->grid,
                     loop,
                     team,
                     compiled->work.cost,
                     tile_elements(loop, compiled->work.elements / team.threads, team.threads)};
  if (execution.choices != nullptr) *execution.choices = describe(pass);
  program.reduced.style == ReducedAxes::Style::streamed ? run_streamed(pass) : run_tiled(pass);
}

}  // namespace ndfuse::devices::cpu
