// The key of the cache of kernels: all that the text of a generated kernel depends on.
#pragma once

#include "ir/program_key.hpp"

namespace ndfuse::devices::cuda {

/// A step of a job: a function of kernels/steps.hpp, and how many arguments of each kind it takes.
struct StepKey {
  std::string function = {};
  std::size_t pointers = 0;
  std::size_t numbers = 0;

  friend bool operator==(const StepKey&, const StepKey&) = default;
};

/// Sizes, strides, addresses and scalars are no part of the key, but are the kernel's parameters.
/// First come the numbers that divide the loop among threads, and the extents. Then each input and
/// each store has an address, offset or value, and its strides.
struct KernelKey {
  ProgramKey program = {};
  /// Whether indices need 64 bits.
  bool wide = false;
  /// How many adjacent elements a thread takes at a time.
  int pack = 1;
  /// Set in place of the fields above for a step of a job.
  StepKey step = {};

  friend bool operator==(const KernelKey&, const KernelKey&) = default;

  struct Hash {
    std::size_t operator()(const KernelKey& key) const noexcept {
      return key.program.hash() ^ std::hash<std::string>()(key.step.function);
    }
  };
};

}  // namespace ndfuse::devices::cuda
