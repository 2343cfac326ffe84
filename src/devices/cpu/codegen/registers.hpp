// The register allocator, which works on one straight-line body at a time.
#pragma once

#include "devices/cpu/codegen/loop_bodies.hpp"

namespace ndfuse::devices::cpu {

/// An instruction whose `args` are registers, and the register `to` of its result.
struct Allocated : Instruction {
  int to = -1;
};

/// `code`, which is one of `bodies`, with registers below `registers` in place of its values. A
/// leaf is emitted when it is needed. If no register is free, the value that is needed latest gives
/// up its own. A result may have the register of one of its operands.
std::vector<Allocated> allocate_registers(const VectorCode& code, const LoopBodies& bodies,
                                          int registers);

}  // namespace ndfuse::devices::cpu
