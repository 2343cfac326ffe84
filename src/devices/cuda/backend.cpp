#include "devices/cuda/backend.hpp"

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

void run(const Program& program, const Execution& execution) {
  Gpu& gpu = Gpu::get(program.device.index);
  const Schedule schedule(program);
  std::string_view origin;
  const std::shared_ptr<const Kernels> kernels = kernels_for(gpu, schedule.form(), origin);
  if (execution.choices != nullptr)
    *execution.choices = text(schedule.describe(), ", kernel ", origin);
  const Buffer scratch(execution.payer, schedule.scratch_bytes(), gpu);
  CUstream stream = nullptr;
  {
    Gpu::Turn turn(gpu);
    for (const Step& step : program.steps) turn.will_read(step.memory);
    for (const Store& store : program.stores) turn.will_write(store.memory);
    queue(turn, kernels->pass, schedule.first(scratch.data()));
    if (scratch.bytes() > 0) queue(turn, kernels->finish, schedule.second(scratch.data()));
    stream = turn.stream();
  }
  if (program.touches_exposed || execution.governor.waits_for_gpu()) gpu.wait(stream);
}

}  // namespace ndfuse::devices::cuda
