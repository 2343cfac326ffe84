// A chain as `VectorCode`: the straight-line pieces that `write_loop` then puts inside its loops.
#pragma once

#include "devices/cpu/codegen/vector_code.hpp"

namespace ndfuse::devices::cpu {

struct LoopBodies : Noncopyable {
  LoopBodies(const Chain& chain, const Kernels& kernels);

  std::vector<std::uint32_t> pool;
  /// Computes `copies` whole vectors.
  VectorCode whole;
  /// Computes one vector, which may overlap the one before it.
  VectorCode last;
  /// Clears the sinks' variables before a run, and stores them after it.
  VectorCode start_run;
  VectorCode end_run;
  int copies = 1;
  /// The sinks' variables, which are the first registers.
  int variables = 0;
  /// The leaves that there is room to keep in registers: those that follow the variables.
  std::vector<Instruction> pinned;
};

/// The vector registers that bodies may use. One more is left to the `Assembler`.
inline int usable_registers(const Chain& chain) noexcept {
  return chain.vector_bytes == 64 ? 31 : 15;
}

}  // namespace ndfuse::devices::cpu
