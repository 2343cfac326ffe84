// The CPU's back end. There is one for each instruction set, and they differ only in their kernels.
#pragma once

#include "devices/cpu/kernels/kernels.hpp"
#include "ir/backend.hpp"

namespace ndfuse::devices::cpu {

/// The instruction sets that this processor has, the best first. The last is always the baseline.
std::vector<Target> supported_targets();

/// Runs programs as passes over tiles (tiles/), and jobs by the code in jobs/, dense/ and sparse/.
class CpuBackend : public Backend {
 public:
  /// The back end is named after its instruction set, unless `own_name` is given.
  explicit CpuBackend(Target target, const char* own_name = nullptr,
                      const Capabilities& given = {});

  Buffer allocate(ContextState& payer, std::int64_t bytes) override { return {payer, bytes}; }
  void copy(const Region& to, const Region& from) override {
    std::memcpy(to.data, from.data, from.bytes);
  }
  void run(const Program& program, const Execution& execution) override;
  void run(const Job& job, const Execution& execution) override;
  std::string path_of(const Program& program, const ContextState& governor) override;
  std::int64_t pool_bytes() override { return pool::kept_bytes(); }
  void fit_pool() override { ndfuse::fit_pool(); }
  void trim() override;
  // These two are defined in sparse/module.cpp.
  std::unique_ptr<SparseFactors> make_factors(SparseFactors::Kind kind, const Csr& transposed,
                                              ContextState& payer, const PlainLu* pivoted) override;
  std::optional<SparseFactors::Determinant> determinant(SparseFactors& factors) override;
  void sweep(ir::Sweep& sweep) noexcept override;
  bool reduce(const ir::MatrixReduction& matrix) noexcept override;

 private:
  Kernels all_kernels_ = {};
};

}  // namespace ndfuse::devices::cpu
