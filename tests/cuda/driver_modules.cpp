// Loading what the stand-in NVRTC makes, and launching it within a GPU's limits.
#include <dlfcn.h>
#include <elf.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>

#include "driver.hpp"
#include "image.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's
struct CUfunc_st {
  const stand_in::Kernel* kernel;
  int device;
  std::weak_ptr<void> code;
  unsigned most_shared_bytes = 49152;
};

struct CUmod_st {
  std::shared_ptr<void> code;
  int device;
  std::deque<CUfunc_st> functions;
};

using namespace stand_in;

namespace {

std::shared_ptr<void> open_object(const std::string& object) {
  static int count = 0;
  const auto path = std::filesystem::temp_directory_path() /
                    ("stand-in-" + std::to_string(getpid()) + '-' + std::to_string(++count));
  std::ofstream(path, std::ios::binary) << object;
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  std::filesystem::remove(path);
  return handle != nullptr ? std::shared_ptr<void>(handle, dlclose) : nullptr;
}

std::string object_in(const char* image) {
  if (std::strncmp(image, ELFMAG, SELFMAG) != 0) {
    return std::string_view(image).starts_with(ptx_start) ? from_ptx(image) : "";
  }
  Elf64_Ehdr header = {};
  std::memcpy(&header, image, sizeof header);
  return {image, header.e_shoff + (std::size_t{header.e_shnum} * header.e_shentsize)};
}

/// Writes the outputs as cuda.h describes them. The information log lists the options that are
/// numbers.
void report(std::map<CUjit_option, void**> slots, const std::string& error) {
  std::string listed;
  for (const auto& [option, slot] : slots) {
    if (option >= CU_JIT_WALL_TIME && option <= CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) continue;
    listed +=
        std::to_string(option) + '=' + std::to_string(std::bit_cast<std::uintptr_t>(*slot)) + ' ';
  }
  const auto write = [&](CUjit_option buffer, CUjit_option size, const std::string& log) {
    if (!slots.contains(buffer) || !slots.contains(size)) return;
    const std::size_t used =
        log.copy(static_cast<char*>(*slots[buffer]), std::bit_cast<std::uintptr_t>(*slots[size]));
    *slots[size] = std::bit_cast<void*>(used);
  };
  write(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, listed);
  write(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, error);
  if (slots.contains(CU_JIT_THREADS_PER_BLOCK))
    *slots[CU_JIT_THREADS_PER_BLOCK] = std::bit_cast<void*>(std::uintptr_t{1024});
  constexpr float milliseconds = 1.5F;
  if (slots.contains(CU_JIT_WALL_TIME))
    std::memcpy(static_cast<void*>(slots[CU_JIT_WALL_TIME]), &milliseconds, sizeof milliseconds);
}

bool is_within(Triple lengths, Triple highest) {
  return lengths.x >= 1 && lengths.y >= 1 && lengths.z >= 1 && lengths.x <= highest.x &&
         lengths.y <= highest.y && lengths.z <= highest.z;
}

}  // namespace

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  return enter(__func__, Needs::context, [&] {
    std::map<CUjit_option, void**> slots;
    for (unsigned i = 0; i < count; ++i) {
      if (!slots.emplace(options[i], values + i).second) return CUDA_ERROR_INVALID_VALUE;
    }
    const std::shared_ptr<void> code = open_object(object_in(static_cast<const char*>(image)));
    report(slots, code ? "" : "error: this is not the stand-in's code");
    if (!code) return CUDA_ERROR_INVALID_PTX;
    if (std::string_view(static_cast<const char*>(dlsym(code.get(), "stand_in_architecture"))) !=
        "sm_90") {
      return CUDA_ERROR_NO_BINARY_FOR_GPU;
    }
    *module = new CUmod_st{code, current_device(), {}};
    ++stand_in_controls.modules;
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return enter(__func__, Needs::context, [&] {
    delete module;
    --stand_in_controls.modules;
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return enter(__func__, Needs::context, [&] {
    const void* kernel = dlsym(module->code.get(), (std::string("stand_in_") + name).c_str());
    if (kernel == nullptr) return CUDA_ERROR_NOT_FOUND;
    *function = &module->functions.emplace_back(static_cast<const Kernel*>(kernel), module->device,
                                                module->code);
    return CUDA_SUCCESS;
  });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* /*offset*/, size_t* size) {
  return enter(__func__, Needs::context, [&] {
    for (std::size_t i = 0; i <= index; ++i) {
      *size = function->kernel->parameters[i].size;
      if (*size == 0) return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute /*attribute*/, int value) {
  return enter(__func__, Needs::context, [&] {
    if (value > 227 * 1024) return CUDA_ERROR_INVALID_VALUE;
    function->most_shared_bytes = value;
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** /*extra*/) {
  return enter(__func__, Needs::context, [&] {
    const Triple grid = {grid_x, grid_y, grid_z};
    const Triple block = {block_x, block_y, block_z};
    if (function->device != current_device()) return CUDA_ERROR_INVALID_HANDLE;
    std::vector<std::array<std::uint64_t, 2>> values;
    std::vector<CUdeviceptr> addresses;
    std::size_t bytes = 0;
    for (const Parameter* parameter = function->kernel->parameters; parameter->size != 0;
         ++parameter) {
      std::memcpy(values.emplace_back().data(), *arguments++, parameter->size);
      if (parameter->is_pointer && values.back()[0] != 0) addresses.push_back(values.back()[0]);
      bytes += parameter->size;
    }
    if (!is_within(grid, {0x7fff'ffff, 65535, 65535}) || !is_within(block, {1024, 1024, 64}) ||
        block_x * block_y * block_z > 1024 || shared_bytes > function->most_shared_bytes ||
        bytes > 32764) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    ++stand_in_controls.launches;
    return enqueue(stream, [=, launched = *function]() mutable {
      if (launched.code.expired())
        return fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "a module was unloaded under its kernel");
      std::vector<void*> places(values.size());
      for (std::size_t i = 0; i < values.size(); ++i) places[i] = values[i].data();
      with_access(launched.device, addresses,
                  [&] { execute(*launched.kernel, places.data(), grid, block); });
    });
  });
}
// NOLINTEND(readability-identifier-naming)
