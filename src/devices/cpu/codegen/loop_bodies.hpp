// A chain as `VectorCode`: the straight-line pieces that `write_loop` then puts inside its loops.
#pragma once

#include "devices/cpu/codegen/vector_code.hpp"

namespace ndfuse::devices::cpu {

struct LoopBodies : Noncopyable {
  LoopBodies(const Chain& chain, const Kernels& kernels);

  std::vector<std::uint32_t> pool;
  /// A body that computes so many `copies` of a whole vector.
  struct Whole {
    VectorCode code;
    int copies;
  };

  /// Each takes over where the one before has too few columns left. In a chain with `row_vectors`,
  /// each runs once, and together they compute the row.
  std::vector<Whole> wholes;
  /// Computes one vector, which may overlap the one before it.
  VectorCode last;
  /// Clears the sinks' variables before a run, and stores them after it. In a recurrence, loads the
  /// carries before a strip, and stores them after it.
  VectorCode start_run;
  VectorCode end_run;
  /// The variables of the sinks or of the carries, which are the first registers.
  int variables = 0;
  /// The leaves that there is room to keep in registers: those that follow the variables.
  std::vector<Instruction> pinned;

 private:
  /// `next` has the value that each carry takes after `body`.
  void finish_recurrence(const Chain& chain, VectorCode& body, std::vector<Id> next);
  void pin_leaves(const Chain& chain, int pressure);
};

/// The vector registers that bodies may use. One more is left to the `Assembler`.
inline int usable_registers(const Chain& chain) noexcept {
  return chain.vector_bytes == 64 ? 31 : 15;
}

}  // namespace ndfuse::devices::cpu
