#pragma once

#include "devices/cuda/driver/gpu.hpp"

// Copies between devices. Each has finished when it returns.
namespace ndfuse::devices::cuda {

/// An address on a GPU, and the allocation that it is in if that is ours.
struct Place {
  std::byte* address;
  DeviceMemory* memory;
};

void upload(Gpu& gpu, Place to, const std::byte* from, std::int64_t bytes);
void download(Gpu& gpu, std::byte* to, Place from, std::int64_t bytes);
void copy_between(Gpu& target, Place to, Gpu& source, Place from, std::int64_t bytes);

/// Frees the pinned buffers that are not in use.
void trim_staging();

}  // namespace ndfuse::devices::cuda
