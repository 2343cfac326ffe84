#include "devices/cpu/backend.hpp"

#include <hwy/targets.h>

#include <vector>

#include "core/fork.hpp"
#include "core/text.hpp"
#include "core/thread_lease.hpp"
#include "core/tuning.hpp"
#include "devices/cpu/tiles/pass.hpp"

namespace ndfuse::devices::cpu {
namespace {

std::int64_t tile_elements(const TileLoop& loop) {
  constexpr std::int64_t scratch_budget = std::int64_t{16} << 10U;
  constexpr std::int64_t smallest = 512;
  const std::int64_t fitting = scratch_budget / std::max<std::int64_t>(loop.bytes_per_element(), 1);
  // A long reduction goes over its tile again, and over its running results.
  const bool reads_once =
      loop.style == ReducedAxes::Style::none || loop.style == ReducedAxes::Style::columns;
  return std::min(std::max(fitting, smallest), tuning.tile_elements) * (reads_once ? 2 : 1);
}

/// Puts the kept axes in the order of the largest compressed operand, since going across its blocks
/// would decode each of them many times.
void follow_compressed_operand(Program& program) {
  const auto decoded_size = [&](const Step& step) {
    return step.blocks != nullptr ? distinct_size(program.extents, step.strides) : 0;
  };
  const Step& largest = *std::ranges::max_element(program.steps, {}, decoded_size);
  if (largest.blocks == nullptr) return;
  Dims order = axis_range(0, program.extents.size());
  std::stable_sort(order.begin(), order.begin() + program.kept_rank(),
                   [&](std::int64_t a, std::int64_t b) {
                     return std::abs(largest.strides[a]) > std::abs(largest.strides[b]);
                   });
  program.extents = select(program.extents, order);
  for (Strides* strides : program.all_strides()) *strides = select(*strides, order);
}

std::string describe(const Pass& pass) {
  using Kind = TileLoop::Call::Kind;
  constexpr std::array styles = {"elementwise", "rows in cache", "columns in cache", "streamed"};
  const auto calls = [&](Kind kind) {
    return std::ranges::count(pass.loop.calls, kind, &TileLoop::Call::kind);
  };
  return text(styles.at(static_cast<std::size_t>(pass.program.reduced.style)),
              pass.grid.crosswise ? " in square tiles" : "", ", threads ", pass.threads, ", tile ",
              pass.tile_elements, ", register chains ", calls(Kind::machine), ", kernel calls ",
              calls(Kind::kernel) + calls(Kind::reduce),
              std::ranges::any_of(pass.loop.calls, &TileLoop::Call::streams)
                  ? ", stores bypass the cache"
                  : "");
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(Target target, std::string_view name) : name_(name) {
    kernels_.elementwise = ops::plain_kernels();
    for (const auto install : {install_arithmetic, install_casts, install_complex, install_copies,
                               install_division, install_machine, install_math, install_products,
                               install_random, install_reductions, install_small}) {
      install(target, kernels_);
    }
  }

  void run(const Program& given, const Execution& execution) const override {
    Program program = given;
    if (program.reduced.style != ReducedAxes::Style::streamed) {
      follow_compressed_operand(program);
      program.collapse_kept_axes();
    }
    const Grid grid(program);
    const TileLoop loop(program, grid, kernels_);
    const std::int64_t elements = product(program.extents);
    const Workload work = {
        elements, program.cost(),
        program.reduced.extents.empty() ? 1 : elements / product(program.reduced.extents)};
    const ThreadLease threads(execution.governor, threads_wanted(work, execution.governor));
    const Pass pass = {.program = program,
                       .grid = grid,
                       .loop = loop,
                       .execution = execution,
                       .tile_elements = tile_elements(loop),
                       .threads = threads.count()};
    if (execution.choices != nullptr) *execution.choices = describe(pass);
    if (program.reduced.style == ReducedAxes::Style::streamed) return run_streamed(pass);
    run_tiled(pass);
  }

  const ops::KernelTable& kernels() const override { return kernels_.elementwise; }
  bool reduce_rows(ops::Reduction reduction, DType dtype, std::byte* out, const std::byte* in,
                   std::int64_t rows, std::int64_t cols) const override {
    kernels_.reducer(reduction, dtype)
        .each_row(out, {const_cast<std::byte*>(in), cols * itemsize(dtype)}, rows, cols);
    return true;
  }
  std::string_view name() const override { return name_; }
  const Kernels& all_kernels() const noexcept { return kernels_; }

 private:
  std::string_view name_;
  Kernels kernels_{};
};

}  // namespace

std::span<const Backend* const> available() {
  static constinit Lazy<std::vector<const Backend*>> backends;
  return *backends.get([] {
    auto* found = new std::vector<const Backend*>;
    const std::int64_t supported = hwy::SupportedTargets();
    if ((supported & HWY_AVX3) != 0) found->push_back(new CpuBackend(Target::avx512, "avx512"));
    if ((supported & HWY_AVX2) != 0) found->push_back(new CpuBackend(Target::avx2, "avx2"));
    found->push_back(new CpuBackend(Target::baseline, "baseline"));
    return found;
  });
}

const Kernels& kernels_of(const Backend& backend) {
  const auto* own = dynamic_cast<const CpuBackend*>(&backend);
  return own != nullptr ? own->all_kernels() : kernels_of(*available().back());
}

}  // namespace ndfuse::devices::cpu
