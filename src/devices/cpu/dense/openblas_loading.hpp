#pragma once

#include "devices/cpu/modules.hpp"

namespace ndfuse::backend::cpu {

/// `Module::load` for OpenBLAS, which starts threads and registers a fork handler as it loads, and
/// frees its buffers at exit. This keeps all three from harming the process.
void* load_openblas(const Module& module);

}  // namespace ndfuse::backend::cpu
