// Finds or compiles a step's kernel, and queues it after the work that its operands depend on.
#include "devices/cuda/jobs/steps.hpp"

#include "core/tuning.hpp"
#include "devices/cuda/codegen/kernel_cache.hpp"

namespace ndfuse::devices::cuda {

void run_step(Gpu& gpu, std::string function, std::int64_t threads,
              const StepArguments& arguments) {
  const auto& [written, read, numbers] = arguments;
  std::string_view origin;
  const std::shared_ptr<const Kernels> kernels = kernels_for(
      gpu, {.step = {std::move(function), written.size() + read.size(), numbers.size()}}, origin);
  std::vector<std::int64_t> values = {threads};
  Gpu::Turn turn(gpu);
  for (const Region& operand : written) {
    turn.will_write(operand.memory);
    values.push_back(reinterpret_cast<std::int64_t>(operand.data));
  }
  for (const Region& operand : read) {
    turn.will_read(operand.memory);
    values.push_back(reinterpret_cast<std::int64_t>(operand.data));
  }
  values.insert(values.end(), numbers);
  std::vector<void*> addresses(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) addresses[i] = &values[i];
  const auto blocks = std::min(ceil_div(threads, kernels::block_threads), tuning.most_blocks);
  launch(turn, kernels->pass,
         {{static_cast<unsigned>(blocks), 1, 1}, {kernels::block_threads, 1, 1}}, addresses);
}

void clear(Gpu& gpu, const Region& region) {
  if (region.bytes == 0) return;
  Gpu::Turn turn(gpu);
  turn.will_write(region.memory);
  NDFUSE_CALL(driver, cuMemsetD8Async, device_pointer(region.data), 0, region.bytes, turn.stream());
}

}  // namespace ndfuse::devices::cuda
