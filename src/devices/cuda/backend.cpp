// Runs a fused program on a GPU. `devices::launch` calls `Gpu::run`, which schedules the loop,
// finds or compiles its kernels, and queues them. Jobs take jobs/jobs.cpp instead.
#include <algorithm>

#include "devices/cuda/codegen/kernel_cache.hpp"
#include "devices/cuda/codegen/schedule.hpp"
#include "devices/cuda/kernels/sizes.hpp"

namespace ndfuse::devices::cuda {
namespace {

void queue(const Gpu::Turn& turn, CUfunction function, Schedule::Launch planned) {
  std::vector<void*> addresses(planned.arguments.size());
  std::ranges::transform(planned.arguments, addresses.begin(),
                         [](Cell& cell) { return cell.bytes; });
  launch(turn, function, {.grid = {planned.blocks, 1, 1}, .block = {kernels::block_threads, 1, 1}},
         addresses);
}

}  // namespace

void Gpu::run(const Program& program, const Execution& execution) {
  const Schedule schedule(program);
  std::string_view origin;
  const std::shared_ptr<const Kernels> kernels = kernels_for(*this, schedule.key(), origin);
  if (execution.choices != nullptr)
    *execution.choices = text(schedule.describe(), ", kernel ", origin);
  // Declared before the turn, since allocating and freeing take the GPU's lock themselves.
  const Buffer scratch(execution.payer, schedule.scratch_bytes(), *this);
  Turn turn(*this);
  for (const Binding& input : program.inputs) turn.will_read(input.memory);
  for (const Binding& store : program.stores) turn.will_write(store.memory);
  queue(turn, kernels->pass, schedule.first(scratch.data()));
  if (scratch.bytes() > 0) queue(turn, kernels->finish, schedule.second(scratch.data()));
}

}  // namespace ndfuse::devices::cuda
