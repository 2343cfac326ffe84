// Finds the functions of NVIDIA's libraries, and notices a fork after CUDA has been used.
#include "devices/cuda/driver/library.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <climits>
#include <format>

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
  return handle_ = open_library(component_);
}

void* Library::symbol(const char* name) {
  void* const found = dlsym(open(), name);
  if (found == nullptr)
    fail<DeviceError>(name_of(component_), " is too old to have ", name,
                      "; CUDA 12.8 or later is needed");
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
