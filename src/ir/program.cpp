#include "ir/program.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "elementwise/kernel.hpp"

namespace ndfuse::ir {
namespace {

/// The axis that `strides` would rather have innermost than the last, if there is one.
std::optional<std::int64_t> preferred_axis(const Strides& strides) {
  std::optional<std::int64_t> best;
  std::int64_t smallest = std::abs(strides.back());
  for (std::size_t axis = 0; axis + 1 < strides.size(); ++axis) {
    if (strides[axis] != 0 && std::abs(strides[axis]) < smallest) {
      smallest = std::abs(strides[axis]);
      best = axis;
    }
  }
  return best;
}

}  // namespace

// These limits are part of the order of summation: changing one changes results' last bits.
ReducedAxes ReducedAxes::of(const Dims& extents, std::size_t inner_rank) {
  constexpr std::int64_t shortest_row = 8;
  constexpr std::int64_t longest_row = 16384;
  constexpr std::int64_t longest_column = 32;
  const std::int64_t count = product(extents);
  if (inner_rank == 0 ? count < shortest_row : count <= longest_column) {
    return {.extents = extents, .style = Style::columns};
  }
  if (inner_rank == 0 && count <= longest_row) return {.extents = extents, .style = Style::rows};
  return {.extents = extents, .inner_rank = inner_rank, .style = Style::streamed};
}

DType Program::operand_dtype(const Step& step) const {
  const bool selects = step.kind == Step::Kind::apply && step.op == Op::where;
  return steps[step.args[selects ? 1 : 0]].dtype;
}

bool Program::is_per_result(const Strides& strides) const noexcept {
  return std::all_of(strides.begin() + kept_rank(), strides.end(),
                     [](std::int64_t stride) { return stride == 0; });
}

int Program::cost() const noexcept {
  constexpr int decoding_cost = 16;
  int total = static_cast<int>(stores.size());
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::constant) continue;
    const int real_cost = step.kind == Step::Kind::apply ? ops::row(step.op).cost : 1;
    if (step.blocks != nullptr) total += decoding_cost;
    total += is_complex(step.dtype) ? 8 * real_cost : real_cost;
  }
  return total;
}

std::int64_t Program::bytes_read() const {
  struct Region {
    Footprint reach;
    std::int64_t bytes;
  };
  std::vector<Region> regions;
  std::int64_t total = 0;
  for (const Step& step : steps) {
    if (step.kind != Step::Kind::load) continue;
    const std::int64_t bytes = distinct_size(extents, step.strides) * itemsize(step.dtype);
    if (step.blocks != nullptr) total += bytes;
    else regions.push_back({{step.data, extents, step.strides, step.dtype}, bytes});
  }
  std::ranges::sort(regions, {}, [](const Region& region) { return region.reach.begin; });
  // Loads whose addresses overlap read no more than all that lies between their ends.
  for (auto at = regions.begin(); at != regions.end();) {
    const std::uintptr_t begin = at->reach.begin;
    std::uintptr_t end = at->reach.end;
    std::int64_t bytes = 0;
    for (; at != regions.end() && at->reach.begin < end; ++at) {
      end = std::max(end, at->reach.end);
      bytes += at->bytes;
    }
    total += std::min(bytes, static_cast<std::int64_t>(end - begin));
  }
  return total;
}

std::int64_t Program::bytes_written() const noexcept {
  std::int64_t total = 0;
  for (const Store& store : stores) {
    total += distinct_size(extents, store.strides) * itemsize(steps[store.step].dtype);
  }
  return total;
}

std::vector<Strides*> Program::all_strides() {
  std::vector<Strides*> operands;
  operands.reserve(steps.size() + stores.size());
  for (Step& step : steps) {
    if (step.has_strides()) operands.push_back(&step.strides);
  }
  for (Store& store : stores) operands.push_back(&store.strides);
  return operands;
}

void Program::collapse_kept_axes() {
  if (kept_rank() > 1) collapse(extents, all_strides(), 0, kept_rank());
}

void Program::collapse_reduced_axes() {
  const std::size_t kept = kept_rank();
  if (reduced.extents.size() > 1) collapse(extents, all_strides(), kept);
  reduced.extents = select(extents, axis_range(kept, extents.size()));
}

std::optional<std::int64_t> Program::crosswise_axis() const {
  for (const Step& step : steps) {
    if (step.kind != Step::Kind::load) continue;
    if (const auto axis = preferred_axis(step.strides)) return axis;
  }
  for (const Store& store : stores) {
    if (const auto axis = preferred_axis(store.strides)) return axis;
  }
  return std::nullopt;
}

int Program::add(Step step) {
  const auto same = std::ranges::find(steps, step);
  const auto index = static_cast<int>(same - steps.begin());
  if (same == steps.end()) steps.push_back(std::move(step));
  return index;
}

int Program::add_cast(DType dtype, int arg) {
  const Step& source = steps[arg];
  if (source.dtype == dtype) return arg;
  if (source.kind == Step::Kind::constant) {
    return add({.dtype = dtype, .constant = ops::cast_cell(source.constant, dtype, source.dtype)});
  }
  return add({.kind = Step::Kind::cast, .dtype = dtype, .args = {arg, -1, -1}});
}

int Program::add_apply(Op op, std::array<int, 3> args) {
  const DType given = steps[args[op == Op::where ? 1 : 0]].dtype;
  const DType computed = ops::widens(op, given) ? float32 : given;
  for (int& arg : args) {
    if (arg >= 0 && computed != given) arg = add_cast(computed, arg);
  }
  const int result = add({.kind = Step::Kind::apply,
                          .dtype = ops::result_dtype(op, computed),
                          .op = op,
                          .args = args});
  return add_cast(ops::result_dtype(op, given), result);
}

std::string describe_ops(const Program& program) {
  std::string names;
  const auto append = [&](std::string_view name) {
    names += text(names.empty() ? "" : ", ", name);
  };
  for (const Step& step : program.steps) {
    if (step.kind == Step::Kind::apply) append(ops::row(step.op).info.name);
    if (step.kind == Step::Kind::cast) append(text("astype(", step.dtype, ')'));
    if (step.kind == Step::Kind::reduce) append(ops::name(step.reduction));
  }
  if (!names.empty()) return names;
  return std::ranges::count(program.steps, Step::Kind::load, &Step::kind) != 0 ? "copy" : "fill";
}

}  // namespace ndfuse::ir
