#include <dlfcn.h>

#include <filesystem>

#include "backend/cpu/jobs/long_fft.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::backend::cpu {
namespace {

/// It is beside this library, or on the loader's path.
fft_module::Transform* open_module() {
  constexpr const char* file = "libndfuse_fftw.so";
  Dl_info own = {};
  dladdr(reinterpret_cast<void*>(&open_module), &own);
  void* module =
      dlopen(std::filesystem::path(own.dli_fname).replace_filename(file).c_str(), RTLD_NOW);
  if (module == nullptr) module = dlopen(file, RTLD_NOW);
  void* const found = module != nullptr ? dlsym(module, fft_module::transform_name) : nullptr;
  if (found == nullptr)
    fail<DeviceError>("FFTs on the CPU need ndfuse's FFTW module (", dlerror(), ')');
  return reinterpret_cast<fft_module::Transform*>(found);
}

}  // namespace

void run_fft(const Job& job, const Crew& crew) {
  static fft_module::Transform* const transform = open_module();
  const bool done = suits_long_fft(job) ? run_long_fft(job, crew, transform)
                                        : transform({.single = job.dtype == complex64,
                                                     .real = job.kind == Job::Kind::real_fft,
                                                     .inverse = job.reversed,
                                                     .rows = job.outer,
                                                     .length = job.length,
                                                     .in = job.first.data,
                                                     .out = job.out.data,
                                                     .threads = crew.threads,
                                                     .run_workers = detail::run_workers});
  if (!done) fail<DeviceError>("FFTW has no plan for ", job.outer, " rows of ", job.length);
}

}  // namespace ndfuse::backend::cpu
