// Finds NVIDIA's libraries. A process uses those of one major version of CUDA, 13 or 12, which is
// chosen when the first of them is needed.
#pragma once

#include <cstdint>
#include <string>

namespace ndfuse::devices::cuda {

inline constexpr int oldest_major = 12;

enum class Component : std::uint8_t { driver, nvrtc, nvjitlink, cufft, cublas, cusparse, cusolver };

/// A handle for `dlsym`. Throws a `DeviceError` that says how to get the library.
void* open_library(Component component);

/// Such as "cuBLAS".
const char* name_of(Component component) noexcept;

/// See `ndfuse::cuda::add_search_path`.
void add_search_path(std::string folder);

}  // namespace ndfuse::devices::cuda
