// Runs a `Sweep`: the path of one op over arrays that fit the cache.
#pragma once

#include "devices/cpu/kernels/kernels.hpp"
#include "ir/sweep.hpp"

namespace ndfuse::devices::cpu {

/// The op and the casts come from `table`, and the copies from `kernels`.
void run_sweep(ir::Sweep& sweep, const ops::KernelTable& table, const Kernels& kernels) noexcept;

}  // namespace ndfuse::devices::cpu
