#include "backend/cpu/cpu.hpp"

#include <hwy/targets.h>

#include <vector>

#include "backend/cpu/pass.hpp"
#include "core/tuning.hpp"

namespace ndfuse::backend::cpu {
namespace {

/// Merges the kept axes that every operand steps through evenly.
Program collapsed(Program program) {
  if (program.fold.style == Fold::Style::streamed || program.kept_rank() < 2) return program;
  std::vector<Strides*> operands;
  for (Step& step : program.steps) {
    if (!step.strides.empty()) operands.push_back(&step.strides);
  }
  for (Store& store : program.stores) operands.push_back(&store.strides);
  collapse(program.extents, operands, program.kept_rank());
  return program;
}

std::int64_t tile_elements(const Routine& routine) {
  constexpr std::int64_t scratch_budget = std::int64_t{16} << 10U;
  constexpr std::int64_t smallest = 512;
  const std::int64_t fitting =
      scratch_budget / std::max<std::int64_t>(routine.bytes_per_element(), 1);
  return std::min(std::max(fitting, smallest), tuning.tile_elements);
}

int thread_count(const Program& program, const ContextState& context) {
  constexpr double least_work_per_thread = 200'000;
  const double work = static_cast<double>(product(program.extents)) * program.cost();
  return static_cast<int>(
      std::clamp<double>(work / least_work_per_thread, 1, context.thread_cap()));
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(Target target, std::string_view name) : name_(name) {
    kernels_.elementwise = ops::plain_kernels();
    for (const auto install : {install_arithmetic, install_casts, install_copies, install_machine,
                               install_math, install_reductions}) {
      install(target, kernels_);
    }
  }

  void run(const Program& given, ContextState& context) const override {
    const Program program = collapsed(given);
    const Grid grid(program);
    const Routine routine(program, grid, kernels_);
    const Pass pass = {.program = program,
                       .grid = grid,
                       .routine = routine,
                       .context = context,
                       .tile_elements = tile_elements(routine),
                       .threads = thread_count(program, context)};
    if (program.fold.style == Fold::Style::streamed) return run_streamed(pass);
    run_tiled(pass);
  }

  const ops::KernelTable& kernels() const override { return kernels_.elementwise; }
  std::string_view name() const override { return name_; }

 private:
  std::string_view name_;
  Kernels kernels_{};
};

}  // namespace

std::span<const Backend* const> available() {
  static const auto* const backends = [] {
    auto* found = new std::vector<const Backend*>;
    const std::int64_t supported = hwy::SupportedTargets();
    if ((supported & HWY_AVX3) != 0) found->push_back(new CpuBackend(Target::avx512, "avx512"));
    if ((supported & HWY_AVX2) != 0) found->push_back(new CpuBackend(Target::avx2, "avx2"));
    found->push_back(new CpuBackend(Target::baseline, "baseline"));
    return found;
  }();
  return *backends;
}

}  // namespace ndfuse::backend::cpu
