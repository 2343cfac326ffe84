// The key of the cache of kernels: all that the text of a generated kernel depends on.
#pragma once

#include "ir/program_key.hpp"

namespace ndfuse::devices::cuda {

/// Sizes, strides, addresses and scalars are no part of it. They are the kernel's parameters: first
/// the geometry and the extents, and then for each step and each store an address, offset or value,
/// and the strides.
struct KernelKey {
  ProgramKey program = {};
  /// Whether indices need 64 bits.
  bool wide = false;
  /// How many adjacent elements a thread takes at a time.
  int pack = 1;
  /// The whole text, for a step of a job. That has no program.
  std::string job_source = {};

  friend bool operator==(const KernelKey&, const KernelKey&) = default;

  struct Hash {
    std::size_t operator()(const KernelKey& key) const noexcept {
      return key.program.hash() ^ std::hash<std::string>()(key.job_source);
    }
  };
};

}  // namespace ndfuse::devices::cuda
