// Writes the CUDA C++ of a kernel that the kernel cache does not have loaded.
#pragma once

#include <string>

#include "devices/cuda/codegen/kernel_key.hpp"

namespace ndfuse::devices::cuda {

/// The CUDA C++ of a program or a step: a kernel named "pass", and for a streamed reduction,
/// another named "finish".
std::string kernel_source(const KernelKey& key);

/// The type of an element in device code.
std::string type_of(DType dtype);

}  // namespace ndfuse::devices::cuda
