// The special care that the OpenBLAS module needs as it is loaded.
#pragma once

#include "devices/cpu/modules.hpp"

namespace ndfuse::devices::cpu {

/// `Module::load` for OpenBLAS, which starts threads and registers a fork handler as it loads, and
/// frees its buffers at exit. This keeps all three from harming the process.
void* load_openblas(const Module& module);

}  // namespace ndfuse::devices::cpu
