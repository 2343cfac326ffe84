// A program that is ready to run on the CPU, and the cache of them. A time step that repeats has
// the same programs each time, with other addresses and scalars, and so compiles them once.
#pragma once

#include <memory>

#include "devices/cpu/tiles/tile_loop.hpp"

namespace ndfuse::devices::cpu {

struct CompiledProgram : Noncopyable {
  /// With `generates`, its loop has chains, which have no code yet.
  CompiledProgram(const Program& original, const Kernels& kernels, bool generates);

  /// The program as it came, and with its axes arranged.
  const Program given;
  Program program;
  const Grid grid;
  TileLoop loop;
  const Workload work;
  const bool wants_code;
  /// Of all that decides how a program is compiled, or 0 if this one is not to be kept.
  std::size_t hash = 0;
  /// `evicted_loops()` before it got its code.
  const std::uint64_t evictions = evicted_loops();
};

/// Gives a compiled program back to this thread's shard of the cache.
struct KeepCompiled {
  void operator()(CompiledProgram* compiled) const noexcept;
};

/// `program`, compiled now or earlier. Nothing else can use the result while the caller has it.
std::unique_ptr<CompiledProgram, KeepCompiled> compile(const Program& program,
                                                       const Kernels& kernels, bool generates);

void forget_compiled_programs() noexcept;

}  // namespace ndfuse::devices::cpu
