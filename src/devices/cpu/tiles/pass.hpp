// The entry to a pass on the CPU. `CpuBackend::run` calls `run_pass`, which compiles the program
// and has a team of threads run it, tile by tile.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/poll_counter.hpp"
#include "core/team.hpp"
#include "devices/cpu/tiles/compiled.hpp"
#include "devices/cpu/tiles/worker.hpp"

namespace ndfuse::devices::cpu {

/// What tiled and streamed passes share: a compiled program and the means to run it.
struct Pass {
  const Program& program;
  const Grid& grid;
  const TileLoop& loop;
  const Team& team;
  /// That of the program.
  int cost;
  /// The elements in a tile, chosen so that the loop's scratch stays in the first-level cache.
  std::int64_t tile_elements;

  /// Shares `tasks` numbered pieces of the pass, such as tiles, among the team. Each thread builds
  /// a `State(args..., arena, cache)`, and calls its `run` with ranges of pieces until none is left
  /// or `run` returns false. All scratch is allocated before any piece starts.
  template <class State, class... Args>
  void share_out(std::int64_t tasks, const Args&... args) const {
    constexpr std::int64_t most_turns_per_thread = 64;
    constexpr std::int64_t least_turns_per_thread = 8;
    const auto workers = static_cast<int>(std::min<std::int64_t>(team.threads, tasks));
    const std::int64_t share = ceil_div(tasks, workers);
    const std::int64_t turn =
        std::max(ceil_div(share, most_turns_per_thread),
                 std::min<std::int64_t>(ceil_div(share, least_turns_per_thread), 16));
    // A state that is built on an arena with no buffer measures one thread's scratch.
    Arena measure;
    [[maybe_unused]] const State measured(args..., measure, nullptr);
    const Buffer scratch(team.execution.payer, workers * measure.used());
    std::vector<BlockCache> caches;
    while (std::ssize(caches) < workers && std::ranges::any_of(program.inputs, &Binding::blocks))
      caches.emplace_back(program, team.execution.payer, workers);
    team.run(tasks, turn, workers, [&](int worker, const auto& take_turns) {
      Arena arena(scratch.data() + (worker * measure.used()));
      State state(args..., arena, caches.empty() ? nullptr : &caches[worker]);
      PollCounter polls(team.execution.interruption, cost);
      take_turns([&](std::int64_t begin, std::int64_t end) {
        return state.run({begin, end - begin}, polls);
      });
      loop.kernels->flush_streams();
    });
    for (const BlockCache& cache : caches) cache.throw_if_failed();
  }
};

void run_pass(const Program& program, const Kernels& kernels, const Execution& execution);
/// The path that `run_pass` would take, for `explain`. It generates nothing.
std::string path_of(const Program& program, const Kernels& kernels, const ContextState& governor);
/// Runs a program whose tiles are independent.
void run_tiled(const Pass& pass);
/// Runs a program whose reductions carry over from tile to tile.
void run_streamed(const Pass& pass);

}  // namespace ndfuse::devices::cpu
