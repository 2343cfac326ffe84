// Launches the small kernels, or *steps*, of which jobs are made. kernels/steps.hpp has their code.
#pragma once

#include "devices/cuda/codegen/source.hpp"
#include "devices/cuda/driver/gpu.hpp"
#include "devices/cuda/kernels/sizes.hpp"

namespace ndfuse::devices::cuda {

/// A step's arguments, in the order of its parameters. An empty region is a null pointer.
struct StepArguments {
  std::initializer_list<Region> written;
  std::initializer_list<Region> read;
  std::initializer_list<std::int64_t> numbers = {};
};

/// Queues `function`, such as "gather<float>", for each of `threads` threads.
void run_step(Gpu& gpu, std::string function, std::int64_t threads, const StepArguments& arguments);

/// The name of the step `name` for elements of `dtype`.
inline std::string typed(std::string_view name, DType dtype) {
  return text(name, '<', type_of(dtype), '>');
}
/// The name of a step that only moves its elements, of so many `bytes`.
inline std::string moving(std::string_view name, std::int64_t bytes) {
  return text(name, "<Word<", bytes, ">>");
}

/// Memory on the device for the time of one job.
class Scratch {
 public:
  Scratch(Gpu& gpu, const Execution& execution, std::int64_t bytes)
      : buffer_(execution.payer, bytes, gpu) {}

  operator Region() const noexcept {
    return {buffer_.data(), buffer_.device_memory(), buffer_.bytes()};
  }

 private:
  Buffer buffer_;
};

/// Queues the writing of zeros to all of `region`.
void clear(Gpu& gpu, const Region& region);

}  // namespace ndfuse::devices::cuda
