// The key of the cache of kernels: all that the text of a generated kernel depends on.
#pragma once

#include "ir/program_key.hpp"

namespace ndfuse::devices::cuda {

/// Sizes, strides, addresses and scalars are no part of the key, but are the kernel's parameters.
/// First come the numbers that divide the loop among threads, and the extents. Then each input and
/// each store has an address, offset or value, and its strides.
struct KernelKey {
  ProgramKey program = {};
  /// Whether indices need 64 bits.
  bool wide = false;
  /// How many adjacent elements a thread takes at a time.
  int pack = 1;
  /// For a step of a job, which has no program, the kernel's whole text. Otherwise empty.
  std::string job_source = {};

  friend bool operator==(const KernelKey&, const KernelKey&) = default;

  struct Hash {
    std::size_t operator()(const KernelKey& key) const noexcept {
      return key.program.hash() ^ std::hash<std::string>()(key.job_source);
    }
  };
};

}  // namespace ndfuse::devices::cuda
