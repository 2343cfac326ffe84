// Opens NVIDIA's libraries with dlopen, and notices a fork after CUDA has been used.
#include "devices/cuda/driver/library.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <climits>
#include <format>

#include "core/variables.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cuda {
namespace {

constinit std::atomic<bool> driver_used = false;
constinit bool lost = false;
[[maybe_unused]] const int fork_noted =
    pthread_atfork(nullptr, nullptr, [] { lost = driver_used; });

}  // namespace

bool is_lost_to_fork() noexcept { return lost; }

void note_use_of_driver() noexcept { driver_used = true; }

void* Library::open() {
  if (void* const opened = handle_) return opened;
  void* opened = dlopen(file_, RTLD_NOW | RTLD_LOCAL);
  if (opened != nullptr) return handle_ = opened;
  const std::string cause = dlerror();
  const std::string toolkit(variable("CUDA_HOME").value_or("/usr/local/cuda"));
  opened = dlopen(text(toolkit, "/lib64/", file_).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (opened == nullptr) fail<DeviceError>(remedy_, " (", cause, ')');
  return handle_ = opened;
}

void* Library::symbol(const char* name) {
  void* const found = dlsym(open(), name);
  if (found == nullptr)
    fail<DeviceError>(file_, " is too old to have ", name, "; CUDA 13 is needed");
  return found;
}

void Library::preload_beside(const std::string& file) {
  std::array<char, PATH_MAX> folder = {};
  if (dlinfo(open(), RTLD_DI_ORIGIN, folder.data()) == 0)
    dlopen(text(folder.data(), '/', file).c_str(), RTLD_NOW | RTLD_LOCAL);
}

std::string Status::message() const {
  return text(function, " failed: ", library->describe(code), " (", code, ')');
}

void Status::fail_with_message() const { fail<DeviceError>(message()); }

std::string detail::describe_address(std::uintptr_t address) {
  return std::format("{:#x}", address);
}

}  // namespace ndfuse::devices::cuda
