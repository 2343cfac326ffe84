// Loads a module with `dlopen`, and turns the loader's failures into ndfuse's errors.
#include "devices/cpu/modules.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "core/headroom.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cpu {

void* Module::load(const Module& module) {
  const LibraryLoad loading;
  Dl_info own = {};
  dladdr(reinterpret_cast<void*>(&load), &own);
  void* handle =
      dlopen(std::filesystem::path(own.dli_fname).replace_filename(module.file_).c_str(), RTLD_NOW);
  if (handle == nullptr) handle = dlopen(module.file_, RTLD_NOW);
  if (handle != nullptr) return handle;
  const std::string reason = dlerror();
  // `dlopen` has no error code for a lack of memory. This throws `MemoryLimitError` if so little
  // address space is left that it may have been the cause.
  const Headroom for_the_largest_module(std::int64_t{64} << 20U);
  fail<DeviceError>(module.need_, " (", reason, ')');
}

void* Module::open() {
  if (LibraryLoad::was_cut_short() && handle_.if_made() == nullptr)
    fail<DeviceError>(need_, " (this process was forked while its parent was loading a library)");
  return handle_.get([&] { return around_(*this); });
}

void* Module::symbol(const char* name) {
  void* const found = dlsym(open(), name);
  if (found == nullptr) fail<DeviceError>(need_, " (", dlerror(), ')');
  return found;
}

}  // namespace ndfuse::devices::cpu
