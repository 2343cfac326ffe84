// Writes the CUDA C++ of a kernel that the kernel cache does not have loaded.
#pragma once

#include <string>

#include "devices/cuda/codegen/kernel_key.hpp"

namespace ndfuse::devices::cuda {

/// The CUDA C++ of a program: a kernel named "pass", and if it is streamed, another named "finish".
std::string kernel_source(const KernelKey& key);

/// The CUDA C++ of one step of a job: a kernel named "pass" that calls `function`, a template in
/// kernels/jobs.hpp, on each thread.
std::string job_source(std::string_view function, DType dtype);

}  // namespace ndfuse::devices::cuda
