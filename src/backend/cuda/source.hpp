#pragma once

#include <string>

#include "backend/cuda/form.hpp"

namespace ndfuse::backend::cuda {

/// The CUDA C++ of a form: a kernel named "pass", and if it is streamed, another named "finish".
std::string kernel_source(const Form& form);

}  // namespace ndfuse::backend::cuda
