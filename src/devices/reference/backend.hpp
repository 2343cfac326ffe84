// The reference back end, which is the oracle that the tests compare the others with.
#pragma once

#include "devices/cpu/backend.hpp"

namespace ndfuse::devices::reference {

/// Runs programs one element at a time with the plain scalar bodies, and sums in extended
/// precision. Its memory and its jobs are the baseline CPU's: the oracle for jobs is NumPy.
class ReferenceBackend final : public cpu::CpuBackend {
 public:
  ReferenceBackend()
      : CpuBackend(cpu::Target::baseline, "reference", {.may_unroll_reductions = false}) {
    kernels = &ops::plain_kernels();
  }

  using CpuBackend::run;
  void run(const Program& program, const Execution& execution) override;
  std::string path_of(const Program& /*program*/, const ContextState& /*governor*/) override {
    return {};
  }
  bool reduce(const ir::MatrixReduction& /*matrix*/) noexcept override { return false; }
};

}  // namespace ndfuse::devices::reference
