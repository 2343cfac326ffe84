#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "core/memory.hpp"
#include "core/poll_counter.hpp"
#include "core/threads.hpp"
#include "devices/cpu/tiles/worker.hpp"
#include "ir/backend.hpp"

namespace ndfuse::devices::cpu {

/// What the two kinds of pass share: a compiled program and the means to run it.
struct Pass {
  const Program& program;
  const Grid& grid;
  const TileLoop& loop;
  const Execution& execution;
  /// The tile size that keeps the routine's scratch in the first-level cache.
  std::int64_t tile_elements;
  int threads;

  /// Runs `jobs` numbered jobs. Each thread builds `State(args..., arena, cache)`, and gives it
  /// ranges of jobs until it returns false. All scratch is allocated before any job starts.
  template <class State, class... Args>
  void share_out(std::int64_t jobs, const Args&... args) const {
    constexpr std::int64_t most_turns_per_thread = 64;
    constexpr std::int64_t least_turns_per_thread = 8;
    const auto workers = static_cast<int>(std::min<std::int64_t>(threads, jobs));
    const std::int64_t share = ceil_div(jobs, workers);
    const std::int64_t turn =
        std::max(ceil_div(share, most_turns_per_thread),
                 std::min<std::int64_t>(ceil_div(share, least_turns_per_thread), 16));
    Arena measure;
    [[maybe_unused]] const State measured(args..., measure, nullptr);
    const Buffer scratch(execution.payer, workers * measure.used());
    std::vector<BlockCache> caches;
    if (std::ranges::any_of(program.steps, &Step::blocks)) {
      for (int worker = 0; worker < workers; ++worker)
        caches.emplace_back(program, execution.payer);
    }
    // Each thread starts on a share of its own, which its cache may have from the pass before, and
    // then helps with the others.
    struct alignas(64) Taken {
      std::atomic<std::int64_t> jobs = 0;
    } alone;
    std::vector<Taken> shared(workers > 1 ? workers : 0);
    Taken* const taken = workers > 1 ? shared.data() : &alone;
    run_workers(workers, [&](int worker) {
      Arena arena(scratch.data() + (worker * measure.used()));
      State state(args..., arena, caches.empty() ? nullptr : &caches[worker]);
      PollCounter polls(execution.interruption, program.cost());
      bool goes_on = true;
      for (int owner = worker; goes_on && owner < worker + workers; ++owner) {
        const std::int64_t begin = owner % workers * share;
        const std::int64_t end = std::min(begin + share, jobs);
        for (std::int64_t first = 0;
             goes_on && (first = begin + taken[owner % workers].jobs.fetch_add(turn)) < end;)
          goes_on = state.run({.begin = first, .count = std::min(turn, end - first)}, polls);
      }
      loop.kernels->flush_streams();
    });
    if (execution.interruption != nullptr) execution.interruption->throw_if_stopped();
    for (const BlockCache& cache : caches) cache.throw_if_failed();
  }
};

/// Runs a program whose tiles are independent.
void run_tiled(const Pass& pass);
/// Runs a program whose reductions carry over from tile to tile.
void run_streamed(const Pass& pass);

}  // namespace ndfuse::devices::cpu
