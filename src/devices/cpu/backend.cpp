// Fills the table of kernels for one instruction set, and sends programs and jobs to their code.
#include "devices/cpu/backend.hpp"

#include <hwy/targets.h>

#include "devices/cpu/jobs/jobs.hpp"
#include "devices/cpu/sweep.hpp"
#include "devices/cpu/tiles/pass.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cpu {

std::vector<Target> supported_targets() {
  std::vector<Target> targets;
  if ((hwy::SupportedTargets() & HWY_AVX3) != 0) targets.push_back(Target::avx512);
  if ((hwy::SupportedTargets() & HWY_AVX2) != 0) targets.push_back(Target::avx2);
  targets.push_back(Target::baseline);
  return targets;
}

CpuBackend::CpuBackend(Target target, const char* own_name, const Capabilities& given)
    : Backend(own_name != nullptr
                  ? own_name
                  : std::array{"baseline", "avx2", "avx512"}[static_cast<int>(target)],
              given) {
  all_kernels_.target = target;
  kernels = &(all_kernels_.elementwise = ops::plain_kernels());
  for (const auto install : {install_arithmetic, install_casts, install_complex, install_copies,
                             install_division, install_math, install_products, install_random,
                             install_reductions, install_small, install_small_product}) {
    install(target, all_kernels_);
  }
}

void CpuBackend::run(const Program& program, const Execution& execution) {
  run_pass(program, all_kernels_, execution);
}

std::string CpuBackend::path_of(const Program& program, const ContextState& governor) {
  return cpu::path_of(program, all_kernels_, governor);
}

void CpuBackend::run(const Job& job, const Execution& execution) {
  std::visit(
      [&]<class Typed>(const Typed& typed) {
        if constexpr (std::same_as<Typed, ir::SmallProductJob>) all_kernels_.small_product(typed);
        else if constexpr (requires { run_job(typed, all_kernels_, execution); })
          run_job(typed, all_kernels_, execution);
        else if constexpr (std::same_as<Typed, ir::PickJob>)
          fail<DeviceError>("only a GPU runs a gather that checks its indices");
        else run_job(typed, execution);
      },
      job);
}

void CpuBackend::trim() {
  forget_compiled_programs();
  empty_block_lists();
  pool::shrink(0);
}

void CpuBackend::sweep(ir::Sweep& sweep) noexcept { run_sweep(sweep, *kernels, all_kernels_); }

bool CpuBackend::reduce(const ir::MatrixReduction& matrix) noexcept {
  const ReduceKernels& reducer = ops::has_kernel(matrix.reduction, matrix.dtype)
                                     ? all_kernels_.reducer(matrix.reduction, matrix.dtype)
                                     : all_kernels_.widening_sums[index_of(matrix.dtype)];
  const Rows in = {matrix.in, matrix.row_stride};
  alignas(cache_line) std::byte scratch[ir::MatrixReduction::most_bytes / 2];
  if (matrix.style == ReducedAxes::Style::rows)
    reducer.each_row(matrix.out, in, matrix.rows, matrix.cols);
  else reducer.each_column(matrix.out, scratch, in, matrix.rows, matrix.cols);
  return true;
}

}  // namespace ndfuse::devices::cpu
