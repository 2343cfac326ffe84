#pragma once

#include <array>
#include <span>
#include <string>

#include "devices/cuda/driver/gpu.hpp"

namespace ndfuse::devices::cuda {

/// Code loaded on a GPU.
class LoadedModule {
 public:
  explicit LoadedModule(Gpu& gpu) noexcept : gpu_(gpu) {}
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;
  /// Waits for the device, which may still be running it.
  ~LoadedModule();

  /// Call it once, with PTX or a cubin. The driver writes its outputs to `values`.
  Status load(const std::string& image, std::span<CUjit_option> options = {},
              std::span<void*> values = {});

  /// Null if it has none of that name.
  CUfunction function(const char* name) const;
  Gpu& gpu() const noexcept { return gpu_; }

 private:
  Gpu& gpu_;
  CUmodule module_ = nullptr;
};

struct Geometry {
  std::array<unsigned, 3> grid = {1, 1, 1};
  std::array<unsigned, 3> block = {1, 1, 1};
  unsigned shared_bytes = 0;
};

/// `arguments` point at the values.
void launch(const Gpu::Turn& turn, CUfunction function, const Geometry& geometry,
            std::span<void*> arguments);

}  // namespace ndfuse::devices::cuda
