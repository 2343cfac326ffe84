// From a chain to the bytes of its machine code.
#pragma once

#include "devices/cpu/codegen/chain.hpp"

namespace ndfuse::devices::cpu {

/// Constants and code that will run wherever they are copied to, if that is aligned to a cache
/// line.
struct MachineCode {
  std::unique_ptr<std::uint8_t[]> bytes;
  std::size_t size;
  /// Where the `GeneratedLoop::Function` starts.
  std::size_t entry;
  std::int64_t frame_bytes;
};

/// It exists only on x86-64.
MachineCode write_loop(const Chain& chain, const Kernels& kernels);

}  // namespace ndfuse::devices::cpu
