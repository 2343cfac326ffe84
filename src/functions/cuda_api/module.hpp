// The state behind the public `cuda::Module` and `cuda::Kernel`. module.cpp makes it, and
// kernel.cpp launches with it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "devices/cuda/driver/module.hpp"
#include "functions/cuda_api/parameters.hpp"
#include "ndfuse/cuda.hpp"

namespace ndfuse::cuda::detail {

struct ModuleState : devices::cuda::LoadedModule {
  using LoadedModule::LoadedModule;

  /// Kept for the kinds of its kernels' parameters. Empty for a module that came as a cubin.
  std::string ptx;
};

struct KernelState {
  std::shared_ptr<const ModuleState> module;
  std::string name;
  CUfunction function = nullptr;
  std::vector<std::int64_t> parameter_sizes;
  /// One for each of `parameter_sizes`. All are `unknown` if the module has no PTX.
  std::vector<ParameterKind> parameter_kinds;
};

}  // namespace ndfuse::cuda::detail
