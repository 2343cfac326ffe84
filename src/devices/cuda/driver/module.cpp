// The driver's calls that load, search and unload a module, and launch a kernel.
#include "devices/cuda/driver/module.hpp"

namespace ndfuse::devices::cuda {

LoadedModule::~LoadedModule() {
  if (module_ == nullptr) return;
  clean_up([&] {
    gpu_.wait_for_all();
    const Current current(gpu_.context());
    NDFUSE_CALL(driver, cuModuleUnload, module_);
  });
}

Status LoadedModule::load(const std::string& image, std::span<CUjit_option> options,
                          std::span<void*> values) {
  const Current current(gpu_.context());
  CUmodule loaded = nullptr;
  const Status status =
      NDFUSE_TRY(driver, cuModuleLoadDataEx, &loaded, image.c_str(),
                 static_cast<unsigned>(options.size()), options.data(), values.data());
  if (status.code == CUDA_SUCCESS) module_ = loaded;
  return status;
}

CUfunction LoadedModule::function(const char* name) const {
  const Current current(gpu_.context());
  CUfunction found = nullptr;
  const Status status = NDFUSE_TRY(driver, cuModuleGetFunction, &found, module_, name);
  if (status.code == CUDA_ERROR_NOT_FOUND) return nullptr;
  status.check();
  return found;
}

void launch(const Gpu::Turn& turn, CUfunction function, const Geometry& geometry,
            std::span<void*> arguments) {
  const auto& [grid, block, shared_bytes] = geometry;
  NDFUSE_CALL(driver, cuLaunchKernel, function, grid[0], grid[1], grid[2], block[0], block[1],
              block[2], shared_bytes, turn.stream(), arguments.data(), nullptr);
}

}  // namespace ndfuse::devices::cuda
