// Finds the loaded kernels for a key: in memory, or else in the disk cache, or else by compiling
// them. Every pass and every step of a job on a GPU comes through here.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "devices/cuda/codegen/kernel_key.hpp"
#include "devices/cuda/codegen/nvrtc.hpp"
#include "devices/cuda/driver/module.hpp"

namespace ndfuse::devices::cuda {

/// The kernels of one key on one GPU.
struct Kernels {
  explicit Kernels(Gpu& gpu) noexcept : module(gpu) {}

  LoadedModule module;
  CUfunction pass = nullptr;
  /// Merges the partial results of `pass`. Null unless the program is a streamed reduction.
  CUfunction finish = nullptr;
};

/// The kernels for `wanted`, which stay loaded while the result is held. `origin` is set to where
/// they came from: "in memory", "from disk" or "compiled".
std::shared_ptr<const Kernels> kernels_for(Gpu& gpu, const KernelKey& wanted,
                                           std::string_view& origin);

/// Compiles generated text with the embedded headers and ndfuse's flags. It uses no cache.
Compiled compile_generated(const std::string& source, std::string_view architecture);

}  // namespace ndfuse::devices::cuda
