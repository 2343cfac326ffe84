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
  CUfunction finish = nullptr;
};

/// `origin` is set to where they came from: "in memory", "from disk" or "compiled".
std::shared_ptr<const Kernels> kernels_for(Gpu& gpu, const KernelKey& wanted,
                                           std::string_view& origin);

/// Compiles generated text afresh.
Compiled compile_generated(const std::string& source, std::string_view architecture);

}  // namespace ndfuse::devices::cuda
