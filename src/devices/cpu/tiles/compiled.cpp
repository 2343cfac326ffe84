// Decides which programs compile alike, and binds a kept one to the data of a new pass.
#include "devices/cpu/tiles/compiled.hpp"

#include "core/shard_cache.hpp"

namespace ndfuse::devices::cpu {
namespace {

constinit ShardCache<CompiledProgram> kept_programs;

/// Puts the kept axes in the order of the largest compressed operand, since going across its blocks
/// would decode each of them many times.
void follow_compressed_operand(Program& program) {
  const auto decoded_size = [&](const Binding& input) {
    return input.blocks != nullptr ? distinct_size(program.extents, input.strides) : 0;
  };
  const Binding& largest = *std::ranges::max_element(program.inputs, {}, decoded_size);
  if (largest.blocks == nullptr) return;
  Dims order = axis_range(0, program.extents.size());
  std::stable_sort(order.begin(), order.begin() + program.kept_rank(),
                   [&](std::int64_t a, std::int64_t b) {
                     return std::abs(largest.strides[a]) > std::abs(largest.strides[b]);
                   });
  program.extents = select(program.extents, order);
  for (Strides* strides : program.all_strides()) *strides = select(*strides, order);
}

Program arranged(Program program) {
  if (program.reduced.style == ReducedAxes::Style::streamed) return program;
  follow_compressed_operand(program);
  program.collapse_kept_axes();
  return program;
}

/// How large operands are prefetched and stored depends on their addresses. Their passes are long
/// enough to be compiled each time.
bool is_worth_keeping(const Program& program) {
  const std::int64_t large = std::min(tuning.prefetch_bytes, tuning.streaming_bytes);
  return product(program.extents) < large / itemsize(complex128) &&
         std::ranges::none_of(program.inputs, &Binding::blocks);
}

bool is_in_place(const Program& program) {
  return std::ranges::count(program.inputs, program.stores.back().data, &Binding::data) != 0;
}

std::size_t hash_of(const Program& program) {
  std::size_t sum = 0;
  const auto mix = [&](std::size_t part) { sum = (sum + part) * 0x9e3779b97f4a7c15; };
  for (const std::int64_t extent : program.extents) mix(extent);
  for (const Step& step : program.steps)
    mix(static_cast<std::size_t>(step.op) ^ (index_of(step.dtype) << 8U) ^
        (static_cast<std::size_t>(step.reduction) << 12U) ^
        (static_cast<std::size_t>(step.args[1]) << 16U));
  for (const Binding& input : program.inputs) mix(input.strides.empty() ? 0 : input.strides[0]);
  mix(program.stores.back().strides.empty() ? 0 : program.stores.back().strides[0]);
  return (sum >> 32U) + 1;
}

bool compile_alike(const Program& a, const Program& b) {
  const auto are_alike = [](const Binding& x, const Binding& y) {
    return x.step == y.step && x.offset == y.offset && x.strides == y.strides;
  };
  return a.extents == b.extents && a.reduced == b.reduced && a.steps == b.steps &&
         std::ranges::equal(a.inputs, b.inputs, are_alike) &&
         std::ranges::equal(a.stores, b.stores, are_alike) && is_in_place(a) == is_in_place(b);
}

void rebind(Program& kept, const Program& program) noexcept {
  for (std::size_t i = 0; i < kept.inputs.size(); ++i) {
    kept.inputs[i].data = program.inputs[i].data;
    kept.inputs[i].constant = program.inputs[i].constant;
  }
  for (std::size_t i = 0; i < kept.stores.size(); ++i) kept.stores[i].data = program.stores[i].data;
}

}  // namespace

CompiledProgram::CompiledProgram(const Program& original, const Kernels& kernels, bool generates)
    : given(original),
      program(arranged(original)),
      grid(program),
      loop(program, grid, kernels, generates),
      work(program.workload()),
      wants_code(generates) {}

void KeepCompiled::operator()(CompiledProgram* compiled) const noexcept {
  const std::uint64_t evictions = compiled->evictions;
  if (std::unique_ptr<CompiledProgram> owner(compiled); owner->hash != 0)
    kept_programs.put(std::move(owner));
  // Programs that are kept must not keep alive the code that its own cache has given up.
  if (evictions != evicted_loops()) forget_compiled_programs();
}

std::unique_ptr<CompiledProgram, KeepCompiled> compile(const Program& program,
                                                       const Kernels& kernels, bool generates) {
  const std::size_t hash = is_worth_keeping(program) ? hash_of(program) : 0;
  const auto serves = [&](const CompiledProgram& kept) {
    return kept.loop.kernels == &kernels && kept.wants_code == generates &&
           compile_alike(kept.given, program);
  };
  if (auto found = hash != 0 ? kept_programs.take(hash, serves) : nullptr) {
    rebind(found->program, program);
    return {found.release(), {}};
  }
  auto made = std::make_unique<CompiledProgram>(program, kernels, generates);
  if (made->loop.generate()) made->hash = hash;
  else made = std::make_unique<CompiledProgram>(program, kernels, false);
  return {made.release(), {}};
}

void forget_compiled_programs() noexcept { kept_programs.clear(); }

}  // namespace ndfuse::devices::cpu
