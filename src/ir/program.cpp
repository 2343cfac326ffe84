// Builds programs, rearranges their axes, and estimates their cost and their traffic to memory.
#include "ir/program.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "elementwise/kernel.hpp"

namespace ndfuse::ir {
namespace {

/// The axis with the smallest stride other than 0, if that is smaller than the last axis's.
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

std::int64_t bytes_of(const Dims& extents, const Binding& operand) {
  return distinct_size(extents, operand.strides) * itemsize(operand.dtype);
}

/// The distinct bytes that `program` loads.
std::int64_t bytes_read(const Program& program) {
  struct Load {
    Footprint reach;
    std::int64_t bytes;
  };
  std::vector<Load> loads;
  std::int64_t total = 0;
  for (const Binding& load : program.inputs) {
    // Compressed operands all start at one made-up address, so they are not tested for overlap.
    if (load.blocks != nullptr) total += bytes_of(program.extents, load);
    else if (load.data != nullptr)
      loads.push_back({load.footprint(program.extents), bytes_of(program.extents, load)});
  }
  std::ranges::sort(loads, {}, [](const Load& load) { return load.reach.begin; });
  // Loads whose addresses overlap read no more than all that lies between their ends.
  for (auto at = loads.begin(); at != loads.end();) {
    const std::uintptr_t begin = at->reach.begin;
    std::uintptr_t end = at->reach.end;
    std::int64_t bytes = 0;
    for (; at != loads.end() && at->reach.begin < end; ++at) {
      end = std::max(end, at->reach.end);
      bytes += at->bytes;
    }
    total += std::min(bytes, static_cast<std::int64_t>(end - begin));
  }
  return total;
}

/// The ops and reductions by name, such as "subtract, exp, sum".
std::string describe_ops(const ListedVector<Step>& steps) {
  std::string names;
  const auto append = [&](std::string_view name) {
    names += text(names.empty() ? "" : ", ", name);
  };
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::apply) append(ops::row(step.op).info.name);
    if (step.kind == Step::Kind::cast) append(text("astype(", step.dtype, ')'));
    if (step.kind == Step::Kind::call) append("map_tiles");
    if (step.kind == Step::Kind::reduce) append(ops::name(step.reduction));
  }
  if (!names.empty()) return names;
  return std::ranges::count(steps, Step::Kind::load, &Step::kind) != 0 ? "copy" : "fill";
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
  constexpr int guessed_cost_of_a_call = 8;
  int total = static_cast<int>(stores.size());
  for (const Binding& input : inputs) total += input.blocks != nullptr ? decoding_cost : 0;
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::constant) continue;
    if (step.kind == Step::Kind::call) total += guessed_cost_of_a_call;
    const int real_cost = step.kind == Step::Kind::apply ? ops::row(step.op).cost : 1;
    total += is_complex(step.dtype) ? 8 * real_cost : real_cost;
  }
  return total;
}

Workload Program::workload() const noexcept {
  Workload work = {product(extents), cost(), 1, 1};
  if (!reduced.extents.empty()) work.sub_arrays = work.elements / product(reduced.extents);
  for (const Step& step : steps) work.item = std::max(work.item, itemsize(real_part(step.dtype)));
  return work;
}

Summary Program::summary() const {
  Summary made = {describe_ops(steps), stores.back().dtype, extents, bytes_read(*this), 0,
                  reduced.extents};
  for (const Binding& store : stores) made.bytes_written += bytes_of(extents, store);
  return made;
}

ListedVector<Strides*> Program::all_strides() {
  ListedVector<Strides*> operands;
  operands.reserve(inputs.size() + stores.size());
  for (const Step& step : steps) {
    if (step.has_strides()) operands.push_back(&inputs[step.input].strides);
  }
  for (Binding& store : stores) operands.push_back(&store.strides);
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
  for (const ListedVector<Binding>* operands : {&inputs, &stores}) {
    for (const Binding& operand : *operands) {
      if (operand.data == nullptr) continue;
      if (const auto axis = preferred_axis(operand.strides)) return axis;
    }
  }
  return std::nullopt;
}

int Program::add(const Step& step) {
  // A step comes after its operands, and a load or constant after those of earlier bindings.
  const int first = std::max(std::ranges::max(step.args) + 1, step.input);
  const auto index = std::find(steps.begin() + first, steps.end(), step) - steps.begin();
  if (index == std::ssize(steps)) steps.push_back(step);
  return static_cast<int>(index);
}

int Program::add_input(Step::Kind kind, Binding&& binding) {
  const auto index = static_cast<int>(std::ranges::find(inputs, binding) - inputs.begin());
  const Step step = {.kind = kind, .dtype = binding.dtype, .input = index};
  if (index < std::ssize(inputs)) return add(step);
  inputs.push_back(std::move(binding));
  steps.push_back(step);
  return static_cast<int>(steps.size()) - 1;
}

int Program::add_cast(DType dtype, int arg) {
  const Step& source = steps[arg];
  if (source.dtype == dtype) return arg;
  if (source.kind == Step::Kind::constant) {
    const Cell value = ops::cast_cell(inputs[source.input].constant, dtype, source.dtype);
    return add_input(Step::Kind::constant, {.dtype = dtype, .constant = value});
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

int Program::add_unrolled(ops::Reduction reduction, std::span<const int> terms) {
  const auto combined = [&](int a, int b) {
    return add_apply(ops::combining_op(reduction), {a, b, -1});
  };
  int total = terms[0];
  for (terms = terms.subspan(1); terms.size() >= 4; terms = terms.subspan(4)) {
    const int first = combined(terms[0], terms[1]);
    total = combined(total, combined(first, combined(terms[2], terms[3])));
  }
  for (const int term : terms) total = combined(total, term);
  return total;
}

}  // namespace ndfuse::ir
