// Chooses the version of CUDA, and looks for each of its libraries in the folders where pip, conda
// and NVIDIA's installers put them.
#include "devices/cuda/driver/toolkit.hpp"

#include <dlfcn.h>
#include <library_types.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "core/fork.hpp"
#include "core/text.hpp"
#include "core/variables.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cuda {
namespace {

namespace fs = std::filesystem;

constexpr int newest_major = 13;

struct Files {
  const char* name;
  const char* stem;
  /// The number that ends the file's name in CUDA 12 and 13.
  std::array<int, 2> numbers;
  /// Its folder in pip's packages of CUDA 12. Those of CUDA 13 share one.
  const char* package;
};

// In the order of `Component`.
constexpr auto table = std::to_array<Files>({{"NVIDIA's driver", "cuda", {1, 1}, ""},
                                             {"NVRTC", "nvrtc", {12, 13}, "cuda_nvrtc"},
                                             {"nvJitLink", "nvJitLink", {12, 13}, "nvjitlink"},
                                             {"cuFFT", "cufft", {11, 12}, "cufft"},
                                             {"cuBLAS", "cublas", {12, 13}, "cublas"},
                                             {"cuSPARSE", "cusparse", {12, 12}, "cusparse"},
                                             {"cuSOLVER", "cusolver", {11, 12}, "cusolver"}});

const Files& files_of(Component component) { return table[static_cast<std::size_t>(component)]; }

std::string file_of(Component component, int major) {
  const Files& files = files_of(component);
  return text("lib", files.stem, ".so.", files.numbers.at(major - oldest_major));
}

constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);
auto* const added = new std::vector<fs::path>;

void* open_file(const std::string& file, int flags = 0) {
  return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | flags);
}

void* if_loaded(Component component, int major) {
  return open_file(file_of(component, major), RTLD_NOLOAD);
}

/// The places to look under, in order. The empty one stands for the loader's own path.
std::vector<fs::path> roots() {
  std::unique_lock lock(mutex);
  std::vector<fs::path> all = *added;
  lock.unlock();
  if (const auto home = variable("CUDA_HOME")) all.emplace_back(*home);
  all.emplace_back();
  if (const auto prefix = variable("CONDA_PREFIX")) all.emplace_back(*prefix);
  all.insert(all.end(), {"/usr/local/cuda", "/usr/local/cuda-13", "/usr/local/cuda-12"});
  return all;
}

/// Null if it is not there. If it is there and does not load, `cause` gets the loader's words.
void* open_under(const fs::path& root, Component component, int major, std::string& cause) {
  const std::string file = file_of(component, major);
  if (root.empty()) {
    void* const opened = open_file(file);
    if (opened == nullptr && cause.empty()) cause = dlerror();
    return opened;
  }
  const fs::path package = major == 12 ? files_of(component).package : text("cu", major);
  for (const fs::path& folder : {root, root / "lib64", root / "lib", root / package / "lib"}) {
    const auto has = [&](Component wanted, int version) {
      std::error_code ignored;
      return fs::exists(folder / file_of(wanted, version), ignored);
    };
    // The name of cuSPARSE does not tell the versions apart, but that of its linker does.
    const bool is_of_another = component == Component::cusparse &&
                               has(Component::nvjitlink, major == 12 ? 13 : 12) &&
                               !has(Component::nvjitlink, major);
    if (is_of_another || !has(component, major)) continue;
    if (void* const opened = open_file(folder / file)) return opened;
    cause = dlerror();
  }
  return nullptr;
}

void* search(Component component, int major, std::string& cause) {
  if (void* const loaded = if_loaded(component, major)) return loaded;
  for (const fs::path& root : roots()) {
    if (void* const opened = open_under(root, component, major, cause)) return opened;
  }
  return nullptr;
}

/// The major version of CUDA that this cuSPARSE came with. CUDA 13 began with cuSPARSE 12.6.
int major_of_cusparse(void* cusparse) {
  const auto property =
      reinterpret_cast<int (*)(libraryPropertyType, int*)>(dlsym(cusparse, "cusparseGetProperty"));
  int minor = 0;
  if (property != nullptr) property(MINOR_VERSION, &minor);
  return minor >= 6 ? 13 : 12;
}

/// The newest CUDA whose code the driver can run. With no driver, code can still be compiled.
int newest_usable() {
  void* const driver = open_file(file_of(Component::driver, newest_major));
  const auto ask = reinterpret_cast<int (*)(int*)>(
      driver != nullptr ? dlsym(driver, "cuDriverGetVersion") : nullptr);
  int version = 0;
  if (ask == nullptr || ask(&version) != 0) return newest_major;
  return std::clamp(version / 1000, oldest_major, newest_major);
}

std::string remedy(int major) {
  return text("install ndfuse[cuda", major, "] with pip, or set CUDA_HOME");
}

/// It follows the libraries that the process already has, such as PyTorch's, if the driver can run
/// them. Otherwise it is that of the first compiler that is found, and that the driver can run.
int choose_major() {
  const int newest = newest_usable();
  if (void* const cusparse = if_loaded(Component::cusparse, newest)) {
    if (major_of_cusparse(cusparse) <= newest) return major_of_cusparse(cusparse);
  }
  for (int major = newest; major >= oldest_major; --major) {
    if (if_loaded(Component::nvrtc, major) != nullptr ||
        if_loaded(Component::cublas, major) != nullptr)
      return major;
  }
  std::string cause;
  for (const fs::path& root : roots()) {
    for (int major = newest; major >= oldest_major; --major) {
      if (open_under(root, Component::nvrtc, major, cause) != nullptr) return major;
    }
  }
  fail<DeviceError>("compiling kernels needs NVRTC ",
                    newest == 12 ? "12, as the driver is for CUDA 12" : "13 or 12", ": ",
                    remedy(newest), " (", cause, ')');
}

}  // namespace

void* open_library(Component component) {
  if (component == Component::driver) {
    void* const driver = open_file(file_of(component, newest_major));
    if (driver == nullptr)
      fail<DeviceError>("CUDA needs NVIDIA's driver, which is not installed (", dlerror(), ')');
    return driver;
  }
  static constinit Lazy<int> chosen;
  const int major = *chosen.get([] { return new int(choose_major()); });
  // The loader would take what these need from any folder. Once loaded, ours are taken instead.
  std::string cause;
  if (component == Component::cusolver) {
    open_library(Component::cublas);
    open_library(Component::cusparse);
  } else if (component == Component::cusparse && if_loaded(component, major) == nullptr) {
    search(Component::nvjitlink, major, cause);
  }
  void* const opened = search(component, major, cause);
  if (opened == nullptr) {
    fail<DeviceError>("this needs ", name_of(component), " of CUDA ", major, ": ", remedy(major),
                      " (", cause, ')');
  }
  if (component == Component::cusparse && major_of_cusparse(opened) != major) {
    fail<DeviceError>("the cuSPARSE in this process is that of CUDA ", major_of_cusparse(opened),
                      ", and the other libraries are of CUDA ", major, ": ", remedy(major));
  }
  return opened;
}

const char* name_of(Component component) noexcept { return files_of(component).name; }

void add_search_path(std::string folder) {
  const std::scoped_lock lock(mutex);
  added->emplace_back(std::move(folder));
}

}  // namespace ndfuse::devices::cuda
