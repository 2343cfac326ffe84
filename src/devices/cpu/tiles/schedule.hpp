// Decides which steps of a program go into generated loops, and in what order a tile is worked on.
#pragma once

#include "devices/cpu/codegen/chain.hpp"

namespace ndfuse::devices::cpu {

/// A tile is computed in *phases*. Each has one generated loop, if any of its steps is in a chain,
/// and then a kernel's call for each of its other steps, in the program's order. A new phase is
/// needed only where a chain reads what a kernel or a reduction has made.
struct Schedule {
  struct Turn {
    int phase = 0;
    /// Whether it has one element for each result of a resident reduction.
    bool is_in_line = false;
    bool is_in_chain = false;
    /// Whether it is a cast that is left out, as a sum reads the narrow integers themselves.
    bool is_skipped = false;
    /// How many steps read it, and how many of those are in chains, and in its own chain.
    int readers = 0;
    int chain_readers = 0;
    int own_chain_readers = 0;
  };

  /// Unless it `generates`, it has a single phase, with no chain.
  Schedule(const Program& program, Target target, bool generates);

  /// One for each step.
  std::vector<Turn> turns;
  int phases = 1;
  /// As in a `Chain`.
  int vector_bytes = 32;
  int unrolled_rows = 0;
  bool is_grouped = false;
};

/// Whether generated code would gain anything for `program`.
bool is_worth_generating(const Program& program);

}  // namespace ndfuse::devices::cpu
