// Loads compiled code onto a GPU and launches its kernels: both those that ndfuse generates and the
// application's own.
#pragma once

#include <array>
#include <span>
#include <string>

#include "devices/cuda/driver/gpu.hpp"

namespace ndfuse::devices::cuda {

/// Code loaded on a GPU.
class LoadedModule : Noncopyable {
 public:
  explicit LoadedModule(Gpu& gpu) noexcept : gpu_(gpu) {}
  /// Waits for the device, which may still be running the code.
  ~LoadedModule();

  /// Loads `image`, which is PTX or a cubin. Call it once. `values` has a slot for each of the JIT
  /// `options`, and the driver writes its outputs there.
  Status load(const std::string& image, std::span<CUjit_option> options = {},
              std::span<void*> values = {});

  /// The kernel of that name, or null if the module has none.
  CUfunction function(const char* name) const;
  Gpu& gpu() const noexcept { return gpu_; }

 private:
  Gpu& gpu_;
  CUmodule module_ = nullptr;
};

/// The shape of a launch: blocks in the grid, threads in a block, and dynamic shared memory.
struct Geometry {
  std::array<unsigned, 3> grid = {1, 1, 1};
  std::array<unsigned, 3> block = {1, 1, 1};
  unsigned shared_bytes = 0;
};

/// Queues a kernel on the turn's stream. Each of `arguments` points at one parameter's value.
void launch(const Gpu::Turn& turn, CUfunction function, const Geometry& geometry,
            std::span<void*> arguments);

}  // namespace ndfuse::devices::cuda
