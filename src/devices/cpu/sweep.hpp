// Runs a `Sweep`: the path of one op over arrays that fit the cache.
#pragma once

#include "core/context.hpp"
#include "devices/cpu/kernels/kernels.hpp"
#include "ir/sweep.hpp"

namespace ndfuse::devices::cpu {

/// The op and the casts come from `table`, and the copies from `kernels`.
void run_sweep(ir::Sweep& sweep, const ops::KernelTable& table, const Kernels& kernels) noexcept;

/// Whether `program` is one cheap step along rows, for one thread, and so gains nothing from tiles.
bool suits_sweep(const ir::Program& program, const ContextState& governor);
ir::Sweep sweep_of(const ir::Program& program);

}  // namespace ndfuse::devices::cpu
