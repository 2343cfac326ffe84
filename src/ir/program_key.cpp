// Classifies a program's strides, and hashes the result.
#include "ir/program_key.hpp"

namespace ndfuse::ir {
namespace {

StrideKind kind_of_last(const Strides& strides) {
  if (strides.back() == 0) return StrideKind::zero;
  return strides.back() == 1 ? StrideKind::unit : StrideKind::other;
}

}  // namespace

ProgramKey::ProgramKey(const Program& program)
    : style(program.reduced.style),
      kept_rank(static_cast<int>(program.kept_rank())),
      rank(static_cast<int>(program.extents.size())) {
  const auto per_result = [&](const Binding& operand) {
    return style != ReducedAxes::Style::none && program.is_per_result(operand.strides);
  };
  values.reserve(program.steps.size());
  for (const Step& step : program.steps) {
    Value value = {step};
    if (step.has_strides())
      value = {step, kind_of_last(program.inputs[step.input].strides),
               per_result(program.inputs[step.input])};
    for (const int arg : step.args) {
      if (arg >= 0 && step.kind != Step::Kind::reduce && !values[arg].per_result)
        value.per_result = false;
    }
    values.push_back(value);
  }
  for (const Binding& store : program.stores)
    outputs.push_back({store.step, kind_of_last(store.strides), per_result(store)});
}

std::size_t ProgramKey::hash() const noexcept {
  // Fowler, Noll and Vo's FNV-1a, a field at a time.
  std::size_t sum = 0xcbf29ce484222325;
  const auto mix = [&](auto... fields) {
    ((sum = (sum ^ static_cast<std::size_t>(fields)) * 0x100000001b3), ...);
  };
  mix(style, kept_rank, rank);
  for (const Value& x : values)
    mix(x.kind, x.dtype, x.op, x.reduction, x.args[0], x.args[1], x.stride);
  for (const Output& output : outputs) mix(output.value, output.stride);
  return sum;
}

}  // namespace ndfuse::ir
