#pragma once

#include <vector>

#include "ir/backend.hpp"

namespace ndfuse::devices {

/// What runs the programs of CPU arrays: the best that the processor has, or what NDFUSE_SIMD
/// names.
const ir::Backend& cpu_backend();

/// Every back end that could, with the reference last.
std::vector<const ir::Backend*> cpu_backends();
/// Selects a back end for the whole process.
void select_cpu_backend(const ir::Backend& backend);

}  // namespace ndfuse::devices
