#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/cuda/module.hpp"
#include "ndfuse/cuda.hpp"

namespace ndfuse::cuda::detail {

struct ModuleState : backend::cuda::LoadedModule {
  using LoadedModule::LoadedModule;
};

struct KernelState {
  std::shared_ptr<const ModuleState> module;
  std::string name;
  CUfunction function = nullptr;
  std::vector<std::int64_t> parameter_sizes;
};

}  // namespace ndfuse::cuda::detail
