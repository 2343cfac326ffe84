#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "backend/cpu/threads.hpp"
#include "backend/cpu/worker.hpp"
#include "core/context.hpp"
#include "core/memory.hpp"

namespace ndfuse::backend::cpu {

/// What the two kinds of pass share: a compiled program and the means to run it.
struct Pass {
  const Program& program;
  const Grid& grid;
  const Routine& routine;
  ContextState& context;
  /// The tile size that keeps the routine's scratch in the first-level cache.
  std::int64_t tile_elements;
  int threads;

  /// Runs `jobs` numbered jobs. Each thread builds `State(args..., carver)`, and gives it ranges of
  /// jobs. All scratch is allocated before any job starts.
  template <class State, class... Args>
  void share_out(std::int64_t jobs, const Args&... args) const {
    constexpr std::int64_t most_turns_per_thread = 64;
    constexpr std::int64_t least_turns_per_thread = 4;
    const auto workers = static_cast<int>(std::min<std::int64_t>(threads, jobs));
    const std::int64_t turn =
        std::max(ceil_div(jobs, workers * most_turns_per_thread),
                 std::min<std::int64_t>(ceil_div(jobs, workers * least_turns_per_thread), 16));
    Carver measure;
    [[maybe_unused]] const State measured(args..., measure);
    const Buffer scratch(context, workers * measure.used());
    std::atomic<std::int64_t> next = 0;
    run_workers(workers, [&](int worker) {
      Carver carver(scratch.data() + (worker * measure.used()));
      State state(args..., carver);
      for (std::int64_t first = 0; (first = next.fetch_add(turn)) < jobs;) {
        state.run({.begin = first, .count = std::min(turn, jobs - first)});
      }
      routine.kernels->flush_streams();
    });
  }
};

/// Runs a program whose tiles are independent.
void run_tiled(const Pass& pass);
/// Runs a program whose reductions carry over from tile to tile.
void run_streamed(const Pass& pass);

}  // namespace ndfuse::backend::cpu
