// Keeps each GPU's most recently used kernels loaded, and builds the missing ones.
#include "devices/cuda/codegen/kernel_cache.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/fork.hpp"
#include "core/tuning.hpp"
#include "devices/cuda/codegen/disk_cache.hpp"
#include "devices/cuda/codegen/source.hpp"

namespace ndfuse::devices::cuda {
namespace {

/// The headers that generated kernels include, as text. embed_headers.cmake writes the list.
constexpr auto headers = std::to_array<Header>({
#include "device_headers.inc"
});

// Contraction into FMA would make a result depend on what is fused with it.
constexpr std::array flags = {"--std=c++20", "--fmad=false", "--device-as-default-execution-space"};

struct Entry {
  std::shared_ptr<const Kernels> kernels;
  std::uint64_t last_use = 0;
};

using Entries = std::unordered_map<KernelKey, Entry, KernelKey::Hash>;

constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);
auto* const loaded = new std::array<Entries, most_gpus>;
/// Counts look-ups, as the clock for `Entry::last_use`.
constinit std::uint64_t uses = 0;

/// The key in the disk cache: everything that the compiled code depends on.
std::string cache_key(const std::string& source, std::string_view architecture) {
  std::string key = text(compiler_version(), '\n', architecture, '\n');
  for (const char* flag : flags) key += text(flag, '\n');
  for (const Header& header : headers) key += text(header.name, '\n', header.text);
  return key + source;
}

std::shared_ptr<const Kernels> build(Gpu& gpu, const KernelKey& wanted, std::string_view& origin) {
  const std::string source = kernel_source(wanted);
  const std::string key = cache_key(source, gpu.architecture());
  const DiskCache disk = DiskCache::configured();
  std::optional<std::string> cubin = disk.find(key);
  origin = cubin ? "from disk" : "compiled";
  if (!cubin) {
    cubin = compile_generated(source, gpu.architecture()).cubin;
    disk.store(key, *cubin);
  }
  auto kernels = std::make_shared<Kernels>(gpu);
  kernels->module.load(*cubin).check();
  kernels->pass = kernels->module.function("pass");
  if (wanted.program.style == ReducedAxes::Style::streamed)
    kernels->finish = kernels->module.function("finish");
  return kernels;
}

}  // namespace

Compiled compile_generated(const std::string& source, std::string_view architecture) {
  return compile(source, architecture, {flags.begin(), flags.end()}, headers);
}

std::shared_ptr<const Kernels> kernels_for(Gpu& gpu, const KernelKey& wanted,
                                           std::string_view& origin) {
  Entries& entries = (*loaded)[gpu.device().index];
  origin = "in memory";
  {
    const std::scoped_lock lock(mutex);
    if (const auto found = entries.find(wanted); found != entries.end()) {
      found->second.last_use = ++uses;
      return found->second.kernels;
    }
  }
  // Compiling and unloading take long, so neither holds the lock.
  std::shared_ptr<const Kernels> kernels = build(gpu, wanted, origin);
  std::vector<Entries::node_type> evicted;
  const std::scoped_lock lock(mutex);
  entries.try_emplace(wanted, kernels, ++uses);
  while (std::ssize(entries) > tuning.loaded_kernels) {
    evicted.push_back(entries.extract(std::ranges::min_element(
        entries, {}, [](const auto& entry) { return entry.second.last_use; })));
  }
  return kernels;
}

}  // namespace ndfuse::devices::cuda
